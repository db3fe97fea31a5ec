"""Judges each planned job by what the runs show, and gives every skip a reason."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from truegreen_core.completeness.expectations import Expectation
from truegreen_core.completeness.matching import Slot
from truegreen_core.completeness.plan import PlannedJob, PlannedLeg, Results
from truegreen_core.completeness.sightings import Sighting, Sightings
from truegreen_core.completeness.skips import explain_skip
from truegreen_core.expressions.values import Truth
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.verdict.findings import Finding
from truegreen_core.wording import jobs as words
from truegreen_core.wording.jobs import JobLabel


@dataclass(frozen=True)
class ExecutedJob:
    """A job that ran to its end, whose result counts for the subject."""

    label: JobLabel
    leg: PlannedLeg | None
    sighting: Sighting
    is_allowed_failure: bool


@dataclass
class JobJudge:
    """Walks the plan in dependency order, since a skip is explained by the jobs before it."""

    expectation: Expectation
    runs: Sequence[WorkflowRun]  # oldest first
    sightings: Sightings
    findings: list[Finding] = field(default_factory=list)
    executed: list[ExecutedJob] = field(default_factory=list)

    def judge(self) -> None:
        self._judge_siblings(self.expectation.jobs)
        for slot in self.sightings.slots_of(None):
            if sighting := self.sightings.decisive(slot):
                self._report(JobLabel(slot.name, self.expectation.file), slot, sighting)

    def _judge_siblings(self, jobs: Sequence[PlannedJob]) -> list[str | None]:
        results: dict[str, str | None] = {}
        for job in jobs:
            results[job.keys[-1]] = self._judge_job(job, results)
        return list(results.values())

    def _judge_job(self, job: PlannedJob, results: Results) -> str | None:
        """Report on one job, and return the result that the jobs which need it see."""
        label = JobLabel(job.name, self.expectation.file, job.keys)
        seen = [leg for leg in job.legs if self._was_seen(leg)]
        if self._is_ignored(job.keys):
            self.findings.append(words.ignored(label))
            return self._result_of_ignored(job)
        if not seen or self._is_rightly_skipped_on_rerun(job, results):
            return self._judge_absent_job(job, label, results)
        if not all(version.legs_known for version in job.versions):
            self.findings.append(words.legs_unknown(label))
        legs = [leg for leg in job.legs if leg.required or leg in seen]
        return _combined([each for leg in legs for each in self._judge_leg(job, leg, results)])

    def _judge_absent_job(self, job: PlannedJob, label: JobLabel, results: Results) -> str | None:
        skip = self.sightings.latest_skip(job, ())
        # A skipped job's name is the least certain of all, so a plain reason is enough without it.
        if skip is None and job.should_run(results) is not Truth.FALSE:
            if job.required:
                self._report_missing(label, any_leg=len(job.legs) > 1 or job.legs[0].is_open)
            return None
        self._report_skip(job, label, results, skip.run if skip else self.runs[-1])
        return "skipped"

    def _judge_leg(self, job: PlannedJob, leg: PlannedLeg, results: Results) -> list[str | None]:
        if leg.called is not None:
            inner = self._judge_siblings(leg.called)
            # What GitHub makes of a call whose jobs were all skipped is not documented.
            return [result for result in inner if result != "skipped"] or [None]
        slots = self.sightings.slots_of(leg)
        if not slots:
            label = JobLabel(leg.names[0].text, self.expectation.file, leg.keys)
            self._report_missing(label, any_leg=False)
            return [None]
        return [self._judge_slot(job, leg, slot, results) for slot in slots]

    def _judge_slot(
        self, job: PlannedJob, leg: PlannedLeg, slot: Slot, results: Results
    ) -> str | None:
        sighting = self.sightings.decisive(slot) or self.sightings.latest_skip(None, [slot])
        assert sighting is not None  # a slot exists only once it was sighted
        label = JobLabel(sighting.job.name, self.expectation.file, leg.keys)
        if sighting.conclusion != "skipped":
            return self._report(label, slot, sighting)
        if job.versions[0].job.uses and not self._must_run(leg.keys):
            self.findings.append(words.skipped(label, None, ()))  # inside an unreadable workflow
            return None
        self._report_skip(job, label, results, sighting.run)
        return "skipped"

    def _report(self, label: JobLabel, slot: Slot, sighting: Sighting) -> str | None:
        run, job, conclusion = sighting.run, sighting.job, sighting.conclusion
        if conclusion is None or self.sightings.may_be_replaced(slot, sighting):
            if conclusion != "success" and run.is_finished and not self._is_running:
                self.findings.append(words.running(label, run))
            return None
        if conclusion == "cancelled":
            if not self._is_running:
                self.findings.append(words.unfinished(label, run, job))
            return "cancelled"
        may_fail = _may_fail(slot.leg, run)
        if conclusion == "success":
            self.findings.append(words.passed(label, run, job, sighting.execution.attempt))
        elif may_fail is Truth.UNKNOWN:
            return None
        elif may_fail is Truth.TRUE and conclusion in ("failure", "timed_out"):
            self.findings.append(words.allowed_failure(label, run, job))
        else:
            self.findings.append(words.failed(label, run, job, self._ignore_list))
            self.executed.append(ExecutedJob(label, slot.leg, sighting, False))
            return "failure"
        self.executed.append(ExecutedJob(label, slot.leg, sighting, conclusion != "success"))
        return "success"

    def _report_skip(
        self, job: PlannedJob, label: JobLabel, results: Results, run: WorkflowRun
    ) -> None:
        if self._is_running:
            return
        finding = explain_skip(self.expectation, job, label, results, run)
        if job.required or not finding.blocks:
            self.findings.append(finding)

    def _report_missing(self, label: JobLabel, *, any_leg: bool) -> None:
        if not self._is_running:
            run, ignored = self.runs[-1], self._ignore_list
            self.findings.append(words.missing(label, run, any_leg=any_leg, ignored=ignored))

    def _is_rightly_skipped_on_rerun(self, job: PlannedJob, results: Results) -> bool:
        """A job under `if: failure()` has run, and the re-run gave it no cause to run again."""
        slots = [slot for leg in job.legs for slot in self.sightings.slots_of(leg)]
        skip = self.sightings.latest_skip(job, slots)
        if skip is None or skip.job.attempt == 1 or job.should_run(results) is not Truth.FALSE:
            return False
        executions = filter(None, map(self.sightings.decisive, slots))
        return all(
            each.run is skip.run and each.job.attempt < skip.job.attempt for each in executions
        )

    def _was_seen(self, leg: PlannedLeg) -> bool:
        if leg.called is None:
            return bool(self.sightings.slots_of(leg))
        return any(
            self.sightings.latest_skip(job, ()) or any(map(self._was_seen, job.legs))
            for job in leg.called
        )

    def _result_of_ignored(self, job: PlannedJob) -> str | None:
        """Nothing is said about an ignored job, but its failure still explains others' skips."""
        results: list[str | None] = []
        for leg in job.legs:
            results += [self._result_of_ignored(inner) for inner in leg.called or ()]
            for slot in self.sightings.slots_of(leg):
                sighting = self.sightings.decisive(slot)
                results.append(sighting.conclusion if sighting else "skipped")
        if not results:
            return "skipped" if self.sightings.latest_skip(job, ()) else None
        return _combined(results)

    def _is_ignored(self, keys: tuple[str, ...]) -> bool:
        return self.expectation.scope.policy.ignores(self.expectation.file, keys)

    def _must_run(self, keys: tuple[str, ...]) -> bool:
        return self.expectation.scope.policy.must_run(self.expectation.file, keys)

    @property
    def _is_running(self) -> bool:
        return not all(run.is_finished for run in self.runs)

    @property
    def _ignore_list(self) -> tuple[str, ...]:
        return self.expectation.scope.policy.workflows.ignore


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
