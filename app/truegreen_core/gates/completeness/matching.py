"""Pairs the jobs of one attempt with planned legs. GitHub gives only their display names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from truegreen_core.facts.runs import JobReceipt
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.plan import PlannedJob, PlannedLeg, every_job, leaves
from truegreen_core.workflows.expressions.values import Truth

_UNLIKELY_FIRST = (Truth.FALSE, Truth.UNKNOWN, Truth.TRUE)


@dataclass(frozen=True)
class Slot:
    """A place that one job fills in each attempt. A job that no plan explains has no leg."""

    leg: PlannedLeg | None
    name: str = ""  # tells apart the jobs of an open leg, and the unexplained ones
    repeat: int = 0


class Matcher:
    """Where names collide, the worst result goes to the leg that tolerates least."""

    def __init__(self, expectation: Expectation) -> None:
        jobs, policy, file = expectation.jobs, expectation.scope.policy, expectation.file

        def leniency(leg: PlannedLeg) -> tuple[bool, ...]:
            never_runs = self._prospects[leg.keys] is Truth.FALSE
            tolerant = leg.continue_on_error is not Truth.FALSE
            return never_runs, expectation.exempts(leg.keys), tolerant, not leg.required

        self._jobs = list(every_job(jobs))
        self._prospects = expectation.prospects
        self._must_run = partial(policy.must_run, file)
        self._legs = sorted((leg for _, leg in leaves(jobs)), key=leniency)
        self._by_text: dict[str, list[PlannedLeg]] = {}
        for leg in self._legs:
            for text in {name.text for name in leg.names if name.exact}:
                self._by_text.setdefault(text, []).append(leg)
        shared = [legs for legs in self._by_text.values() if len({leg.keys for leg in legs}) > 1]
        self._namesakes = {leg for legs in shared for leg in legs}

    def match(self, attempt: Iterable[JobReceipt]) -> Iterator[tuple[Slot, JobReceipt]]:
        listed = sorted(attempt, key=lambda job: (_severity(job), job.name, job.id))
        idle = self._legs_of_skipped_namesakes(listed)
        taken: Counter[PlannedLeg] = Counter()
        repeats: Counter[tuple[PlannedLeg | None, str]] = Counter()
        for job in listed:
            leg = self._choose(job, taken, idle)
            if leg is not None:
                taken[leg] += 1
            if leg is not None and not leg.is_open:
                yield Slot(leg), job
            else:
                yield Slot(leg, job.name, repeats[leg, job.name]), job
                repeats[leg, job.name] += 1

    def _legs_of_skipped_namesakes(self, attempt: Sequence[JobReceipt]) -> set[PlannedLeg]:
        """Of jobs that share names, the skipped one shows the fewest signs of running."""
        if not self._namesakes:
            return set()
        present = {leg for job in attempt for leg in self._by_text.get(job.name, ())}
        position = {leg: index for index, leg in enumerate(self._legs)}
        legs_of = {job: {leg for _, leg in leaves([job])} for job in self._jobs}
        suspects = [job for job in self._jobs if legs_of[job] & self._namesakes]

        def signs_of_running(job: PlannedJob) -> tuple[int, ...]:
            legs = legs_of[job]
            likelihood = _UNLIKELY_FIRST.index(self._prospects[job.keys])
            is_whole = all(leg in present for leg in legs if leg.required)
            # Where nothing tells them apart, the reading that could block is taken.
            in_a_tie = not self._must_run(job.keys), -min(position[leg] for leg in legs)
            return likelihood, is_whole, len(legs & present), *in_a_tie

        suspects.sort(key=signs_of_running)
        idle: set[PlannedLeg] = set()
        for skip in attempt:
            if skip.conclusion == "skipped":
                named = (job for job in suspects if job.is_skipped_as(skip.name))
                if skipped := next(named, None):
                    suspects.remove(skipped)
                    idle |= legs_of[skipped]
        return idle

    def _choose(
        self, job: JobReceipt, taken: Counter[PlannedLeg], idle: set[PlannedLeg]
    ) -> PlannedLeg | None:
        def has_room(leg: PlannedLeg) -> bool:
            return leg.is_open or not taken[leg]

        named = filter(has_room, self._by_text.get(job.name, ()))
        if exact := min(named, key=lambda leg: leg in idle, default=None):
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
