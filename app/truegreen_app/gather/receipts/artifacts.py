"""Reads the receipts that a run left as artifacts, each artifact once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.binding import Bound, bind
from truegreen_app.gather.receipts.policy_context import (
    PolicyContext,
    policy_context_of,
    policy_contexts_of,
)
from truegreen_app.gather.receipts.senders import jobs_of, require_own_commit, sender_of_artifact
from truegreen_app.gather.receipts.source import ArtifactRecord, EvidenceSource
from truegreen_app.gather.receipts.submissions import read_submission
from truegreen_app.gather.receipts.unpacking import download, unpack
from truegreen_app.gather.receipts.usage import could_use_action
from truegreen_app.github.artifacts import Artifact
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.refusals import RefusedError
from truegreen_core.exchange.submission import ARTIFACT_PREFIX
from truegreen_core.facts.evidence import RefusedReceipt
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.receipts.bounds import MAX_NAME, fit

# For one run with all its attempts. Each artifact costs a call, and a fork chooses how many.
MAX_ARTIFACTS = 1_000
MAX_ARTIFACTS_OF_A_FORK = 300
MAX_RUN_BYTES = 64 * 2**20
# The list can lag behind the run's end, and no event says when it has caught up.
LIST_AGAIN_AFTER = (timedelta(seconds=10), timedelta(minutes=2))


@dataclass(frozen=True)
class ReadArtifact:
    run: WorkflowRun
    artifact: Artifact
    size: int
    content: Bound | RefusedError

    @property
    def record(self) -> ArtifactRecord:
        run, artifact, refusal = self.run, self.artifact, None
        if isinstance(self.content, RefusedError):
            is_earlier = artifact.created_at is not None and artifact.created_at < run.started_at
            refusal = RefusedReceipt(
                run_id=run.id,
                attempt=max(1, run.attempt - is_earlier),
                artifact=fit(artifact.name, MAX_NAME),
                **self.content.refusal.model_dump(),
            )
        return ArtifactRecord(artifact.id, self.size, _jobs_seen(run), refusal)


# Hands an artifact to the source's owner at once: each costs a call, so a reading that meets the
# rate limit must not begin anew, and the next artifact may claim a reuse of this one's receipt.
Keep = Callable[[ReadArtifact], None]


def read_artifacts(
    source: EvidenceSource, run: WorkflowRun, keep: Keep, scopes: Sequence[Scope] = ()
) -> bool:
    """Says whether the run could have any. `scopes` are those of its commit's subjects."""
    client = source.client
    if run.deleted:
        return False
    try:
        policy_contexts = policy_contexts_of(source, run, scopes)
        if not any(
            could_use_action(run.path, policy_context) for policy_context in policy_contexts
        ):
            return False
        listed = client.artifacts.of_run(run.id)
        ours = [artifact for artifact in listed if artifact.name.startswith(ARTIFACT_PREFIX)]
        if ours and not run.jobs:
            run = run.model_copy(update={"jobs": jobs_of(client, run.id)})
    except NotFoundError:
        if _is_gone(client, run):
            return False
        raise  # GitHub also answers 404 in passing, and an unread receipt may be red
    _read_new(source, run, policy_contexts, ours, keep)
    return True


def _is_gone(client: RepositoryClient, run: WorkflowRun) -> bool:
    try:
        client.actions.run(run.id)
        client.git.commit(run.head_sha)
    except NotFoundError:
        return True
    return False


def may_send_receipts(run: WorkflowRun, scopes: Sequence[Scope]) -> bool:
    """Without a call, and so for a run of any of these subjects."""
    contexts = map(policy_context_of, scopes)
    return not scopes or any(could_use_action(run.path, each) for each in contexts)


def end_of(run: WorkflowRun) -> datetime:
    return max((job.completed_at for job in run.jobs if job.completed_at), default=run.started_at)


def may_have_unread(source: EvidenceSource, run: WorkflowRun) -> bool:
    try:
        listed = source.client.artifacts.of_run(run.id)
    except NotFoundError:
        return True
    ours = {artifact.id for artifact in listed if artifact.name.startswith(ARTIFACT_PREFIX)}
    return bool(ours - {record.id for record in source.artifacts([run.id])})


def next_listing(ends: Iterable[datetime], now: datetime) -> datetime | None:
    """When to list again the artifacts of runs that ended at these times."""
    times = (end + delay for end in ends for delay in LIST_AGAIN_AFTER)
    return min((time for time in times if time > now), default=None)


def _read_new(
    source: EvidenceSource,
    run: WorkflowRun,
    policy_contexts: Sequence[PolicyContext],
    artifacts: Sequence[Artifact],
    keep: Keep,
) -> None:
    records = source.artifacts([run.id])
    if any(each.refusal and each.refusal.code == refusals.ARTIFACT_LIMIT for each in records):
        return
    sizes = {
        each.id: each.size for each in records if not _may_pass_now(each, run, policy_contexts)
    }
    is_own = run.head_repository_id == source.client.id
    most = MAX_ARTIFACTS if is_own else MAX_ARTIFACTS_OF_A_FORK
    for artifact in sorted(artifacts, key=lambda each: each.id):
        if artifact.id in sizes:
            continue
        if len(sizes) >= most or sum(sizes.values()) >= MAX_RUN_BYTES:
            keep(ReadArtifact(run, artifact, 0, refusals.artifact_limit(most, MAX_RUN_BYTES)))
            return
        keep(read := _read(source, run, policy_contexts, artifact))
        sizes[artifact.id] = read.size


def _may_pass_now(
    record: ArtifactRecord, run: WorkflowRun, policy_contexts: Sequence[PolicyContext]
) -> bool:
    """The download, the list of jobs and a comparison can lag too."""
    code = record.refusal.code if record.refusal else None
    has_more_jobs = code == refusals.JOB_UNKNOWN and record.jobs_seen < _jobs_seen(run)
    # Its base may be that of a second pull request from the branch, which was not known then.
    has_more_bases = code == refusals.OTHER_BASE and len(policy_contexts) > 1
    was_unread = code in (refusals.ARTIFACT_MISSING, refusals.GITHUB_BEHIND)
    return has_more_jobs or has_more_bases or was_unread


def _jobs_seen(run: WorkflowRun) -> int:
    return sum(job.runner is not None for job in run.jobs)


def _read(
    source: EvidenceSource,
    run: WorkflowRun,
    policy_contexts: Sequence[PolicyContext],
    artifact: Artifact,
) -> ReadArtifact:
    size = 0
    try:
        require_own_commit(run.event)
        try:
            packed = download(source.client, artifact)
        except NotFoundError:  # gone since it was listed, or not there yet
            raise refusals.artifact_missing() from None
        size = len(packed)
        content = unpack(packed)
        size = max(size, len(content))
        submission, uploaded_at = read_submission(content), artifact.created_at or source.now()
        sender = sender_of_artifact(source.client.id, run, submission.job, uploaded_at)
        return ReadArtifact(run, artifact, size, bind(source, submission, sender, policy_contexts))
    except RefusedError as error:
        return ReadArtifact(run, artifact, size, error)
