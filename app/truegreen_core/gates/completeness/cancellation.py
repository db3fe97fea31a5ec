"""Sets aside what a cancellation does to the jobs that had yet to start.

GitHub lists those as cancelled, a matrix or a call under its unexpanded name. One under
`if: always()` still runs, and typically fails to report the others.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.matching import Matcher
from truegreen_core.gates.completeness.plan import PlannedJob, every_job
from truegreen_core.gates.completeness.runs import count_successors
from truegreen_core.gates.completeness.shared_branch import count_contenders
from truegreen_core.gates.completeness.steps import did_nothing
from truegreen_core.workflows.tracing import Keys, Topic

# A condition on these can skip a job in one run of a commit and not in another.
_OF_ONE_RUN = {Topic.ACTIVITY, Topic.ACTOR}


def discount_cancellations(
    expectation: Expectation, runs: Sequence[WorkflowRun]
) -> Sequence[WorkflowRun]:
    if not any(job.conclusion == "cancelled" for run in runs for job in run.jobs):
        return runs
    cancellations = _Cancellations(expectation, runs)
    return [run.model_copy(update={"jobs": tuple(cancellations.counted(run))}) for run in runs]


class _Cancellations:
    def __init__(self, expectation: Expectation, runs: Sequence[WorkflowRun]) -> None:
        self._runs, self._contenders = runs, count_contenders(expectation)
        self._planned = {job.keys: job for job in every_job(expectation.jobs)}
        self._keys: dict[int, Keys] = {}  # by job id
        self._unexpanded: set[int] = set()
        matcher = Matcher(expectation)
        for run in runs:
            for _, attempt in groupby(run.jobs_by_attempt, key=lambda job: job.attempt):
                self._identify(matcher, list(attempt))

    def counted(self, run: WorkflowRun) -> Iterator[JobReceipt]:
        """A job is left out only where a later attempt or run has to account for it."""
        has_successor = count_successors(run, self._runs) >= self._contenders
        for job in run.jobs:
            held_back = self._was_held_back(run, job)
            # A run that failed was not cancelled as a whole: one of its jobs may have timed out.
            is_echo = held_back and job.conclusion == "failure" and run.conclusion != "failure"
            never_started = job.conclusion == "cancelled" and (
                held_back or job.id in self._unexpanded
            )
            if not (is_echo or never_started):
                yield job
            elif job.attempt == run.attempt and not (has_successor and self._may_be_left(job)):
                yield job.model_copy(update={"conclusion": "cancelled"})

    def _identify(self, matcher: Matcher, attempt: Sequence[JobReceipt]) -> None:
        for slot, job in matcher.match(attempt):
            if slot.leg:
                self._keys[job.id] = slot.leg.keys
            if job.conclusion == "cancelled" and (slot.leg is None or slot.leg.is_open):
                named = (each for each in self._planned.values() if each.is_skipped_as(job.name))
                if whole := next(named, None):
                    self._keys[job.id] = whole.keys
                    self._unexpanded.add(job.id)

    def _was_held_back(self, run: WorkflowRun, job: JobReceipt) -> bool:
        if job.conclusion not in ("cancelled", "failure"):
            return False
        ancestors = list(_ancestors(self._keys.get(job.id, ()), self._planned))
        return any(
            other.conclusion == "cancelled"
            and other.attempt == job.attempt
            and any(self._belongs_to(other, keys) for keys in ancestors)
            for other in run.jobs
        )

    def _may_be_left(self, job: JobReceipt) -> bool:
        """A run that a label started must not cancel a job and then skip it."""
        keys = self._keys[job.id]
        deciding = [keys[:end] for end in range(1, len(keys) + 1)]
        deciding += _ancestors(keys, self._planned)
        topics = {topic for each in deciding for topic in self._planned[each].sources.topics}
        return not topics & _OF_ONE_RUN or any(
            other.conclusion == "success"
            and not did_nothing(other)
            and self._belongs_to(other, keys)
            for run in self._runs
            for other in run.jobs
        )

    def _belongs_to(self, job: JobReceipt, keys: Keys) -> bool:
        return self._keys.get(job.id, ())[: len(keys)] == keys


def _ancestors(keys: Keys, planned: Mapping[Keys, PlannedJob]) -> Iterator[Keys]:
    """The jobs that this one waits for, and those that its callers wait for."""
    for depth in range(len(keys)):
        for key in planned[keys[: depth + 1]].ancestors:
            if (ancestor := (*keys[:depth], key)) in planned:
                yield ancestor
