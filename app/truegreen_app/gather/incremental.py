"""Brings the last facts up to date from webhooks alone, while the verdict can only be waiting."""

from datetime import datetime

from truegreen_app.gather.runs import RunReader, as_announced, matters, progress
from truegreen_app.gather.stored_state import RunProgress, StoredState
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.merge.decide import decide
from truegreen_core.verdict.findings import Effect
from truegreen_core.verdict.verdict import State, Verdict


def advance(stored: StoredState, reader: RunReader, now: datetime) -> CommitFacts | None:
    """Costs one call for each run that has just finished. None means that GitHub must be asked."""
    previous = stored.previous
    if previous is None or stored.reread_jobs or not _has_the_same_subjects(previous, stored):
        return None
    imported = {run.id: run for run in (*previous.runs, *stored.runs)}
    runs = dict(imported)
    for reported in stored.announcements:
        run = as_announced(imported.get(reported.run_id), reported)
        if run is None or _may_block(run, reported):
            return None
        runs[run.id] = run
    if all(run.is_finished for run in runs.values() if matters(run)):
        return None
    finished = [run for run in runs.values() if _has_just_finished(run, imported.get(run.id))]
    runs |= {run.id: reader.with_jobs(run) for run in finished}
    facts = previous.model_copy(update={"now": now, "runs": tuple(runs[i] for i in sorted(runs))})
    # Only a webhook has said that these runs are over. If a job is missing, the list may be behind.
    return None if finished and not _may_go_on_waiting(decide(facts)) else facts


def _may_go_on_waiting(verdict: Verdict) -> bool:
    """The receipts of a run that has just finished are imported only after this evaluation."""
    blocks = {finding.code for finding in verdict.findings if finding.effect is Effect.BLOCKS}
    return verdict.state is State.WAITING or blocks == {"receipt-missing"}


def _has_the_same_subjects(previous: CommitFacts, stored: StoredState) -> bool:
    numbers = {subject.number for subject in previous.subjects if subject.kind == "pull_request"}
    has_group = any(subject.kind == "merge_group" for subject in previous.subjects)
    return (
        previous.head_sha == stored.head_sha
        and numbers == {pull.number for pull in stored.pulls}
        and has_group == (stored.merge_group is not None)
    )


def _may_block(run: WorkflowRun, reported: RunProgress) -> bool:
    failed = reported.job_failed and reported.attempt == run.attempt
    return matters(run) and (failed or run.conclusion not in (None, "success", "skipped"))


def _has_just_finished(run: WorkflowRun, imported: WorkflowRun | None) -> bool:
    has_changed = imported is None or progress(run) > progress(imported)
    return matters(run) and has_changed and run.status == "completed"
