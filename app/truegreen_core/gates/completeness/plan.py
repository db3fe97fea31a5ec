"""The jobs of one workflow, over every version of its file that a run may have used.

While a pull request is open its base moves, and nothing says which merge a run tested. What all
versions share is required. The rest is recognised if it ran.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from truegreen_core.workflows.expected import Context, ExpectedJob, Leg
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.names import JobName
from truegreen_core.workflows.tracing import Keys, Sources, trace

Results = Mapping[str, str | None]
Version = Sequence[ExpectedJob]


@dataclass(frozen=True, eq=False)
class PlannedLeg:
    keys: tuple[str, ...]
    versions: tuple[Leg, ...]
    required: bool
    is_open: bool  # it stands for any number of jobs: the set is not known in advance
    called: tuple["PlannedJob", ...] | None

    @property
    def names(self) -> tuple[JobName, ...]:
        return tuple(dict.fromkeys(leg.name for leg in self.versions))

    @property
    def continue_on_error(self) -> Truth:
        return _agreed(leg.continue_on_error for leg in self.versions)

    @property
    def identity(self) -> tuple[Keys, str]:
        """The same for this leg on any event."""
        return self.keys, self.versions[0].identity

    @property
    def step_condition(self) -> str | None:
        return next((step.condition for step in self.versions[0].steps if step.condition), None)

    @cached_property
    def step_sources(self) -> Sources:
        return trace((leg.site, step.condition) for leg in self.versions for step in leg.steps)

    def runs_a_step(self, results: Results, event: Context | None = None) -> Truth:
        return _agreed(
            Truth.any(leg.should_run(step, results, event) for step in leg.steps)
            if leg.steps
            else Truth.UNKNOWN
            for leg in self.versions
        )

    @property
    def possible_steps(self) -> int:
        leg = self.versions[0]
        return sum(leg.should_run(step, {}) is not Truth.FALSE for step in leg.steps)


@dataclass(frozen=True, eq=False)
class PlannedJob:
    keys: tuple[str, ...]  # the job's key, after those of its callers
    versions: tuple[ExpectedJob, ...]
    required: bool
    legs: tuple[PlannedLeg, ...]

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(need for job in self.versions for need in job.needs))

    @cached_property
    def ancestors(self) -> frozenset[str]:
        return frozenset().union(*(version.job.ancestors for version in self.versions))

    @cached_property
    def sources(self) -> Sources:
        """What its condition depends on."""
        return trace((version.site, version.condition) for version in self.versions)

    @property
    def condition(self) -> str | None:
        return next((job.condition for job in self.versions if job.condition), None)

    @property
    def name(self) -> str:
        if len(self.legs) == 1 and not self.legs[0].is_open:
            return self.legs[0].names[0].text
        return "/".join(self.keys)

    def should_run(self, results: Results, event: Context | None = None) -> Truth:
        return _agreed(job.should_run(results, event) for job in self.versions)

    def is_skipped_as(self, name: str) -> bool:
        return any(job.skipped_name.matches(name) for job in self.versions)


def plan_jobs(
    versions: Sequence[Version],
    *,
    required: bool,
    callers: tuple[str, ...] = (),
    is_open: bool = False,
) -> tuple[PlannedJob, ...]:
    """The versions laid over each other, each job after those that it needs."""
    by_key = _by_key(versions)
    planned = []
    for key in _in_dependency_order(by_key):
        jobs, keys = by_key[key], (*callers, key)
        shared = required and len(jobs) == len(versions)
        legs = _plan_legs(keys, jobs, shared, is_open)
        planned.append(PlannedJob(keys, tuple(jobs), shared, legs))
    return tuple(planned)


def leaves(jobs: Iterable[PlannedJob]) -> Iterator[tuple[PlannedJob, PlannedLeg]]:
    """Every leg that is a job on GitHub, as opposed to a call of another workflow."""
    for job in jobs:
        for leg in job.legs:
            if leg.called is None:
                yield job, leg
            else:
                yield from leaves(leg.called)


def every_job(jobs: Iterable[PlannedJob]) -> Iterator[PlannedJob]:
    for job in jobs:
        yield job
        for leg in job.legs:
            yield from every_job(leg.called or ())


def prospects(jobs: Iterable[PlannedJob], *, of_steps: bool = False) -> dict[Keys, Truth]:
    """Whether each job runs when no job fails, going by its callers and its needs too.

    With `of_steps`, whether one of its steps does.
    """
    found: dict[Keys, Truth] = {}
    results: dict[str, str | None] = {}
    for job in jobs:
        runs = found[job.keys] = job.should_run(results)
        if of_steps and job.versions[0].job.steps:
            found[job.keys] &= Truth.any(leg.runs_a_step(results) for leg in job.legs)
        results[job.keys[-1]] = {Truth.TRUE: "success", Truth.FALSE: "skipped"}.get(runs)
        for leg in job.legs:
            for keys, inner in prospects(leg.called or (), of_steps=of_steps).items():
                found[keys] = found.get(keys, Truth.FALSE) | (runs & inner)
    return found


def _plan_legs(
    keys: tuple[str, ...],
    jobs: Sequence[ExpectedJob],
    required: bool,
    is_open: bool,
) -> tuple[PlannedLeg, ...]:
    doubtful = {leg.identity for job in jobs for leg in job.optional_legs}
    planned = []
    for identity, legs in _by_identity(jobs).items():
        values, _, is_known, is_call = identity
        shared = required and len(legs) == len(jobs) and values not in doubtful
        leg_is_open = is_open or not is_known
        called = plan_jobs(
            [leg.called or () for leg in legs],
            required=shared,
            callers=keys,
            is_open=leg_is_open,
        )
        planned.append(
            PlannedLeg(keys, tuple(legs), shared, leg_is_open, called if is_call else None)
        )
    return tuple(planned)


def _by_key(versions: Sequence[Version]) -> dict[str, list[ExpectedJob]]:
    grouped: dict[str, list[ExpectedJob]] = {}
    for version in versions:
        for job in version:
            grouped.setdefault(job.key, []).append(job)
    return grouped


def _by_identity(jobs: Sequence[ExpectedJob]) -> dict[tuple[str, int, bool, bool], list[Leg]]:
    grouped: dict[tuple[str, int, bool, bool], list[Leg]] = {}
    for job in jobs:
        repeats: dict[str, int] = {}
        for leg in (*job.legs, *job.optional_legs):
            repeat = repeats[leg.identity] = repeats.get(leg.identity, 0) + 1
            identity = (leg.identity, repeat, job.legs_known, leg.called is not None)
            grouped.setdefault(identity, []).append(leg)
    return grouped


def _in_dependency_order(by_key: Mapping[str, Sequence[ExpectedJob]]) -> list[str]:
    if len({len(jobs) for jobs in by_key.values()}) == 1 and all(
        len({job.needs for job in jobs}) == 1 for jobs in by_key.values()
    ):
        return list(by_key)
    graph = {
        key: sorted({need for job in jobs for need in job.needs}) for key, jobs in by_key.items()
    }
    try:
        return [key for key in TopologicalSorter(graph).static_order() if key in by_key]
    except CycleError:  # Each version is sound, but the base turned a dependency around.
        return list(by_key)


def _agreed(truths: Iterable[Truth]) -> Truth:
    distinct = set(truths)
    return distinct.pop() if len(distinct) == 1 else Truth.UNKNOWN
