"""Pairs the jobs of one attempt with planned legs. GitHub gives only their display names."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from truegreen_core.completeness.plan import PlannedJob, PlannedLeg, leaves
from truegreen_core.expressions.values import Truth
from truegreen_core.facts.runs import JobReceipt


@dataclass(frozen=True)
class Slot:
    """A place that one job fills in each attempt. A job that no plan explains has no leg."""

    leg: PlannedLeg | None
    name: str = ""  # tells apart the jobs of an open leg, and the unexplained ones
    repeat: int = 0


class Matcher:
    """Where names collide, the worst result goes to the leg that tolerates least."""

    def __init__(
        self, jobs: Sequence[PlannedJob], is_ignored: Callable[[tuple[str, ...]], bool]
    ) -> None:
        def leniency(leaf: tuple[PlannedJob, PlannedLeg]) -> tuple[bool, ...]:
            job, leg = leaf
            never_runs = job.should_run({}) is Truth.FALSE
            tolerant = leg.continue_on_error is not Truth.FALSE
            return never_runs, is_ignored(leg.keys), tolerant, not leg.required

        self._jobs = list(every_job(jobs))
        self._legs = [leg for _, leg in sorted(leaves(jobs), key=leniency)]
        self._by_text: dict[str, list[PlannedLeg]] = {}
        for leg in self._legs:
            for text in {name.text for name in leg.names if name.exact}:
                self._by_text.setdefault(text, []).append(leg)

    def match(self, attempt: Iterable[JobReceipt]) -> Iterator[tuple[Slot, JobReceipt]]:
        taken: Counter[PlannedLeg] = Counter()
        repeats: Counter[tuple[PlannedLeg | None, str]] = Counter()
        for job in sorted(attempt, key=lambda job: (_severity(job), job.name, job.id)):
            leg = self._choose(job, taken)
            if leg is not None:
                taken[leg] += 1
            if leg is not None and not leg.is_open:
                yield Slot(leg), job
            else:
                yield Slot(leg, job.name, repeats[leg, job.name]), job
                repeats[leg, job.name] += 1

    def _choose(self, job: JobReceipt, taken: Counter[PlannedLeg]) -> PlannedLeg | None:
        def has_room(leg: PlannedLeg) -> bool:
            return leg.is_open or not taken[leg]

        if exact := next(filter(has_room, self._by_text.get(job.name, ())), None):
            return exact
        is_skipped = job.conclusion == "skipped"
        if is_skipped and any(each.is_skipped_as(job.name) for each in self._jobs):
            return None  # A whole job's skip must not fill some other job's pattern.
        fits = {
            leg: max(fitting)
            for leg in filter(has_room, self._legs)
            if (fitting := [(n.exact, n.specificity) for n in leg.names if n.matches(job.name)])
        }
        closest = max(fits.values(), default=None)
        best = [leg for leg, fit in fits.items() if fit == closest]
        if job.conclusion == "success":  # Open legs with one pattern each need a job.
            best.sort(key=lambda leg: taken[leg] > 0)
        return best[0] if best else None


def _severity(job: JobReceipt) -> int:
    return {"cancelled": 1, None: 2, "success": 3, "skipped": 4}.get(job.conclusion, 0)


def every_job(jobs: Iterable[PlannedJob]) -> Iterator[PlannedJob]:
    for job in jobs:
        yield job
        for leg in job.legs:
            yield from every_job(leg.called or ())
