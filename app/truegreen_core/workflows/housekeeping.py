"""The jobs of a workflow that the gate does not require, though no policy says so."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

from truegreen_core.workflows.expected import MAX_LEVELS, MAX_TOTAL_LEGS
from truegreen_core.workflows.housekeeping_steps import Purpose, purpose_of
from truegreen_core.workflows.tracing import CalledWorkflows, Keys, Site
from truegreen_core.workflows.workflow import Job, Workflow

_RUNS_AFTER_A_SKIP = re.compile(r"\b(always|cancelled|failure|success)\s*\(", re.IGNORECASE)


class Excuse(Enum):
    """Where the versions of a job differ, the first of these holds."""

    FOLLOWS_THE_GATE = auto()  # it may verify something, but only once the gate has passed
    WAITS_FOR_THE_GATE = auto()
    HOUSEKEEPING = auto()


@dataclass(frozen=True)
class Excuses:
    """A job that calls a workflow has none itself: the jobs that it calls have."""

    jobs: Mapping[Keys, Excuse] = field(default_factory=dict)
    leave_nothing: bool = False  # whether no job of any version is still required


def find_excuses(
    versions: Iterable[tuple[Workflow, CalledWorkflows]],
    must_run: Callable[[Keys], bool] = lambda _: False,
    is_ignored: Callable[[Keys], bool] = lambda _: False,
) -> Excuses:
    """A job is excused only if it is in every version that has it, and no required job needs it."""
    every_site = (site for workflow, called in versions for site in _leaves(workflow, called, None))
    sites = list(islice(every_site, MAX_TOTAL_LEGS + 1))
    if len(sites) > MAX_TOTAL_LEGS:
        return Excuses()
    reader = _Reader()
    found: dict[Keys, set[Excuse | None]] = {}
    for site in sites:
        found.setdefault(site.keys, set()).add(reader.excuse(site))
    if not any(map(any, found.values())):
        return Excuses()
    counted = {keys for keys in found if not is_ignored(keys)}
    required = {keys for keys in counted if None in found[keys] or must_run(keys)}
    required = _with_their_needs(required, sites)
    jobs = {
        keys: next(each for each in Excuse if each in found[keys]) for keys in counted - required
    }
    return Excuses(jobs, leave_nothing=bool(jobs) and not required)


def _leaves(workflow: Workflow, called: CalledWorkflows, caller: Site | None) -> Iterator[Site]:
    for job in workflow.jobs.values():
        site = Site(workflow, job, caller, called)
        callee = site.callee if len(site.keys) < MAX_LEVELS else None
        yield from _leaves(callee, called, site) if callee else (site,)


def with_callers(site: Site | None) -> Iterator[Site]:
    while site:
        yield site
        site = site.caller


def _with_their_needs(required: set[Keys], sites: list[Site]) -> set[Keys]:
    """Also the jobs that one version calls where another has a required job."""
    within: dict[Keys, list[Site]] = {}
    for site in sites:
        for holder in with_callers(site):
            within.setdefault(holder.keys, []).append(site)
    reached, pending = set(required), list(required)
    while pending:
        for site in within[pending.pop()]:
            needs = {(*s.keys[:-1], need) for s in with_callers(site) for need in s.job.needs}
            new = {site.keys, *needs} - reached
            reached |= new
            pending += new
    return reached


class _Reader:
    """Reads the steps of a job once, however often it is called or needed."""

    def __init__(self) -> None:
        self._own: dict[int, Excuse | None] = {}

    def excuse(self, site: Site) -> Excuse | None:
        follows = any(map(self._needs_a_waiting_job, with_callers(site)))
        return self._by_steps(site.job) or (Excuse.FOLLOWS_THE_GATE if follows else None)

    def _needs_a_waiting_job(self, site: Site) -> bool:
        if not site.job.ancestors:
            return False
        earlier = [site.workflow.jobs[key] for key in site.job.ancestors]
        waiting = [job for job in earlier if self._waits(job)]
        if not waiting:
            return False
        # Where the waiting job may be skipped, such a job would run without having waited.
        is_certain = not any(job.condition for job in earlier)
        return is_certain or not any(
            _RUNS_AFTER_A_SKIP.search(job.condition or "") for job in (site.job, *earlier)
        )

    def _waits(self, job: Job) -> bool:
        return self._by_steps(job) in (Excuse.WAITS_FOR_THE_GATE, Excuse.FOLLOWS_THE_GATE)

    def _by_steps(self, job: Job) -> Excuse | None:
        if id(job) not in self._own:
            self._own[id(job)] = _by_steps(job)
        return self._own[id(job)]


def _by_steps(job: Job) -> Excuse | None:
    """What a job verifies before it waits for the gate is required like any other job."""
    waits = keeps_house = False
    for step in job.steps:
        purpose = purpose_of(step)
        if purpose is Purpose.UNKNOWN:
            return Excuse.FOLLOWS_THE_GATE if waits else None
        waits |= purpose is Purpose.WAITS_FOR_THE_GATE and step.condition is None
        keeps_house |= purpose is not Purpose.SET_UP
    if waits:
        return Excuse.WAITS_FOR_THE_GATE
    return Excuse.HOUSEKEEPING if keeps_house else None
