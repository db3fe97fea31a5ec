"""Starting work on GitHub: failed jobs again, or whatever would produce a lacking check."""

from collections.abc import Sequence
from datetime import timedelta

from truegreen_app.gates.commands.authorised import AuthorisedCommand, Outcome, RefusedError, refuse
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import ForbiddenError, GitHubError, NotFoundError, RejectedError
from truegreen_app.store.gates.gates import lock_gate
from truegreen_app.store.gates.verdicts import latest_verdict, load_facts
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.merge.checks import DISPATCH
from truegreen_core.history.gate_events import ChecksStarted, RerunRequested
from truegreen_core.verdict.findings import Dispatch, JobRerun
from truegreen_core.verdict.verdict import Verdict
from truegreen_core.workflows.paths import WORKFLOW_FOLDER

_UNFAILED = ("success", "skipped", "neutral")
REFUSALS = (ForbiddenError, NotFoundError, RejectedError)


def in_plain_words(error: GitHubError) -> str:
    """The failed call's method and address are for the log."""
    said = str(error).partition(": ")[2].rstrip(".") or "no reason given"
    remedy = "Start it from the repository's Actions tab, or push a commit."
    if isinstance(error, ForbiddenError):
        remedy += " If this repeats, ask the App's admin to run truegreen-app doctor."
    return f"GitHub refused to start the run ({said[:200]}). {remedy}"


def rerun(authorised: AuthorisedCommand) -> list[Outcome]:
    authorised.require_write_access()
    verdict, facts = _shown_at_the_click(authorised)
    return _repeat_runs(authorised, facts, verdict.runs_to_repeat if verdict else ())


def _repeat_runs(
    authorised: AuthorisedCommand, facts: CommitFacts | None, wanted: Sequence[int]
) -> list[Outcome]:
    repeated, refusals = [], []
    for run in _judged_runs(facts) if facts else ():
        if run.id in wanted:
            try:
                repeat_run(authorised.client, run)
                repeated.append(run.id)
            except REFUSALS as error:
                refusals.append(error)
    first = min(authorised.numbers, default=None)
    event = RerunRequested(**authorised.acted(first), runs=tuple(repeated))
    refused = refuse(authorised, in_plain_words(refusals[0])) if refusals else []
    return [(None, event), *refused] if repeated else refused


def run_missing(authorised: AuthorisedCommand) -> list[Outcome]:
    """Starts what would produce the check that the command names, or all that lack evidence."""
    authorised.require_write_access()
    check = authorised.command.argument or None
    verdict, facts = _shown_at_the_click(authorised)
    starts = verdict.starts(check) if verdict else ()
    of_check = (each for each in verdict.findings if each.check == check) if verdict else ()
    if check and not starts and (failed := [each.rerun for each in of_check if each.rerun]):
        return _repeat_runs(authorised, facts, failed)
    if not starts or facts is None:
        raise RefusedError(
            "Nothing that lacks evidence can be started: it takes a finished job that produced"
            " the check, or a `workflow` for it that has the `workflow_dispatch` trigger."
        )
    reruns: dict[int, list[JobRerun]] = {}
    for start in starts:
        if isinstance(start, JobRerun):
            reruns.setdefault(start.run_id, []).append(start)
    dispatches = [start for start in starts if isinstance(start, Dispatch)]
    try:
        for jobs in reruns.values():
            _repeat_jobs(authorised.client, jobs)
        for dispatch in dispatches:
            if authorised.client.git.branch_tip(dispatch.ref) != authorised.head_sha:
                raise RefusedError(
                    "The branch has moved on, and GitHub dispatches only on its tip."
                )
            dispatch_once(authorised, dispatch, facts.runs)
    except REFUSALS as error:
        raise RefusedError(in_plain_words(error)) from error
    event = ChecksStarted(
        **authorised.acted(min(authorised.numbers, default=None)),
        check=check,
        runs=tuple(reruns),
        workflows=tuple(dispatch.workflow for dispatch in dispatches),
    )
    return [(None, event)]


def _shown_at_the_click(authorised: AuthorisedCommand) -> tuple[Verdict | None, CommitFacts | None]:
    """Not the latest verdict, so that a retry of this job cannot repeat a later attempt."""
    command = authorised.command
    # A comment's time is cut to the second.
    sent_by = command.sent_at + timedelta(seconds=command.via == "comment")
    with authorised.context.database.reading() as session:
        shown = latest_verdict(session, authorised.client.id, authorised.head_sha, as_of=sent_by)
        return (shown.verdict, load_facts(session, shown)) if shown else (None, None)


def _repeat_jobs(client: RepositoryClient, jobs: Sequence[JobRerun]) -> None:
    """GitHub re-runs one job of a run at a time, or all of them."""
    first = jobs[0]
    if _is_under_way(client, first.run_id, first.attempt):
        return
    if len(jobs) == 1:
        client.actions.rerun_job(first.job_id)
    else:
        client.actions.rerun(first.run_id)


def dispatch_once(
    authorised: AuthorisedCommand, dispatch: Dispatch, judged_runs: Sequence[WorkflowRun]
) -> None:
    """A newer run may be this command's own, from a call that was applied and then timed out."""
    client, judged = authorised.client, {run.id for run in judged_runs}
    newer = (
        run.as_fact() for run in client.actions.runs_on(authorised.head_sha) if run.id not in judged
    )
    wanted = (DISPATCH, WORKFLOW_FOLDER + dispatch.workflow)
    if all((run.event, run.path) != wanted for run in newer):
        client.actions.dispatch(dispatch.workflow, dispatch.ref)


def _is_under_way(client: RepositoryClient, run_id: int, judged_attempt: int) -> bool:
    """Perhaps by this command's own call, which was applied and then timed out."""
    current = client.actions.run(run_id).as_fact()
    return current.attempt > judged_attempt or not current.is_finished


def _judged_runs(facts: CommitFacts) -> list[WorkflowRun]:
    """The commit's own runs, and the earlier `push` runs that stand for it."""
    pulls = (subject for subject in facts.subjects if subject.kind == "pull_request")
    earlier = {push.run.id: push.run for pull in pulls for push in pull.earlier_push_runs}
    return [*facts.runs, *earlier.values()]


def repeat_run(client: RepositoryClient, run: WorkflowRun) -> None:
    if _is_under_way(client, run.id, run.attempt):
        return
    failures = {job.conclusion for job in run.jobs if job.attempt == run.attempt} - {*_UNFAILED}
    if failures and None not in failures:  # To GitHub, a job that never concluded has not failed.
        client.actions.rerun_failed_jobs(run.id)
    else:
        client.actions.rerun(run.id)


def recheck(authorised: AuthorisedCommand) -> list[Outcome]:
    """GitHub's own "Re-run" puts the App's suite back in the queue, until a new run is written."""
    authorised.require_write_access()
    with authorised.context.database.writing() as session:
        lock_gate(session, authorised.client.id, authorised.head_sha).shown_digest = None
    return []
