"""One evaluation of a commit: gather facts, decide, record, publish."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import structlog
from sqlmodel import Session

from truegreen_app.audit.refusals import record_refusal
from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun, NotYetError, Transaction
from truegreen_app.background.triggers import enqueue_merge_groups, receipt_import
from truegreen_app.evidence.facts import import_for, with_evidence
from truegreen_app.gates.merge.members import members_are_judged
from truegreen_app.gates.merge.recording import (
    is_outrun,
    may_have_another_policy,
    record_ends,
    record_evidence,
    save_pull_states,
)
from truegreen_app.gates.publish import notices
from truegreen_app.gates.publish.check_run import OvertakenError, Publisher
from truegreen_app.gather.commit import Gathered, gather_commit
from truegreen_app.gather.confirmation import confirm
from truegreen_app.gather.stored_state import StoredState
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import (
    GitHubError,
    OnlyWritesLeftError,
    RateLimitedError,
    RejectedError,
)
from truegreen_app.store.gates.gates import GateRow, claim_gate, lock_gate
from truegreen_app.store.gates.verdicts import record_verdict
from truegreen_app.store.stored_state import load_stored_state
from truegreen_app.store.subjects.run_progress import announcements_on
from truegreen_app.store.subjects.subjects import is_open_head, open_pull_requests
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.gates.merge.decide import decide
from truegreen_core.verdict.verdict import State, Verdict

log = structlog.get_logger()

# `mode: report` promises never to block, so its neutral check is withdrawn for a doubt only
# when another policy may govern by now.
PASSES = (State.PROVEN, State.UNGATED, State.OVERRIDDEN)
# Failures in a row after which the check says so. A pass that cannot be renewed goes sooner.
FAILURES_TO_WITHDRAW = 2
FAILURES_TO_EXPLAIN = 4
# Times are in whole seconds, so they cannot show a lag within one. A new head gets a few looks.
NEW_HEAD_AGE = timedelta(minutes=1)
NEW_HEAD_LOOKS = 4
# A run can be listed as finished before all its jobs are.
JOB_LIST_LAG = timedelta(seconds=10)
# A job that passes prompts nothing, so nothing says when only ignored jobs are left in a run.
IGNORED_JOBS_POLL = timedelta(minutes=1)


@dataclass(frozen=True)
class _Judgement:
    facts: CommitFacts | None
    verdict: Verdict | None
    is_behind: bool


def evaluate(context: Context, turn: BackgroundRun) -> datetime | None:
    client = context.client(turn.job.owner_id)
    if client is None:
        return None
    try:
        return _Evaluation(context, client, turn).run()
    except OvertakenError:
        return context.clock()


class _Evaluation:
    def __init__(self, context: Context, client: RepositoryClient, turn: BackgroundRun) -> None:
        self._context = context
        self._client = client
        self._turn = turn
        self._publisher = Publisher(
            context.database, client, context.github.app_id, context.settings
        )
        with context.queue.work() as work:
            self._gate = lock_gate(work.session, client.id, turn.job.subject)
            self._claim = claim_gate(self._gate, work.now)
        self._rereads_jobs = self._gate.state not in (None, *PASSES) and not turn.partial
        self._list_artifacts_at: datetime | None = None

    def run(self) -> datetime | None:
        try:
            known = self._load_known()
            judged = self._judge(known)
            verdict = self._record(known, judged)
        except Exception as error:
            self._explain(error)
            raise
        if verdict:
            try:
                self._publisher.publish(self._claim, verdict)
            except RejectedError as error:  # GitHub will never take this text, but may a notice
                self._explain(error)
                raise
            self._measure(verdict)
        if judged.is_behind:
            raise NotYetError("GitHub's API is behind its webhooks.")
        return self._next_look(verdict) if verdict else None

    def _measure(self, verdict: Verdict) -> None:
        since, context = self._turn.prompted_at, self._context
        if since and not self._publisher.last_wrote(self._gate, verdict):  # before this run
            waited = (context.clock() - since).total_seconds()
            context.metrics.time_to_verdict.labels(verdict.state).observe(waited)

    def _next_look(self, verdict: Verdict) -> datetime | None:
        times = [verdict.recheck_at, self._list_artifacts_at]
        if "job-missing" in verdict.codes and not self._rereads_jobs:
            times.append(self._context.clock() + JOB_LIST_LAG)
        if verdict.state is State.WAITING and "required-jobs-running" in verdict.codes:
            times.append(self._context.clock() + IGNORED_JOBS_POLL)
        return min(filter(None, times), default=None)

    def _load_known(self) -> StoredState:
        claim, partial = self._claim, self._turn.partial
        with self._context.database.reading() as session:
            known = load_stored_state(session, claim.repository_id, claim.head_sha)
        previous = self._context.recent_facts.take(
            claim.repository_id, claim.head_sha, claim.generation - 1
        )
        hints = {"previous": previous if partial else None, "reread_jobs": self._rereads_jobs}
        return known.model_copy(update=hints)

    def _judge(self, known: StoredState, *, may_repeat: bool = True) -> _Judgement:
        context = self._context
        gathered = gather_commit(
            self._client, known, context.clock(), context.settings.start_grace_seconds
        )
        is_behind = self._is_behind(known, gathered)
        if gathered.facts is None:
            self._leave_receipts_to_their_job(known)
            return _Judgement(None, None, is_behind)
        read = known.previous.runs if known.previous and not gathered.fresh else ()
        self._list_artifacts_at = import_for(context, self._client, gathered.facts, read)
        facts = with_evidence(context, self._client, gathered.facts)
        verdict = decide(facts)
        judged = _Judgement(facts, verdict, is_behind)
        afresh = known.model_copy(update={"previous": None, "runs": gathered.facts.runs})
        if not gathered.fresh and verdict.state is not State.WAITING:
            return self._judge(afresh)
        is_new_pass = verdict.state in PASSES and not self._publisher.shows(self._gate, verdict)
        if is_new_pass and not is_behind and not members_are_judged(context, self._client, facts):
            return replace(judged, is_behind=True)
        if is_new_pass and not is_behind and not confirm(self._client, gathered.facts):
            if may_repeat:
                return self._judge(afresh, may_repeat=False)
            return replace(judged, is_behind=True)
        return judged

    def _leave_receipts_to_their_job(self, known: StoredState) -> None:
        """A run can end just before its commit stops being a head, and its receipts still count."""
        if any(news.run and news.run.is_finished for news in known.announcements):
            with self._context.queue.work() as work:
                work.enqueue(receipt_import(self._client.id, known.head_sha))

    def _is_behind(self, known: StoredState, gathered: Gathered) -> bool:
        if not gathered.pulls:
            return gathered.api_lags
        with self._context.queue.work() as work:
            is_outdated = save_pull_states(work, self._claim, gathered.pulls)
        elsewhere = {p.number for p in gathered.pulls if p.is_open and p.head.sha != known.head_sha}
        may_be_early = self._turn.failures < NEW_HEAD_LOOKS and any(
            pull.number in elsewhere and work.now - pull.seen_at < NEW_HEAD_AGE
            for pull in known.pulls
        )
        return gathered.api_lags or is_outdated or (may_be_early and gathered.facts is None)

    def _record(self, known: StoredState, judged: _Judgement) -> Verdict | None:
        """Returns the verdict to publish, or None if there is none or a newer one is on its way."""
        facts, verdict, claim = judged.facts, judged.verdict, self._claim
        if facts is None or verdict is None:
            return None
        with self._context.queue.work() as work:
            gate = claim.lock(work.session)
            if gate is None:
                return None
            record_evidence(work, gate, facts)
            announced = announcements_on(work.session, claim.repository_id, claim.head_sha)
            record_ends(work, facts, announced)
            if verdict.state in PASSES and is_outrun(work, gate, known, facts, announced):
                work.enqueue(self._turn.job)
                return None
            if judged.is_behind and self._is_open_to_doubt(work.session, verdict.state):
                facts, verdict = None, notices.github_is_behind()
            self._store(work, gate, verdict, facts)
        if facts and verdict.state is State.WAITING:
            self._context.recent_facts.keep(facts, claim.generation)
        return verdict

    def _is_open_to_doubt(self, session: Session, state: str | None) -> bool:
        """Whether this state allows a merge, and must not while GitHub cannot be read."""
        if state == State.REPORTED == self._gate.state:
            return may_have_another_policy(session, self._claim)
        return state in PASSES

    def _explain(self, error: Exception) -> None:
        """Keep a gate that cannot be evaluated from staying green, or silently absent."""
        state, claim = self._gate.state, self._claim
        allows_merge = state in (*PASSES, State.REPORTED)
        patience = FAILURES_TO_WITHDRAW if allows_merge else FAILURES_TO_EXPLAIN
        if isinstance(error, RateLimitedError):
            if not (allows_merge and isinstance(error, OnlyWritesLeftError)):
                return
        elif self._turn.failures + 1 < patience:
            return
        notice = notices.cannot_evaluate(error)
        with self._context.queue.work() as work:
            gate = claim.lock(work.session)
            if gate is None or not is_open_head(work.session, claim.repository_id, claim.head_sha):
                return
            if allows_merge and not self._is_open_to_doubt(work.session, state):
                return
            self._store(work, gate, notice, None)
        with suppress(GitHubError, OvertakenError):  # the retry writes it, or a verdict
            self._publisher.publish(claim, notice)

    def _store(
        self, work: Transaction, gate: GateRow, verdict: Verdict, facts: CommitFacts | None
    ) -> None:
        claim = self._claim
        if gate.state != verdict.state and open_pull_requests(
            work.session, claim.repository_id, head_sha=claim.head_sha
        ):
            enqueue_merge_groups(work, claim.repository_id)
        gate.state = verdict.state.value
        if record_verdict(
            work.session, claim.repository_id, claim.head_sha, verdict, facts, work.now
        ):
            if facts:
                record_refusal(work.session, facts, verdict, work.now)
            self._context.metrics.verdicts.labels(verdict.state).inc()
            log.info("verdict", repository=self._client.full_name, state=verdict.state.value)
