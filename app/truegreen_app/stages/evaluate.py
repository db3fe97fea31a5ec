"""One evaluation of a release or deployment gate: gather facts, decide, record, publish."""

from contextlib import suppress
from datetime import datetime, timedelta

import structlog

from truegreen_app.evidence.importing import LIST_AGAIN_AFTER, next_listing
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import GitHubError, RateLimitedError, RejectedError
from truegreen_app.jobs.context import Context
from truegreen_app.jobs.evaluate import FAILURES_TO_EXPLAIN, FAILURES_TO_WITHDRAW, PASSES
from truegreen_app.jobs.job import NotYetError, Turn
from truegreen_app.publish import notices
from truegreen_app.publish.check_run import OvertakenError, Publisher
from truegreen_app.stages import protection
from truegreen_app.stages.gather import Gathered, gather_stage, run_mark
from truegreen_app.store.stage_gates import StageClaim, Target, lock_stage_gate
from truegreen_app.store.stage_verdicts import record_stage_verdict
from truegreen_core.facts.stages import LateGate
from truegreen_core.stages.rules import decide_stage
from truegreen_core.verdict.check_run import RELEASE_CHECK_NAME
from truegreen_core.verdict.verdict import State, Verdict

log = structlog.get_logger()

# A job that passes prompts nothing, and the run that waits for the verdict does not end.
RUNNING_JOBS_POLL = timedelta(seconds=20)


def evaluate_stage(context: Context, turn: Turn) -> datetime | None:
    client = context.client(turn.job.owner_id)
    if client is None:
        return None
    try:
        return _Evaluation(context, client, turn).run()
    except OvertakenError:
        return context.clock()


class _Evaluation:
    def __init__(self, context: Context, client: RepositoryClient, turn: Turn) -> None:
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
            gathered = gather_stage(self._context, self._client, self._gate)
            verdict = self._record(gathered, decide_stage(gathered.facts)) if gathered else None
        except Exception as error:
            self._explain(error)
            raise
        if gathered is None or verdict is None:
            return None
        try:
            self._publish(verdict)
        except RejectedError as error:  # GitHub will never take this text, but may a notice
            self._explain(error)
            raise
        protection.answer(self._context, self._client, self._requests, verdict)
        if gathered.api_lags:
            raise NotYetError("GitHub's API is behind its webhooks.")
        return self._next_look(gathered, verdict)

    def _record(self, gathered: Gathered, verdict: Verdict) -> Verdict | None:
        """Returns the verdict to publish, or None if a newer one is on its way."""
        context, facts = self._context, gathered.facts
        with context.queue.work() as work:
            gate = self._claim.lock(work.session)
            if gate is None:
                return None
            is_final = verdict.state is not State.WAITING
            if is_final and gathered.is_outdated(work.session, self._client.id):
                work.prompt(self._turn.job)
                return None
            # A deployment is decided once, so there a doubt holds back a refusal too.
            is_in_doubt = is_final and gathered.api_lags
            shown = notices.github_is_behind() if is_in_doubt else verdict
            gate.state, gate.seen_runs = shown.state.value, list(map(run_mark, facts.runs))
            stored_facts = None if is_in_doubt else facts
            sequence = record_stage_verdict(
                work.session, self._client.id, self._target, shown, stored_facts, work.now
            )
            if is_final and not is_in_doubt and not _may_be_unlisted(gathered, verdict):
                protection.decide(work, self._requests, facts, verdict, sequence)
        if shown.state != self._gate.state:
            log.info("verdict", repository=self._client.full_name, state=shown.state.value)
        return shown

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

    def _next_look(self, gathered: Gathered, verdict: Verdict) -> datetime | None:
        now = self._context.clock()
        times = [verdict.recheck_at, next_listing(gathered.run_ends, now)]
        is_lacking = verdict.state not in PASSES
        if is_lacking and any(run.status == "in_progress" for run in gathered.facts.runs):
            times.append(now + RUNNING_JOBS_POLL)
        elif verdict.state is State.WAITING and verdict.recheck_at is None:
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
    return is_fresh and {f.code for f in verdict.findings if f.blocks} == {"check-missing"}
