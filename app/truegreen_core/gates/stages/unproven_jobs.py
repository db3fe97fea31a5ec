"""Jobs that run a check on these inputs, and have not shown a pass. No other job covers for one."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from truegreen_core.facts.evidence import Evidence, Reuse
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.merge.action_steps import ActionStep, action_steps
from truegreen_core.gates.stages.attempts import Execution
from truegreen_core.gates.stages.written import WrittenLeg, written_legs
from truegreen_core.governance.revision import Revision
from truegreen_core.planning.acceptance import is_pass
from truegreen_core.policy.policy import Check
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import Truth

_HELD = "waiting"  # by an environment's protection rule
# By a concurrency group, which the run that waits for the verdict may occupy.
_BEHIND_ANOTHER = "pending"
_TESTING_EVENTS = ("pull_request", "merge_group", "push")


@dataclass(frozen=True)
class UnprovenJob:
    run: WorkflowRun
    name: str
    ended: JobReceipt | None = None  # None while the job may still send its receipt


class UnprovenJobs:
    def __init__(
        self,
        revision: Revision,
        evidence: Sequence[Evidence],
        reuses: Sequence[Reuse],
        head_sha: str | None = None,  # whose receipts the caller judges itself
        waiters: Collection[int] = (),
    ) -> None:
        self._revision, self._evidence, self._reuses = revision, evidence, reuses
        self._head_sha, self._waiters = head_sha, waiters
        self._written: dict[tuple[str, str, str], list[WrittenLeg]] = {}

    def is_any_beside(self, passed: Evidence, check: Check, runs: Iterable[WorkflowRun]) -> bool:
        """Whether a job of the pass's commit runs the check, and has no pass on the same inputs.

        `runs` are that commit's. Unless the pass's own is among them, nothing is known.
        """
        name, beside = passed.receipt.check or "", self._runs_beside(passed, runs)
        if not beside:
            return True
        variant = passed.receipt.variant if check.variants else None
        ids = {run.id for run in beside}
        settled = {
            (each.producer.workflow, each.producer.job_name)
            for each in self._evidence
            if each.producer
            and each.producer.run_id in ids
            and each.receipt.check == name
            and (is_pass(each) or variant not in (None, each.receipt.variant))
        }
        return any(
            (job.run.path, job.name) not in settled and self._may_be_of_variant(job, variant)
            for job in (*self.of(name, check, beside), *self._kept_back(beside, name, check))
        )

    def of(self, name: str, check: Check, runs: Iterable[WorkflowRun]) -> Iterator[UnprovenJob]:
        runs = [run for run in runs if _may_give(run, check)]
        for latest in self._latest_executions(runs):
            if self._is_unproven(latest, name, check):
                job = latest.job
                is_over = job.status == "completed" or latest.run.is_finished
                yield UnprovenJob(latest.run, job.name, job if is_over else None)
        for run in runs:
            if not run.is_finished and run.status != _BEHIND_ANOTHER:
                yield from (
                    UnprovenJob(run, each.leg.name.text)
                    for each in self._yet_to_start(run, name, check)
                )

    def may_produce(self, name: str, check: Check, runs: Iterable[WorkflowRun]) -> bool:
        """Whether a run could still give evidence. A job that waits for the verdict cannot."""
        return any(
            self._is_under_way(run, name, check)
            for run in runs
            if not run.is_finished and check.workflow in (None, posixpath.basename(run.path))
        )

    def _runs_beside(self, passed: Evidence, runs: Iterable[WorkflowRun]) -> list[WorkflowRun]:
        """Not a fork's of the same commit, nor one that tested other inputs, as a twin may."""
        digests: dict[int, set[str]] = {}
        for each in self._evidence:
            if each.producer and each.inputs_digest and each.receipt.check == passed.receipt.check:
                digests.setdefault(each.producer.run_id, set()).add(each.inputs_digest)
        by_id = {run.id: run for run in runs}
        own = by_id.get(passed.producer.run_id) if passed.producer else None
        return [
            run
            for run in by_id.values()
            if own
            and own.jobs
            and run.head_repository_id == own.head_repository_id
            and (run.event == own.event or run.event in _TESTING_EVENTS)
            and (run.id not in digests or passed.inputs_digest in digests[run.id])
        ]

    def _kept_back(
        self, runs: Iterable[WorkflowRun], name: str, check: Check
    ) -> Iterator[UnprovenJob]:
        """Legs that never started, because a job that they need did not succeed."""
        for run in (each for each in runs if each.is_finished and _may_give(each, check)):
            started = list(self._latest_executions([run]))
            if all(each.job.conclusion == "success" for each in started):
                continue
            legs = self._legs(run)
            endings = [
                (each.job.key, latest.job.conclusion)
                for each in legs
                for latest in started
                if each.leg.name.matches(latest.job.name)
            ]
            ran = {key for key, _ in endings}
            failed = {key for key, conclusion in endings if conclusion != "success"}
            for each in legs:
                is_kept = each.job.key not in ran and not failed.isdisjoint(each.job.job.ancestors)
                if is_kept and self._would_run(each, name, check):
                    yield UnprovenJob(run, each.leg.name.text)

    def _may_be_of_variant(self, job: UnprovenJob, variant: str | None) -> bool:
        legs = (each for each in self._legs(job.run) if each.leg.name.matches(job.name))
        steps = (step for each in legs for step in self._steps(each))
        named = [resolve(step.inputs.get("variant", ""), step.context) for step in steps]
        is_certain = bool(named) and all(isinstance(each, str) and each for each in named)
        return variant is None or not is_certain or variant in named

    def _is_under_way(self, run: WorkflowRun, name: str, check: Check) -> bool:
        legs = self._legs(run)
        waiting = {each.job.key for each in legs if self._has_wait(each)}
        unfinished = [j for j in run.jobs if j.attempt == run.attempt and j.status != "completed"]
        for job in unfinished:
            own = [each for each in legs if each.leg.name.matches(job.name)]
            steps = (step for each in own for step in self._steps(each))
            runs_it = any(_runs(step, name, check) is not Truth.FALSE for step in steps)
            if job.status == _HELD or job.check_run_id in self._waiters:
                continue
            if not runs_it and any(map(self._has_wait, own)):
                continue
            if run.status == _HELD:
                is_known = runs_it or self._is_known_to_run(Execution(run, job), name)
                if (
                    is_known or any(map(_may_wrap_the_action, own))
                ) and job.status == "in_progress":
                    return True
            elif job.status == "in_progress" or all(
                waiting.isdisjoint(e.job.job.ancestors) for e in own
            ):
                return True
        return not unfinished and run.status != _HELD  # it is about to start a job

    def _latest_executions(self, runs: Iterable[WorkflowRun]) -> Iterable[Execution]:
        """Of each job, preferring the commit's own. One that cannot go on replaces nothing."""
        executions = (
            Execution(run, job)
            for run in runs
            for job in run.jobs
            if job.conclusion != "skipped" and job.status != _BEHIND_ANOTHER
        )
        ordered = sorted(executions, key=lambda e: (e.run.head_sha == self._head_sha, e.recency))
        return {(each.run.path, each.job.name): each for each in ordered}.values()

    def _is_unproven(self, latest: Execution, name: str, check: Check) -> bool:
        run, job = latest.run, latest.job
        legs = [each for each in self._legs(run) if each.leg.name.matches(job.name)]
        steps = [(step, _runs(step, name, check)) for each in legs for step in self._steps(each)]
        is_named = any(runs is Truth.TRUE for _, runs in steps)
        may_run = any(runs is not Truth.FALSE for _, runs in steps)
        if not (may_run or self._is_known_to_run(latest, name)):
            return False
        receipts = [each for each in self._evidence if latest.sent(each)]
        if own := [each for each in receipts if each.receipt.check == name]:
            # On the commit itself, the receipts have been judged already.
            return run.head_sha != self._head_sha and not all(map(is_pass, own))
        reused = {each.check for each in self._reuses if latest.sent(each)}
        is_over = job.status == "completed" or run.is_finished
        if name in reused or (is_over and (receipts or reused) and not is_named):
            return False
        if not is_over:
            return not self._waits(run, job, legs)
        if job.conclusion == "success":
            # Several legs can have its name, so expect only what each of them runs.
            return bool(legs) and all(self._certainly_runs(each, name, check) for each in legs)
        return not any(each.leg.continue_on_error is Truth.TRUE for each in legs)

    def _is_known_to_run(self, latest: Execution, name: str) -> bool:
        """For a job whose steps do not show it, as with an action that wraps the Action."""
        run = latest.run
        senders = {
            each.producer.job_name
            for each in self._evidence
            if each.producer
            and each.receipt.check == name
            and (each.producer.workflow, each.producer.event) == (run.path, run.event)
        }
        if latest.job.name in senders:
            return True
        hidden = [e for e in self._legs(run) if not (e.job.job.uses or any(self._steps(e)))]
        # Nor do they show which legs of such a job leave it out.
        keys = {each.job.key for each in hidden if any(map(each.leg.name.matches, senders))}
        return any(
            each.job.key in keys and each.leg.name.matches(latest.job.name) for each in hidden
        )

    def _certainly_runs(self, written: WrittenLeg, name: str, check: Check) -> bool:
        return any(
            s.is_certain and _runs(s, name, check) is Truth.TRUE for s in self._steps(written)
        )

    def _yet_to_start(self, run: WorkflowRun, name: str, check: Check) -> Iterator[WrittenLeg]:
        """GitHub lists a job only once those that it needs have ended."""
        legs = self._legs(run)
        listed = [job for job in run.jobs if job.attempt == run.attempt]
        unfinished = [job for job in listed if job.status != "completed"]
        is_between_jobs = not unfinished and run.status != _HELD
        running = set()
        held = {each.job.key for each in legs if each.has_environment or self._has_wait(each)}
        for job in listed:
            own = [each for each in legs if each.leg.name.matches(job.name)]
            keys = {each.job.key for each in own}
            if job.status == "completed":
                held -= keys
            elif self._waits(run, job, own):
                held |= keys
            else:
                running |= keys
        for each in legs:
            chain = (each.job.key, *each.job.job.ancestors)
            names = (each.leg.name, each.job.skipped_name)
            is_listed = any(known.matches(other.name) for known in names for other in listed)
            is_next = is_between_jobs or not running.isdisjoint(chain)
            if is_listed or not is_next or not held.isdisjoint(chain):
                continue
            if self._would_run(each, name, check):
                yield each

    def _would_run(self, written: WrittenLeg, name: str, check: Check) -> bool:
        return written.job.should_run({}) is not Truth.FALSE and any(
            _runs(step, name, check) is not Truth.FALSE for step in self._steps(written)
        )

    def _waits(self, run: WorkflowRun, job: JobReceipt, legs: Iterable[WrittenLeg]) -> bool:
        """Whether it cannot go on before the verdict is given."""
        if job.status in (_HELD, _BEHIND_ANOTHER) or job.check_run_id in self._waiters:
            return True
        return any(
            (each.has_environment and run.status == _HELD) or self._waits_first(each)
            for each in legs
        )

    def _has_wait(self, written: WrittenLeg) -> bool:
        return any(step.mode == "wait" for step in self._steps(written))

    def _waits_first(self, written: WrittenLeg) -> bool:
        return next((step.mode for step in self._steps(written)), None) == "wait"

    def _steps(self, written: WrittenLeg) -> Iterator[ActionStep]:
        return action_steps(written.leg, self._revision)

    def _legs(self, run: WorkflowRun) -> list[WrittenLeg]:
        """Commits with the same inputs have the same workflows."""
        key = (run.path, run.event, run.head_sha)
        if key not in self._written:
            self._written[key] = written_legs(run, self._revision)
        return self._written[key]


def _may_give(run: WorkflowRun, check: Check) -> bool:
    return "ci" in check.accept and check.workflow in (None, posixpath.basename(run.path))


def _may_wrap_the_action(written: WrittenLeg) -> bool:
    """It calls a workflow or uses a local action, whose steps may be unknown."""
    uses = (step.uses.strip() for step in written.leg.steps if step.uses)
    return bool(written.job.job.uses) or any(each.startswith("./") for each in uses)


def _runs(step: ActionStep, name: str, check: Check) -> Truth:
    """A step that names no check and no command runs whatever its stage lacks."""
    if step.mode != "run":
        return Truth.FALSE
    if step.inputs.get("run"):
        return _has_command_of(step, check)
    named = resolve(step.inputs.get("check", ""), step.context)
    if not isinstance(named, str) or not named:
        return Truth.UNKNOWN
    return Truth.of(name in named.replace(",", " ").split())


def _has_command_of(step: ActionStep, check: Check) -> Truth:
    """A step with a check's command, in its folder, is that check."""
    command = resolve(step.inputs["run"], step.context)
    if not isinstance(command, str):
        return Truth.UNKNOWN
    if command.strip() != check.run.strip():
        return Truth.FALSE
    # Another folder can be the same one, since the checkout may lie anywhere in the workspace.
    folder = str(step.inputs.get("working-directory") or ".")
    is_same = posixpath.normpath(folder) == posixpath.normpath(check.working_directory)
    return Truth.TRUE if is_same else Truth.UNKNOWN
