"""One evaluation of a release or deployment gate: gather, decide, confirm, record, publish."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import structlog

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun, NotYetError
from truegreen_app.evidence.importing import LIST_AGAIN_AFTER, next_listing
from truegreen_app.gates.merge.evaluate import FAILURES_TO_EXPLAIN, FAILURES_TO_WITHDRAW, PASSES
from truegreen_app.gates.publish import notices
from truegreen_app.gates.publish.check_run import OvertakenError, Publisher
from truegreen_app.gates.stages import protection
from truegreen_app.gates.stages.gather import Gathered, gather_stage, run_mark
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import GitHubError, RateLimitedError, RejectedError
from truegreen_app.store.gates.stage_gates import StageClaim, Target, lock_stage_gate
from truegreen_app.store.gates.stage_verdicts import record_stage_verdict
from truegreen_core.facts.stages import LateGate
from truegreen_core.gates.stages.rules import decide_stage
from truegreen_core.gates.stages.shipping import verdict_for_run
from truegreen_core.verdict.check_run import RELEASE_CHECK_NAME
from truegreen_core.verdict.verdict import State, Verdict

log = structlog.get_logger()

# A job that passes prompts nothing, and the run that waits for the verdict does not end.
RUNNING_JOBS_POLL = timedelta(seconds=20)
# An answer that GitHub does not take is sent again at once this often, and then at each poll.
PROMPT_RETRIES = 3


@dataclass(frozen=True)
class _Judgement:
    gathered: Gathered
    verdict: Verdict
    of_runs: dict[int, Verdict]  # for each run that awaits an answer
    is_behind: bool

    @property
    def is_final(self) -> bool:
        return any(
            each.state is not State.WAITING for each in (self.verdict, *self.of_runs.values())
        )


def evaluate_stage(context: Context, turn: BackgroundRun) -> datetime | None:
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
        self._target = Target.of(turn.job.subject)
        with context.queue.work() as work:
            self._gate = lock_stage_gate(work.session, client.id, self._target, work.now)
            self._gate.generation += 1
            self._gate.evaluated_at = work.now
            # Only these are answered: a later request gets facts that were read after it.
            self._requests = protection.open_requests(work.session, client.id, self._target)
        self._claim = StageClaim(client.id, self._target, self._gate.generation)

    def run(self) -> datetime | None:
        try:
            judged = self._confirmed(first) if (first := self._judge()) else None
            verdict = self._record(judged) if judged else None
        except Exception as error:
            self._explain(error)
            raise
        if judged is None or verdict is None:
            return None
        try:
            self._publish(verdict)
        except RejectedError as error:  # GitHub will never take this text, but may a notice
            self._explain(error)
            raise
        is_unanswered = self._answer(judged)
        if judged.is_behind:
            raise NotYetError("GitHub's API is behind its webhooks.")
        if is_unanswered and self._turn.failures < PROMPT_RETRIES:
            raise NotYetError("GitHub has not taken the answer to a deployment.")
        return self._next_look(judged.gathered, verdict, is_unanswered=is_unanswered)

    def _judge(self) -> _Judgement | None:
        asking = sorted({request.run_id for request in self._requests})
        gathered = gather_stage(self._context, self._client, self._gate, asking)
        if gathered is None:
            return None
        facts = gathered.facts
        verdict = decide_stage(facts)
        of_runs = {
            key: verdict_for_run(run, facts, verdict) for key, run in gathered.asking.items()
        }
        return _Judgement(gathered, verdict, of_runs, gathered.api_lags)

    def _confirmed(self, first: _Judgement) -> _Judgement | None:
        """Something ships on this verdict, so everything is read twice, and has to agree."""
        is_news = first.verdict.state != self._gate.state
        is_awaited = self._requests or self._gate.waiters
        if first.is_behind or not first.is_final or not (is_news or is_awaited):
            return first
        second = self._judge()
        if second and (second.verdict, second.of_runs) != (first.verdict, first.of_runs):
            return replace(second, is_behind=True)
        return second

    def _record(self, judged: _Judgement) -> Verdict | None:
        """Returns the verdict to publish, or None if a newer one is on its way."""
        context, gathered, verdict = self._context, judged.gathered, judged.verdict
        with context.queue.work() as work:
            gate = self._claim.lock(work.session)
            if gate is None:
                return None
            if judged.is_final and gathered.is_outdated(work.session, self._client.id):
                work.enqueue(self._turn.job)
                return None
            # Whoever waits acts on a block too, so while the API lags, neither is given.
            is_in_doubt = verdict.state is not State.WAITING and judged.is_behind
            shown = notices.github_is_behind() if is_in_doubt else verdict
            gate.state, gate.seen_runs = shown.state.value, list(map(run_mark, gathered.facts.runs))
            facts = None if is_in_doubt else gathered.facts
            record_stage_verdict(
                work.session, self._client.id, self._target, shown, facts, work.now
            )
        if shown.state != self._gate.state:
            log.info("verdict", repository=self._client.full_name, state=shown.state.value)
        return shown

    def _answer(self, judged: _Judgement) -> bool:
        """Says whether an answer is due that GitHub has not taken."""
        gathered, is_unanswered = judged.gathered, False
        for request in reversed(self._requests):  # GitHub applies an answer to a run's latest
            run, verdict = gathered.asking.get(request.run_id), judged.of_runs.get(request.run_id)
            if run is None or verdict is None:
                grace = timedelta(seconds=gathered.facts.start_grace_seconds)
                is_unanswered |= gathered.facts.now < gathered.facts.asked_at + grace
            elif verdict.state is State.WAITING:
                protection.post_note(self._context, self._client, request, verdict)
            elif not judged.is_behind and not _may_be_unlisted(gathered, verdict):
                is_unanswered |= not protection.answer(
                    self._context, self._client, request, run, gathered.facts, verdict
                )
        return is_unanswered

    def _publish(self, verdict: Verdict) -> None:
        if self._target.gate is LateGate.RELEASE:
            context = self._context
            Publisher(
                context.database,
                self._client,
                context.github.app_id,
                context.settings,
                RELEASE_CHECK_NAME,
            ).publish(self._claim, verdict)

    def _next_look(
        self, gathered: Gathered, verdict: Verdict, *, is_unanswered: bool
    ) -> datetime | None:
        now = self._context.clock()
        times = [verdict.recheck_at, next_listing(gathered.run_ends, now)]
        is_lacking = verdict.state not in PASSES
        runs = (*gathered.facts.runs, *gathered.facts.other_runs)
        if is_lacking and any(run.status == "in_progress" for run in runs):
            times.append(now + RUNNING_JOBS_POLL)
        elif is_unanswered or (verdict.state is State.WAITING and verdict.recheck_at is None):
            times.append(now + 3 * RUNNING_JOBS_POLL)
        return min(filter(None, times), default=None)

    def _explain(self, error: Exception) -> None:
        """Keeps a gate that cannot be evaluated from staying green, or silently absent."""
        gate = self._gate
        patience = FAILURES_TO_WITHDRAW if gate.state in PASSES else FAILURES_TO_EXPLAIN
        if self._turn.failures + 1 < patience or isinstance(error, RateLimitedError):
            return
        if gate.state == State.REPORTED or not (gate.state or gate.is_wanted):
            return  # it never blocks, or the repository may have no use for this gate
        notice = notices.cannot_evaluate(error)
        with self._context.queue.work() as work:
            if (locked := self._claim.lock(work.session)) is None:
                return
            locked.state = notice.state.value
            record_stage_verdict(
                work.session, self._client.id, self._target, notice, None, work.now
            )
        with suppress(GitHubError, OvertakenError):  # the retry writes it, or a verdict
            self._publish(notice)


def _may_be_unlisted(gathered: Gathered, verdict: Verdict) -> bool:
    """Whether all that blocks could be an artifact that GitHub does not list yet."""
    is_fresh = any(gathered.facts.now < end + LIST_AGAIN_AFTER[0] for end in gathered.run_ends)
    blockers = {finding.code for finding in verdict.findings if finding.blocks}
    return is_fresh and bool(blockers) and blockers <= {"check-missing", "check-unproven-by-job"}
