"""Derive the jobs that a run of a workflow should have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.workflows.budget import Budget
from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import UNKNOWN, Known, Truth, truth_of
from truegreen_core.workflows.inputs import call_inputs
from truegreen_core.workflows.matrix import Combination, MatrixError, combinations, effort
from truegreen_core.workflows.names import ANYTHING, JobName, Segment
from truegreen_core.workflows.naming import leg_segment, skipped_segment
from truegreen_core.workflows.tracing import CalledWorkflows, Site
from truegreen_core.workflows.workflow import Job, Step, Workflow

MAX_LEVELS = 10  # GitHub's own limit, counting the top workflow
MAX_TOTAL_LEGS = 10_000

UNKNOWN_IDENTITY = "*"

Context = Mapping[str, object]
Results = Mapping[str, str | None]
_IN_A_GREEN_JOB = {"success": Truth.TRUE, "failure": Truth.FALSE, "cancelled": Truth.FALSE}


@dataclass(frozen=True)
class Leg:
    """One run of a job. `matrix` is empty without a matrix, and None when it is unknown."""

    site: Site = field(compare=False, repr=False)
    identity: str
    matrix: Mapping[str, object] | None = field(hash=False)
    name: JobName
    continue_on_error: Truth
    called: "tuple[ExpectedJob, ...] | None" = None
    steps: tuple[Step, ...] = ()
    context: Context = field(default_factory=dict, compare=False, repr=False)  # as its steps see it

    def variables(self, step: Step) -> dict[str, str]:
        """The `env` that this step gets, as written."""
        return {**self.site.workflow.env, **self.site.job.env, **step.env}

    def should_run(self, step: Step, results: Results, event: Context | None = None) -> Truth:
        """Whether this step runs, given that no step before it fails."""
        context = _at_run_time(self.context, self.site.job, results, event)
        return decide(step.condition, context, _IN_A_GREEN_JOB)


@dataclass(frozen=True)
class ExpectedJob:
    """A job, with the legs that it has whenever it runs.

    `optional_legs` may or may not appear: an unknown value decides whether they are excluded.
    """

    site: Site = field(compare=False, repr=False)
    job: Job
    legs: tuple[Leg, ...]
    legs_known: bool
    skipped_name: JobName
    context: Context = field(hash=False, repr=False)
    optional_legs: tuple[Leg, ...] = ()

    @property
    def key(self) -> str:
        return self.job.key

    @property
    def line(self) -> int | None:
        return self.job.line

    @property
    def needs(self) -> tuple[str, ...]:
        return self.job.needs

    @property
    def condition(self) -> str | None:
        return self.job.condition

    def should_run(self, results: Results, event: Context | None = None) -> Truth:
        """Whether GitHub starts this job, given the result of each direct and indirect need."""
        # The status functions look at every ancestor; the `needs` context has only the parents.
        ancestors = {results.get(key) for key in self.job.ancestors}
        # A cancelled need may have timed out, or the whole run may have been cancelled.
        in_doubt = Truth.UNKNOWN if ancestors & {None, "cancelled"} else Truth.FALSE
        status = {
            "success": Truth.all(
                Truth.UNKNOWN if result is None else Truth.of(result == "success")
                for result in ancestors
            ),
            "failure": Truth.of("failure" in ancestors) | in_doubt,
            "cancelled": in_doubt,
        }
        return decide(self.condition, _at_run_time(self.context, self.job, results, event), status)


def _at_run_time(context: Context, job: Job, results: Results, event: Context | None) -> Context:
    """`event` has fields of the payload to assume, beyond those that are known."""
    needs = Known({key: {"result": results.get(key) or UNKNOWN} for key in job.needs})
    github = context.get("github")
    if event and isinstance(github, Mapping):
        context = {**context, "github": {**github, "event": {**github["event"], **event}}}
    return {**context, "needs": needs}


def expand(
    workflow: Workflow, context: Context, called: CalledWorkflows
) -> tuple[ExpectedJob, ...]:
    """The workflow's jobs in dependency order. `called(caller_path, uses)` finds a workflow."""
    return _Expansion(called).jobs(_Scope(workflow, {"inputs": Known(), **context}, JobName()))


@dataclass(frozen=True)
class _Scope:
    """A workflow as one caller sees it. `prefix` has one segment for each level above it."""

    workflow: Workflow
    context: Context
    prefix: JobName
    caller: Site | None = None

    def refuse(self, job: Job, cause: str, fix: str) -> InvalidFileError:
        return InvalidFileError([Problem(self.workflow.path, job.line, cause, fix)])


@dataclass(frozen=True)
class _Variant:
    """A leg before any workflow that it calls is opened."""

    identity: str
    matrix: Mapping[str, object] | None
    segment: Segment
    context: Context
    certain: bool = True


class _Expansion:
    def __init__(self, called: CalledWorkflows) -> None:
        self._called = called
        self._total_legs = 0
        self._budget = Budget()

    def jobs(self, scope: _Scope) -> tuple[ExpectedJob, ...]:
        return tuple(self._job(job, scope) for job in scope.workflow.jobs.values())

    def _job(self, job: Job, scope: _Scope) -> ExpectedJob:
        found = self._combinations(job, scope)
        for values in [combination.values for combination in found or ()] or [Known()]:
            self._count_leg(job, scope)
            per_leg = (values, job.name, job.condition, job.continue_on_error, job.inputs)
            self._spend(len(repr(per_leg)), job, scope)
        variants = _variants(job, found, scope.context)
        skipped_name = scope.prefix.then(skipped_segment(job, scope.context))
        site = Site(scope.workflow, job, scope.caller, self._called)
        callee = site.callee
        legs = [(self._leg(site, variant, callee, scope), variant.certain) for variant in variants]
        return ExpectedJob(
            site,
            job,
            legs=tuple(leg for leg, certain in legs if certain),
            legs_known=variants[0].matrix is not None and not (job.uses and callee is None),
            skipped_name=skipped_name,
            context=scope.context,
            optional_legs=tuple(leg for leg, certain in legs if not certain),
        )

    def _combinations(self, job: Job, scope: _Scope) -> Sequence[Combination] | None:
        if job.matrix is None:
            return ()
        matrix = resolve(job.matrix, scope.context)
        self._spend(len(repr(job.matrix)) + effort(matrix), job, scope)
        try:
            return combinations(matrix)
        except MatrixError:
            # The fault comes from an expression. The job's `if` may well guard against it.
            return None

    def _spend(self, work: int, job: Job, scope: _Scope) -> None:
        self._budget.spend(work, scope.workflow.path, job.line)

    def _count_leg(self, job: Job, scope: _Scope) -> None:
        self._total_legs += 1
        if self._total_legs > MAX_TOTAL_LEGS:
            raise scope.refuse(
                job,
                f"With job `{job.key}`, one run has more than {MAX_TOTAL_LEGS:,} legs.",
                "Split the workflow.",
            )

    def _leg(self, site: Site, variant: _Variant, callee: Workflow | None, scope: _Scope) -> Leg:
        job = site.job
        name = scope.prefix.then(variant.segment)
        may_fail = _continues_on_error(job, variant.context)
        if job.uses and callee is None:  # It cannot be read, so any job under this name is its own.
            return Leg(site, variant.identity, variant.matrix, name.then(ANYTHING), Truth.FALSE)
        if callee is None:
            return Leg(
                site,
                variant.identity,
                variant.matrix,
                name,
                may_fail,
                None,
                job.steps,
                variant.context,
            )
        if len(name.segments) >= MAX_LEVELS:
            raise scope.refuse(
                job,
                f"Job `{job.key}` calls workflows more than {MAX_LEVELS} levels deep.",
                "Check that no workflow calls itself.",
            )
        inputs = call_inputs(callee.inputs, resolve(job.inputs, variant.context), scope.context)
        self._spend(len(repr((callee.inputs, inputs))), job, scope)
        called = self.jobs(_Scope(callee, {**scope.context, "inputs": inputs}, name, site))
        return Leg(site, variant.identity, variant.matrix, name, may_fail, called)


def _variants(job: Job, found: Sequence[Combination] | None, context: Context) -> list[_Variant]:
    if found is None or (found and not any(combination.certain for combination in found)):
        return [_unknown_variant(job, context)]
    if not found:
        # With every combination excluded, GitHub still runs the job once.
        plain = {**context, "matrix": None, "strategy": {"job-index": 0, "job-total": 1}}
        return [_Variant("", Known(), leg_segment(job, None, plain), plain)]
    all_certain = all(combination.certain for combination in found)
    variants = []
    for index, leg in enumerate(found):
        strategy = {"job-index": index, "job-total": len(found)} if all_certain else UNKNOWN
        own = {**context, "matrix": leg.values, "strategy": strategy}
        segment = leg_segment(job, leg.named, own)
        variants.append(_Variant(leg.identity, leg.values, segment, own, leg.certain))
    return variants


def _unknown_variant(job: Job, context: Context) -> _Variant:
    return _Variant(UNKNOWN_IDENTITY, None, leg_segment(job, UNKNOWN, context), context)


def _continues_on_error(job: Job, context: Context) -> Truth:
    value = resolve(job.continue_on_error, context)
    return Truth.of(value.lower() == "true") if isinstance(value, str) else truth_of(value)
