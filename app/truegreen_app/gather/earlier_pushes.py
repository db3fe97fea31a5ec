"""The latest `push` run of a workflow on a branch whose head started none."""

from collections.abc import Collection

from truegreen_app.gather.changed_files import changed_between
from truegreen_app.gather.runs import RunReader
from truegreen_app.gather.stored_state import StoredState
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import EarlierPushRun, PullRequest


def earlier_push_runs(
    client: RepositoryClient,
    reader: RunReader,
    pull: PullRequest,
    paths: Collection[str],
    stored: StoredState,
) -> tuple[EarlierPushRun, ...]:
    def is_candidate(run: WorkflowRun) -> bool:
        return (
            run.path in paths
            and (run.event, run.head_branch) == ("push", pull.head_ref)
            and run.head_repository_id == client.id
            and run.head_sha != pull.change.head.commit
        )

    imported = {run.id: run for run in stored.branch_runs if is_candidate(run)}
    announced = {reported.run_id: reported for reported in stored.branch_announcements}
    listed: dict[int, Run] = {}
    candidates = list(imported.values())
    unseen = set(paths)
    for reply in client.actions.push_runs(pull.head_ref):
        if is_candidate(run := reply.as_fact()):
            listed[run.id] = reply
            candidates.append(run)
            unseen.discard(run.path)
        if not unseen:
            break
    latest = {run.path: run.id for run in sorted(candidates, key=lambda r: (r.created_at, r.id))}
    runs = (
        reader.read(i, listed.get(i), imported.get(i), announced.get(i))
        for _, i in sorted(latest.items())
    )
    head_sha = pull.change.head.commit
    return tuple(
        EarlierPushRun(run=run, changed_since=_changed_since(client, run, head_sha))
        for run in runs
        if run
    )


def _changed_since(client: RepositoryClient, run: WorkflowRun, head_sha: str) -> ChangedFiles:
    try:
        return changed_between(client, run.head_sha, head_sha)
    except (NotFoundError, RejectedError):  # the commit was force-pushed away and collected
        return ChangedFiles(complete=False)
