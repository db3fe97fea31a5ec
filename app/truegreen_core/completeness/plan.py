"""The jobs of one workflow, over every version of its file that a run may have used.

While a pull request is open its base moves, and nothing says which merge a run tested. What all
versions share is required. The rest is recognised if it ran.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from truegreen_core.expressions.values import Truth
from truegreen_core.workflows.expected import ExpectedJob, Leg
from truegreen_core.workflows.names import JobName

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


@dataclass(frozen=True, eq=False)
class PlannedJob:
    keys: tuple[str, ...]  # the job's key, after those of its callers
    versions: tuple[ExpectedJob, ...]
    draft_versions: tuple[ExpectedJob, ...]  # as they read while the pull request was a draft
    required: bool
    legs: tuple[PlannedLeg, ...]

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(need for job in self.versions for need in job.needs))

    @property
    def condition(self) -> str | None:
        return next((job.condition for job in self.versions if job.condition), None)

    @property
    def name(self) -> str:
        if len(self.legs) == 1 and not self.legs[0].is_open:
            return self.legs[0].names[0].text
        return "/".join(self.keys)

    def should_run(self, results: Results) -> Truth:
        return _agreed(job.should_run(results) for job in self.versions)

    def should_run_as_draft(self, results: Results) -> Truth:
        return _agreed(job.should_run(results) for job in self.draft_versions)

    def is_skipped_as(self, name: str) -> bool:
        return any(job.skipped_name.matches(name) for job in self.versions)


def plan_jobs(
    versions: Sequence[Version],
    draft_versions: Sequence[Version] = (),
    *,
    required: bool,
    callers: tuple[str, ...] = (),
    is_open: bool = False,
) -> tuple[PlannedJob, ...]:
    """The versions laid over each other, each job after those that it needs."""
    by_key, drafts = _by_key(versions), _by_key(draft_versions)
    planned = []
    for key in _in_dependency_order(by_key):
        jobs, keys = by_key[key], (*callers, key)
        shared = required and len(jobs) == len(versions)
        legs = _plan_legs(keys, jobs, drafts.get(key, []), shared, is_open)
        planned.append(PlannedJob(keys, tuple(jobs), tuple(drafts.get(key, ())), shared, legs))
    return tuple(planned)


def leaves(jobs: Iterable[PlannedJob]) -> Iterator[tuple[PlannedJob, PlannedLeg]]:
    """Every leg that is a job on GitHub, as opposed to a call of another workflow."""
    for job in jobs:
        for leg in job.legs:
            if leg.called is None:
                yield job, leg
            else:
                yield from leaves(leg.called)


def _plan_legs(
    keys: tuple[str, ...],
    jobs: Sequence[ExpectedJob],
    drafts: Sequence[ExpectedJob],
    required: bool,
    is_open: bool,
) -> tuple[PlannedLeg, ...]:
    draft_legs = _by_identity(drafts)
    doubtful = {leg.identity for job in jobs for leg in job.optional_legs}
    planned = []
    for identity, legs in _by_identity(jobs).items():
        values, _, is_known, is_call = identity
        shared = required and len(legs) == len(jobs) and values not in doubtful
        leg_is_open = is_open or not is_known
        called = plan_jobs(
            [leg.called or () for leg in legs],
            [leg.called or () for leg in draft_legs.get(identity, ())],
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
