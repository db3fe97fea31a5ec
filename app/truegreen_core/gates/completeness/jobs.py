"""Judges each planned job by what the runs show, and gives every skip a reason."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.advisory import extendable_ignore_list, withheld_secrets
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.matching import Slot
from truegreen_core.gates.completeness.observed_jobs import ObservedJob, ObservedJobs
from truegreen_core.gates.completeness.partial_passes import Pass, shortfall
from truegreen_core.gates.completeness.plan import PlannedJob, PlannedLeg, Results, leaves
from truegreen_core.gates.completeness.replacements import replacing_skip
from truegreen_core.gates.completeness.skips import Skip, explain_skip
from truegreen_core.gates.completeness.words import jobs as words
from truegreen_core.gates.completeness.words import skips as skip_words
from truegreen_core.gates.completeness.words.housekeeping import excused
from truegreen_core.gates.completeness.words.jobs import JobLabel
from truegreen_core.verdict.findings import Finding
from truegreen_core.workflows.dead_conditions import why_never_true
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.housekeeping import Excuse
from truegreen_core.workflows.tracing import Keys


@dataclass(frozen=True)
class ExecutedJob:
    """A job that ran to its end, whose result counts for the subject."""

    label: JobLabel
    leg: PlannedLeg | None
    observed_job: ObservedJob
    is_allowed_failure: bool
    place: int = 0  # among the runs that may each be the subject's own, if its branch is shared


@dataclass
class JobJudge:
    """Walks the plan in dependency order, since a skip is explained by the jobs before it."""

    expectation: Expectation
    runs: Sequence[WorkflowRun]  # oldest first
    observed_jobs: ObservedJobs
    findings: list[Finding] = field(default_factory=list)
    executed: list[ExecutedJob] = field(default_factory=list)
    skipped: set[Keys] = field(default_factory=set)
    gaps: list[Finding] = field(default_factory=list)  # jobs that had to run, and did not
    _failed: set[Keys] = field(default_factory=set)  # whether or not that blocks

    def judge(self) -> None:
        self._judge_siblings(self.expectation.jobs)
        for slot in self.observed_jobs.slots_of(None):
            report = partial(self._report, JobLabel(slot.name, self.expectation.file), slot)
            _first_to_fall_short(report, self.observed_jobs.contending(slot))

    def _judge_siblings(self, jobs: Sequence[PlannedJob]) -> list[str | None]:
        results: dict[str, str | None] = {}
        for job in jobs:
            told, ran, gaps = len(self.findings), len(self.executed), len(self.gaps)
            results[job.keys[-1]] = self._judge_job(job, results)
            if not self.expectation.expects(job.keys):
                del self.findings[told:], self.executed[ran:], self.gaps[gaps:]
        return list(results.values())

    def _judge_job(self, job: PlannedJob, results: Results) -> str | None:
        """Report on one job, and return the result that the jobs which need it see."""
        label = JobLabel(job.name, self.expectation.file, job.keys)
        seen = [leg for leg in job.legs if self._was_seen(leg)]
        if self._is_ignored(job.keys):
            self.findings.append(words.ignored(label))
            return self._result_of_ignored(job)
        if excuse := self.expectation.excuses.jobs.get(job.keys):
            return self._judge_excused(job, label, excuse)
        if not seen:
            return self._judge_absent_job(job, label, results)
        if replaced := replacing_skip(self.expectation, self.observed_jobs, job, label, results):
            skip, waived = replaced
            if waived:
                self.findings.append(skip_words.waived(label, waived.run, waived.job))
            return self._report_skip(skip, results)
        if not all(version.legs_known for version in job.versions):
            self.findings.append(words.legs_unknown(label))
        legs = [leg for leg in job.legs if leg.required or leg in seen]
        return _combined([each for leg in legs for each in self._judge_leg(job, leg, results)])

    def _judge_excused(self, job: PlannedJob, label: JobLabel, excuse: Excuse) -> str | None:
        result = self._result_of_ignored(job)
        has_failed = job.keys in self._failed
        if not (has_failed and excuse is Excuse.FOLLOWS_THE_GATE):
            self.findings.append(excused(str(label), [excuse], has_failed=has_failed))
            return result
        # Nothing waited for it, but what it has found to be broken counts.
        for slot in (slot for leg in job.legs for slot in self.observed_jobs.slots_of(leg)):
            for observed_job in self.observed_jobs.contending(slot):
                if observed_job.has_failed:
                    self._report(replace(label, name=observed_job.job.name), slot, observed_job)
        return result

    def _judge_absent_job(self, job: PlannedJob, label: JobLabel, results: Results) -> str | None:
        skip = self.observed_jobs.latest_skip(job, ())
        # A skipped job's name is the least certain of all, so a plain reason is enough without it.
        if skip is None and job.should_run(results) is not Truth.FALSE:
            if job.required and not all(self.expectation.exempts(e.keys) for _, e in leaves([job])):
                self._report_missing(label, any_leg=len(job.legs) > 1 or job.legs[0].is_open)
            return None
        return self._report_skip(Skip(job, label, skip.run if skip else self.runs[-1]), results)

    def _judge_leg(self, job: PlannedJob, leg: PlannedLeg, results: Results) -> list[str | None]:
        if leg.called is not None:
            inner = self._judge_siblings(leg.called)
            # What GitHub makes of a call whose jobs were all skipped is not documented.
            return [result for result in inner if result != "skipped"] or [None]
        slots = self.observed_jobs.slots_of(leg)
        if not slots:
            label = JobLabel(leg.names[0].text, self.expectation.file, leg.keys)
            self._report_missing(label, any_leg=False)
            return [None]
        return [self._judge_slot(job, leg, slot, results) for slot in slots]

    def _judge_slot(
        self, job: PlannedJob, leg: PlannedLeg, slot: Slot, results: Results
    ) -> str | None:
        judge = partial(self._judge_observed, job, leg, slot, results)
        if contending := self.observed_jobs.contending(slot):
            return _first_to_fall_short(judge, contending)
        skip = self.observed_jobs.latest_skip(None, [slot])
        assert skip is not None  # a slot exists only once it was sighted
        return judge(skip)

    def _judge_observed(
        self,
        job: PlannedJob,
        leg: PlannedLeg,
        slot: Slot,
        results: Results,
        observed_job: ObservedJob,
    ) -> str | None:
        label = JobLabel(observed_job.job.name, self.expectation.file, leg.keys)
        if observed_job.conclusion == "success" and (
            lack := self._lack(job, slot, observed_job, results)
        ):
            self.findings.append(lack)
            return None
        if observed_job.conclusion != "skipped":
            return self._report(label, slot, observed_job)
        if job.versions[0].job.uses and not self._must_run(leg.keys):
            self.findings.append(skip_words.skipped(label, None, ()))  # in an unreadable workflow
            return None
        idle_leg = leg if observed_job.did_nothing else None
        return self._report_skip(Skip(job, label, observed_job.run, idle_leg), results)

    def _lack(
        self, job: PlannedJob, slot: Slot, observed_job: ObservedJob, results: Results
    ) -> Finding | None:
        """Why a pass is not all that is expected of the job."""
        if slot.leg is None or self._is_running:
            return None
        label = JobLabel(observed_job.job.name, self.expectation.file, slot.leg.keys)
        if self.observed_jobs.was_dropped(slot, observed_job):
            return words.dropped(label, observed_job.run, observed_job.job.attempt)
        executions = self.observed_jobs.executions(slot)
        whole = Skip(job, label, observed_job.run)
        passed = Pass(whole, slot.leg, observed_job.execution, executions)
        return shortfall(self.expectation, passed, results, self.runs, self._failed)

    def _report(self, label: JobLabel, slot: Slot, observed_job: ObservedJob) -> str | None:
        run, job, conclusion = observed_job.run, observed_job.job, observed_job.conclusion
        if conclusion is None or self.observed_jobs.may_be_replaced(slot, observed_job):
            if conclusion != "success" and run.is_finished and not self._is_running:
                self.findings.append(words.running(label, run))
            return None
        if conclusion == "cancelled":
            if not self._is_running:
                self.findings.append(words.unfinished(label, run, job))
            return "cancelled"
        may_fail = _may_fail(slot.leg, run)
        if observed_job.has_failed:
            self._failed.add(label.keys)
        if conclusion == "success":
            self.findings.append(words.passed(label, run, job, observed_job.execution.attempt))
        elif may_fail is Truth.UNKNOWN:
            return None
        elif may_fail is Truth.TRUE and conclusion in ("failure", "timed_out"):
            self.findings.append(words.allowed_failure(label, run, job))
        else:
            ignored = extendable_ignore_list(self.expectation, label.keys)
            secrets = withheld_secrets(self.expectation, slot.leg)
            self.findings.append(words.failed(label, run, job, ignored, secrets))
            self.executed.append(ExecutedJob(label, slot.leg, observed_job, False))
            return "failure"
        place = self.observed_jobs.contending(slot).index(observed_job)
        is_allowed_failure = conclusion != "success"
        self.executed.append(ExecutedJob(label, slot.leg, observed_job, is_allowed_failure, place))
        return "success"

    def _report_skip(self, skip: Skip, results: Results) -> str:
        if self._is_running:
            return skip.result
        job = skip.job
        self.skipped.add(job.keys)
        finding = explain_skip(self.expectation, skip, results, self.runs, self._failed)
        if job.required or not finding.blocks or self._must_run(job.keys):
            self.findings.append(skip_words.of_steps(finding) if skip.leg else finding)
            if (
                finding.code == "job-skipped-without-cause"
                and skip.should_run(results) is Truth.TRUE
            ):
                self.gaps.append(self.findings[-1])
        if slip := why_never_true(job.versions[0].site):
            self.findings.append(skip_words.never_runs(skip.label, slip))
        return skip.result

    def _report_missing(self, label: JobLabel, *, any_leg: bool) -> None:
        if not self._is_running:
            run, ignored = self.runs[-1], extendable_ignore_list(self.expectation, label.keys)
            self.findings.append(words.missing(label, run, any_leg=any_leg, ignored=ignored))
            self.gaps.append(self.findings[-1])

    def _was_seen(self, leg: PlannedLeg) -> bool:
        if leg.called is None:
            return bool(self.observed_jobs.slots_of(leg))
        return any(
            self.observed_jobs.latest_skip(job, ()) or any(map(self._was_seen, job.legs))
            for job in leg.called
        )

    def _result_of_ignored(self, job: PlannedJob) -> str | None:
        """Nothing is said about an ignored job, but its failure still explains others' skips."""
        results: list[str | None] = []
        for leg in job.legs:
            results += [self._result_of_ignored(inner) for inner in leg.called or ()]
            for slot in self.observed_jobs.slots_of(leg):
                observed_job = self.observed_jobs.decisive(slot)
                if observed_job and observed_job.has_failed:
                    self._failed.add(leg.keys)
                latest = observed_job or self.observed_jobs.latest_skip(None, [slot])
                assert latest is not None  # a slot exists only once it was sighted
                results.append("success" if latest.did_nothing else latest.conclusion)
        if not results:
            return "skipped" if self.observed_jobs.latest_skip(job, ()) else None
        return _combined(results)

    def _is_ignored(self, keys: tuple[str, ...]) -> bool:
        return self.expectation.scope.policy.ignores(self.expectation.file, keys)

    def _must_run(self, keys: tuple[str, ...]) -> bool:
        return self.expectation.scope.policy.must_run(self.expectation.file, keys)

    @property
    def _is_running(self) -> bool:
        return not all(run.is_finished for run in self.runs)


def _first_to_fall_short(
    judge: Callable[[ObservedJob], str | None], contending: Sequence[ObservedJob]
) -> str | None:
    """Any of them may be the subject's own, and a green one can still lack steps or receipts."""
    return next((result for result in map(judge, contending) if result != "success"), "success")


def _may_fail(leg: PlannedLeg | None, run: WorkflowRun) -> Truth:
    """Where the expression is unknown, only a run that succeeds shows that it held."""
    stated = leg.continue_on_error if leg else Truth.FALSE
    if stated is not Truth.UNKNOWN or not run.is_finished:
        return stated
    return Truth.TRUE if run.conclusion == "success" else Truth.FALSE


def _combined(results: Sequence[str | None]) -> str | None:
    distinct = set(results)
    if distinct - {"success", "skipped", "cancelled", None}:
        return "failure"
    if "cancelled" in distinct:
        return "cancelled"
    return distinct.pop() if len(distinct) == 1 else None
