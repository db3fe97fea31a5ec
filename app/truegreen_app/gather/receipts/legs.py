"""Reads the runs beside a pass, before it may stand for other jobs than its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import cache

from truegreen_app.gather.receipts.source import EvidenceQuery, EvidenceSource
from truegreen_app.gather.runs import RunReader
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.evidence import Evidence
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.stages.unproven_jobs import UnprovenJobs
from truegreen_core.governance.revision import Revision
from truegreen_core.planning.acceptance import is_pass
from truegreen_core.policy.policy import Check

# For each check and declared variant. Each can cost calls, so older passes serve only their job.
COMMITS_READ = 3


class Legs:
    """Serves one evaluation or question. Commits with the same inputs have the same workflows."""

    def __init__(
        self,
        source: EvidenceSource,
        checks: Mapping[str, Check],
        revision: Callable[[], Revision],
        *,
        own: CommitFacts | None = None,  # just read, with its evidence
        asking_run: int | None = None,  # its jobs are the ones that would be left out
    ) -> None:
        self._source, self._checks, self._revision = source, checks, cache(revision)
        self._own, self._asking_run = own, asking_run
        self._jobs = cache(self._jobs_on)
        self._known, self._current = cache(source.known_runs), cache(self._read_runs)

    def examined(
        self, found: Iterable[Evidence], may_stand_in: Callable[[Evidence], bool]
    ) -> list[Evidence]:
        """`may_stand_in` picks the passes that could be taken for other jobs."""
        found = list(found)
        passes = (each for each in found if each.producer and is_pass(each) and may_stand_in(each))
        covers: dict[tuple[str, str], dict[str, dict[int, bool]]] = {}
        partial = set()
        for each in sorted(passes, key=lambda e: (e.received_at, e.receipt.id), reverse=True):
            check, commit = self._checks[each.receipt.check or ""], each.head_sha or ""
            variant = each.receipt.variant if check.variants else ""
            commits = covers.setdefault((each.receipt.check or "", variant), {})
            if commit not in commits and len(commits) == COMMITS_READ:
                partial.add(each.receipt.id)
                continue
            runs, run_id = commits.setdefault(commit, {}), _run_id(each)
            if run_id not in runs:
                runs[run_id] = self._covers(each, check, commit)
            if not runs[run_id]:
                partial.add(each.receipt.id)
        mark = {"covers_other_legs": False}
        return [e.model_copy(update=mark) if e.receipt.id in partial else e for e in found]

    def _covers(self, passed: Evidence, check: Check, commit: str) -> bool:
        def is_shown_by(runs: Iterable[WorkflowRun]) -> bool:
            others = (r for r in runs if r.id != self._asking_run or r.id == _run_id(passed))
            return not self._jobs(commit).is_any_beside(passed, check, others)

        if self._own and commit == self._own.head_sha:
            return is_shown_by(self._own.runs)
        # A run that a push overtook is stored as it was then.
        known = self._known(commit)
        is_settled = all(run.is_finished for run in known)
        return (is_settled and is_shown_by(known)) or is_shown_by(self._current(commit))

    def _jobs_on(self, commit: str) -> UnprovenJobs:
        if self._own and commit == self._own.head_sha:
            return UnprovenJobs(self._revision(), self._own.evidence, self._own.reuses)
        evidence = self._source.evidence(EvidenceQuery(head_sha=commit))
        return UnprovenJobs(self._revision(), evidence, self._source.reuses(commit, ()))

    def _read_runs(self, commit: str) -> Sequence[WorkflowRun]:
        client = self._source.client
        reader = RunReader(client, self._source.now(), timedelta(), reread_jobs=False)
        known = {run.id: run for run in self._known(commit)}
        return reader.read_all(client.actions.runs_on(commit), known, {})


def is_of_job(evidence: Evidence, workflow: str, job_name: str) -> bool:
    """A job that takes its own earlier pass covers for nobody."""
    producer = evidence.producer
    return producer is not None and (producer.workflow, producer.job_name) == (workflow, job_name)


def _run_id(evidence: Evidence) -> int:
    return evidence.producer.run_id if evidence.producer else 0
