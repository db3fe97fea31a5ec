"""The merge gate's steps in an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlmodel import Session

from truegreen_app.audit.refusals import record_refusal
from truegreen_app.background.job import Transaction
from truegreen_app.background.triggers import (
    START_DELAY,
    enqueue_merge_groups,
    evaluation,
    receipt_import,
)
from truegreen_app.evidence.lookup import StoredEvidence, misses_evidence
from truegreen_app.evidence.recording import keep_artifact
from truegreen_app.evidence.synced.binding import bind_synced_receipts
from truegreen_app.gates.evaluation import PASSES, BehindError, Evaluation, Judgement
from truegreen_app.gates.merge.members import members_to_judge_again
from truegreen_app.gates.merge.recording import (
    earlier_push_runs_of,
    is_outrun,
    may_have_another_policy,
    may_have_late_receipts,
    record_ends,
    record_evidence,
    save_pull_states,
)
from truegreen_app.gates.merge.withdrawal import facts_with_reruns
from truegreen_app.gather.commit import Gathered, gather_commit
from truegreen_app.gather.confirmation import confirm
from truegreen_app.gather.lag import LagDetector
from truegreen_app.gather.receipts.facts import read_receipts, with_evidence
from truegreen_app.gather.receipts.source import (
    EvidenceQuery,
)
from truegreen_app.gather.stored_state import StoredState
from truegreen_app.gather.subjects import with_reviews_of_lost_tests
from truegreen_app.store.gates.gates import GateRow, lock_gate
from truegreen_app.store.gates.needs import save_needs
from truegreen_app.store.gates.verdicts import record_verdict
from truegreen_app.store.stored_state import load_stored_state
from truegreen_app.store.subjects.run_progress import announcements_on
from truegreen_app.store.subjects.subjects import is_open_head, open_pull_requests
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.gates.merge.decide import decide
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_core.verdict.verdict import State, Verdict

# Times are in whole seconds, so they cannot show a lag within one. A new head is retried.
NEW_HEAD_AGE = timedelta(minutes=1)
NEW_HEAD_RETRIES = 4
# A run can be listed as finished before all its jobs are.
JOB_LIST_LAG = timedelta(seconds=10)
# A passing `workflow_job` queues nothing, so a run with only ignored jobs left must be polled.
IGNORED_JOBS_POLL = timedelta(minutes=1)


@dataclass
class _Judgement(Judgement):
    stored: StoredState
    gathered: Gathered
    facts: CommitFacts  # with the evidence
    query: EvidenceQuery
    list_artifacts_at: datetime | None
    members_to_judge: Sequence[str] = ()

    @property
    def needs_only_listing(self) -> bool:
        """Whether a late artifact matters only if it is new, and of one of the commit's runs."""
        return self.verdict.state in PASSES and not (
            self.facts.refused_receipts or earlier_push_runs_of(self.facts)
        )


class _MergeEvaluation(Evaluation[GateRow, _Judgement]):
    def lock_gate(self, transaction: Transaction) -> GateRow:
        return lock_gate(transaction.session, self.client.id, self.background_run.job.subject)

    def check_name(self) -> str:
        return CHECK_NAME

    def _run(self) -> datetime | None:
        is_in_danger = self.background_run.urgent and self.gate.state == State.PROVEN
        return None if is_in_danger and self._withdraw() else super()._run()

    def _withdraw(self) -> bool:
        """False if the pass needs none of the runs that have started again."""
        with self.context.database.reading() as session:
            facts = facts_with_reruns(session, self.claim, self.context.clock())
        if facts is None or (verdict := decide(facts)).state is not State.WAITING:
            return False
        with self.context.queue.transaction() as transaction:
            if (gate := self.claim.lock(transaction.session)) is None:
                return False
            self._save(transaction, gate, verdict, facts)
            self._note_state(gate, verdict, is_new=True)
            transaction.enqueue(self.background_run.job)  # which reads GitHub
        self._publish(verdict)
        return True

    def judge(self, earlier: _Judgement | None) -> _Judgement | None:
        judged = self._read(_afresh(earlier) if earlier else self._load_stored())
        if judged and not judged.gathered.fresh and judged.verdict.state is not State.WAITING:
            judged = self._read(_afresh(judged))
        if judged and not judged.is_behind and self._is_new_pass(judged.verdict):
            judged.members_to_judge = members_to_judge_again(
                self.context, self.client, judged.facts
            )
            judged.is_behind = bool(judged.members_to_judge)
        return judged

    def is_confirmed(self, judged: _Judgement, earlier: _Judgement | None) -> bool:
        return not self._is_new_pass(judged.verdict) or confirm(self.client, judged.facts)

    def save_learned(self, transaction: Transaction, gate: GateRow, judged: _Judgement) -> bool:
        session, facts, repository_id = transaction.session, judged.facts, self.client.id
        judged.is_behind |= save_pull_states(transaction, self.claim, judged.gathered.pulls)
        for head_sha in judged.members_to_judge:
            transaction.enqueue(evaluation(repository_id, head_sha))
        record_evidence(transaction, gate, facts, judged.gathered.scopes)
        announced = announcements_on(session, repository_id, facts.head_sha)
        record_ends(transaction, facts, announced)
        save_needs(session, repository_id, facts.head_sha, judged.query.identities)
        is_incomplete = misses_evidence(session, repository_id, judged.query, facts)
        if judged.list_artifacts_at and judged.needs_only_listing:
            job = receipt_import(repository_id, facts.head_sha)
            transaction.enqueue_by(job, judged.list_artifacts_at)
        if judged.verdict.state in PASSES:
            return not (
                is_incomplete or is_outrun(transaction, gate, judged.stored, facts, announced)
            )
        if is_incomplete:
            transaction.enqueue(self.background_run.job, partial=True)
        return True

    def put_off(self, transaction: Transaction, judged: _Judgement) -> bool:
        """The end of a run that leaves the gate waiting changes only words, as its start does."""
        previous, gate = judged.stored.previous, self.gate
        if previous is None or judged.gathered.fresh or judged.is_behind or gate.in_doubt:
            return False
        shown_running = {run.id for run in previous.runs if not run.is_finished}
        if not any(run.id in shown_running for run in judged.facts.runs if run.is_finished):
            return False
        self.context.recent_facts.keep(judged.facts, self.claim.generation)
        transaction.enqueue_by(self.background_run.job, transaction.now + START_DELAY, partial=True)
        return True

    def is_withheld_on_lag(self, session: Session, state: str | None) -> bool:
        """`mode: report` never blocks, so its check goes only if another policy may govern now."""
        if state == State.REPORTED == self.gate.state:
            return may_have_another_policy(session, self.claim)
        return state in PASSES

    def takes_notice(self, session: Session, error: Exception) -> bool:
        return is_open_head(session, self.client.id, self.claim.head_sha) and (
            self.gate.state != State.REPORTED or may_have_another_policy(session, self.claim)
        )

    def save_verdict(
        self, transaction: Transaction, gate: GateRow, verdict: Verdict, judged: _Judgement | None
    ) -> bool:
        return self._save(transaction, gate, verdict, judged.facts if judged else None)

    def _save(
        self, transaction: Transaction, gate: GateRow, verdict: Verdict, facts: CommitFacts | None
    ) -> bool:
        session, repository_id, head_sha = transaction.session, self.client.id, self.claim.head_sha
        if gate.state != verdict.state and open_pull_requests(
            session, repository_id, head_sha=head_sha
        ):
            enqueue_merge_groups(transaction, repository_id)
        is_new = record_verdict(session, repository_id, head_sha, verdict, facts, transaction.now)
        if is_new and facts:
            record_refusal(session, facts, verdict, transaction.now)
        return is_new

    def follow_up(self, judged: _Judgement, shown: Verdict) -> datetime | None:
        if shown is judged.verdict and shown.state is State.WAITING:
            self.context.recent_facts.keep(judged.facts, self.claim.generation)
        times = [shown.recheck_at, None if judged.needs_only_listing else judged.list_artifacts_at]
        if "job-missing" in shown.codes and not judged.stored.reread_jobs:
            times.append(self.context.clock() + JOB_LIST_LAG)
        if shown.state is State.WAITING and "required-jobs-running" in shown.codes:
            times.append(self.context.clock() + IGNORED_JOBS_POLL)
        return min(filter(None, times), default=None)

    def _load_stored(self) -> StoredState:
        claim, is_partial = self.claim, self.background_run.partial
        with self.context.database.reading() as session:
            stored = load_stored_state(session, claim.repository_id, claim.head_sha)
        previous = self.context.recent_facts.take(
            claim.repository_id, claim.head_sha, claim.generation - 1
        )
        rereads_jobs = self.gate.state not in (None, *PASSES) and not is_partial
        hints = {"previous": previous if is_partial else None, "reread_jobs": rereads_jobs}
        return stored.model_copy(update=hints)

    def _read(self, stored: StoredState) -> _Judgement | None:
        context, client = self.context, self.client
        gathered = gather_commit(
            client, stored, context.clock(), context.settings.start_grace_seconds
        )
        if gathered.facts is None:
            self._end_without_subject(stored, gathered)
            return None
        source, scopes = StoredEvidence(context, client), gathered.scopes
        keep = partial(keep_artifact, context, client.id, skip_head=stored.head_sha)
        read = stored.previous.runs if stored.previous and not gathered.fresh else ()
        list_at = read_receipts(source, gathered.facts, scopes, keep, read)
        bind_synced_receipts(context, client, scopes)
        facts, query = with_evidence(source, gathered.facts, scopes)
        lag = LagDetector(stored.updates, facts.now, timedelta(seconds=facts.start_grace_seconds))
        facts = with_reviews_of_lost_tests(client, facts, lag)
        is_behind = gathered.api_lags or lag.api_lags
        return _Judgement(decide(facts), is_behind, stored, gathered, facts, query, list_at)

    def _is_new_pass(self, verdict: Verdict) -> bool:
        return verdict.state in PASSES and not (
            self.publisher and self.publisher.shows(self.gate, verdict)
        )

    def _end_without_subject(self, stored: StoredState, gathered: Gathered) -> None:
        with self.context.queue.transaction() as transaction:
            is_outdated = save_pull_states(transaction, self.claim, gathered.pulls)
            # A run can end just before its commit stops being a head, and its receipts still count.
            if may_have_late_receipts(transaction.session, self.claim, stored):
                transaction.enqueue(receipt_import(self.client.id, stored.head_sha))
        elsewhere = {
            p.number for p in gathered.pulls if p.is_open and p.head.sha != stored.head_sha
        }
        may_be_early = self.background_run.failures < NEW_HEAD_RETRIES and any(
            pull.number in elsewhere and transaction.now - pull.seen_at < NEW_HEAD_AGE
            for pull in stored.pulls
        )
        if gathered.api_lags or is_outdated or may_be_early:
            raise BehindError


evaluate = _MergeEvaluation.handle


def _afresh(judged: _Judgement) -> StoredState:
    return judged.stored.model_copy(update={"previous": None, "runs": judged.facts.runs})
