"""The release and deployment gates' steps in an evaluation."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from truegreen_app.background.job import NotYetError, Transaction
from truegreen_app.evidence.lookup import misses_evidence
from truegreen_app.gates.evaluation import PASSES, Evaluation, Judgement
from truegreen_app.gates.stages import protection
from truegreen_app.gates.stages.gather import Gathered, evidence_query, gather_stage, run_mark
from truegreen_app.gather.receipts.artifacts import LIST_AGAIN_AFTER, next_listing
from truegreen_app.github.errors import RateLimitedError
from truegreen_app.store.gates.needs import StageNeedRow, replace_needs
from truegreen_app.store.gates.stage_gates import (
    StageGateRow,
    Target,
    lock_stage_gate,
)
from truegreen_app.store.gates.stage_verdicts import record_stage_verdict
from truegreen_app.store.subjects.run_progress import announcements_on
from truegreen_core.facts.stages import LateGate
from truegreen_core.gates.stages.rules import decide_stage
from truegreen_core.gates.stages.shipping import verdict_for_run
from truegreen_core.verdict.check_run import RELEASE_CHECK_NAME
from truegreen_core.verdict.verdict import State, Verdict

# A passing `workflow_job` queues nothing, and a run that waits for the verdict does not end.
RUNNING_JOBS_POLL = timedelta(seconds=20)
# An answer that GitHub does not take is sent again at once this often, and then at each poll.
QUICK_RETRIES = 3


@dataclass
class _Judgement(Judgement):
    gathered: Gathered
    of_runs: dict[int, Verdict]  # for each run that awaits an answer

    @property
    def is_final(self) -> bool:
        return any(
            each.state is not State.WAITING for each in (self.verdict, *self.of_runs.values())
        )


class _StageEvaluation(Evaluation[StageGateRow, _Judgement]):
    def lock_gate(self, transaction: Transaction) -> StageGateRow:
        self._target = Target.of(self.background_run.job.subject)
        gate = lock_stage_gate(transaction.session, self.client.id, self._target, transaction.now)
        # Only these are answered: a later request gets facts that were read after it.
        self._requests = protection.open_requests(transaction.session, self.client.id, self._target)
        return gate

    def check_name(self) -> str | None:
        return RELEASE_CHECK_NAME if self._target.gate is LateGate.RELEASE else None

    def judge(self, earlier: _Judgement | None) -> _Judgement | None:
        asking = sorted({request.run_id for request in self._requests})
        gathered = gather_stage(self.context, self.client, self.gate, asking)
        if gathered is None:
            return None
        facts = gathered.facts
        verdict = decide_stage(facts)
        of_runs = {
            key: verdict_for_run(run, facts, verdict) for key, run in gathered.asking.items()
        }
        return _Judgement(verdict, gathered.api_lags, gathered, of_runs)

    def is_confirmed(self, judged: _Judgement, earlier: _Judgement | None) -> bool:
        """Something ships on this verdict, so everything is read twice, and has to agree."""
        if earlier:
            return (judged.verdict, judged.of_runs) == (earlier.verdict, earlier.of_runs)
        is_new = judged.verdict.state != self.gate.state or (
            self.publisher and not self.publisher.shows(self.gate, judged.verdict)
        )
        return not (judged.is_final and (is_new or self._requests or self.gate.waiters))

    def save_learned(
        self, transaction: Transaction, gate: StageGateRow, judged: _Judgement
    ) -> bool:
        session, facts, repository_id = transaction.session, judged.gathered.facts, self.client.id
        query = evidence_query(facts)
        replace_needs(
            session, StageNeedRow, repository_id, query.identities, target=self._target.key
        )
        is_incomplete = misses_evidence(session, repository_id, query, facts)
        announced = announcements_on(session, repository_id, facts.head_sha)
        if judged.is_final and (is_incomplete or announced != judged.gathered.announcements):
            return False
        if is_incomplete:
            transaction.enqueue(self.background_run.job)
        gate.seen_runs = list(map(run_mark, facts.runs))
        return True

    def is_withheld_on_lag(self, session: Session, state: str | None) -> bool:
        """Whoever waits acts on a block too, so while the API lags, neither is given."""
        return state != State.WAITING

    def takes_notice(self, session: Session, error: Exception) -> bool:
        """Not if it never blocks, or if the repository may have no use for this gate."""
        may_block = self.gate.state != State.REPORTED and (self.gate.state or self.gate.is_wanted)
        return bool(may_block) and not isinstance(error, RateLimitedError)

    def save_verdict(
        self,
        transaction: Transaction,
        gate: StageGateRow,
        verdict: Verdict,
        judged: _Judgement | None,
    ) -> bool:
        facts = judged.gathered.facts if judged else None
        return record_stage_verdict(
            transaction.session, self.client.id, self._target, verdict, facts, transaction.now
        )

    def follow_up(self, judged: _Judgement, shown: Verdict) -> datetime | None:
        gathered, is_unanswered = judged.gathered, self._answer(judged)
        if is_unanswered and not judged.is_behind and self.background_run.failures < QUICK_RETRIES:
            raise NotYetError("GitHub has not taken the answer to a deployment.")
        now = self.context.clock()
        times = [shown.recheck_at, next_listing(gathered.run_ends, now)]
        is_lacking = shown.state not in PASSES
        runs = (*gathered.facts.runs, *gathered.facts.other_runs)
        if is_lacking and any(run.status == "in_progress" for run in runs):
            times.append(now + RUNNING_JOBS_POLL)
        elif is_unanswered or (shown.state is State.WAITING and shown.recheck_at is None):
            times.append(now + 3 * RUNNING_JOBS_POLL)
        return min(filter(None, times), default=None)

    def _answer(self, judged: _Judgement) -> bool:
        """Says whether an answer is due that GitHub has not taken."""
        gathered, is_unanswered = judged.gathered, False
        for request in reversed(self._requests):  # GitHub applies an answer to a run's latest
            run, verdict = gathered.asking.get(request.run_id), judged.of_runs.get(request.run_id)
            if run is None or verdict is None:
                grace = timedelta(seconds=gathered.facts.start_grace_seconds)
                is_unanswered |= gathered.facts.now < gathered.facts.asked_at + grace
            elif verdict.state is State.WAITING:
                protection.post_note(self.context, self.client, request, verdict)
            elif not judged.is_behind and not _may_be_unlisted(gathered, verdict):
                is_unanswered |= not protection.answer(
                    self.context, self.client, request, run, gathered.facts, verdict
                )
        return is_unanswered


evaluate_stage = _StageEvaluation.handle


def _may_be_unlisted(gathered: Gathered, verdict: Verdict) -> bool:
    """Whether all that blocks could be an artifact that GitHub does not list yet."""
    is_fresh = any(gathered.facts.now < end + LIST_AGAIN_AFTER[0] for end in gathered.run_ends)
    blockers = {finding.code for finding in verdict.findings if finding.blocks}
    return is_fresh and bool(blockers) and blockers <= {"check-missing", "check-unproven-by-job"}
