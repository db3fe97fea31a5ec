"""Imports the receipts that a run left as artifacts, each artifact once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from truegreen_app.background.context import Context
from truegreen_app.evidence import refusals
from truegreen_app.evidence.binding import bind
from truegreen_app.evidence.policy_context import PolicyContext, grounds_of
from truegreen_app.evidence.recording import append, enqueue_affected, record_submission
from truegreen_app.evidence.senders import jobs_of, require_own_commit, sender_of_artifact
from truegreen_app.evidence.submissions import read_submission
from truegreen_app.evidence.unpacking import download, unpack
from truegreen_app.evidence.usage import could_use_action
from truegreen_app.github.artifacts import Artifact
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.refusals import RefusedError
from truegreen_app.store.evidence.artifacts import ArtifactRow, imported_artifacts, save_artifact
from truegreen_core.exchange.submission import ARTIFACT_PREFIX
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.evidence import RefusedReceipt
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.history.evidence_events import ArtifactRefused
from truegreen_core.receipts.bounds import MAX_NAME, fit

# For one run with all its attempts. Each artifact costs a call, and a fork chooses how many.
MAX_ARTIFACTS = 1_000
MAX_ARTIFACTS_OF_A_FORK = 300
MAX_RUN_BYTES = 64 * 2**20
# The list can lag behind the run's end, and no event says when it has caught up.
LIST_AGAIN_AFTER = (timedelta(seconds=10), timedelta(minutes=2))


def import_artifacts(
    context: Context, client: RepositoryClient, run: WorkflowRun, facts: CommitFacts | None
) -> bool:
    """Says whether the run could have any. `facts` are those of its commit, if it has a subject."""
    if run.deleted:
        return False
    try:
        grounds = grounds_of(context, client, run, facts)
        if not any(could_use_action(run.path, ground) for ground in grounds):
            return False
        listed = client.artifacts.of_run(run.id)
        ours = [artifact for artifact in listed if artifact.name.startswith(ARTIFACT_PREFIX)]
        if ours and not run.jobs:
            run = run.model_copy(update={"jobs": jobs_of(client, run.id)})
    except NotFoundError:
        if _is_gone(client, run):
            return False
        raise  # GitHub also answers 404 in passing, and an unread receipt may be red
    _Import(context, client, run, grounds, facts.head_sha if facts else None).take_all(ours)
    return True


def _is_gone(client: RepositoryClient, run: WorkflowRun) -> bool:
    try:
        client.actions.run(run.id)
        client.git.commit(run.head_sha)
    except NotFoundError:
        return True
    return False


def next_listing(ends: Iterable[datetime], now: datetime) -> datetime | None:
    """When to list again the artifacts of runs that ended at these times."""
    times = (end + delay for end in ends for delay in LIST_AGAIN_AFTER)
    return min((time for time in times if time > now), default=None)


@dataclass(frozen=True)
class _Import:
    context: Context
    client: RepositoryClient
    run: WorkflowRun
    grounds: Sequence[PolicyContext]
    judged: str | None

    def take_all(self, artifacts: Sequence[Artifact]) -> None:
        with self.context.database.reading() as session:
            rows = imported_artifacts(session, self.client.id, self.run.id)
        if any(row.code == refusals.ARTIFACT_LIMIT for row in rows):
            return
        sizes = {row.id: row.size for row in rows if not self._deserves_another_look(row)}
        is_own = self.run.head_repository_id == self.client.id
        most = MAX_ARTIFACTS if is_own else MAX_ARTIFACTS_OF_A_FORK
        for artifact in sorted(artifacts, key=lambda each: each.id):
            if artifact.id in sizes:
                continue
            if len(sizes) >= most or sum(sizes.values()) >= MAX_RUN_BYTES:
                self._refuse(artifact, 0, refusals.artifact_limit(most, MAX_RUN_BYTES))
                return
            sizes[artifact.id] = self._take(artifact)

    def _deserves_another_look(self, row: ArtifactRow) -> bool:
        """The download, the list of jobs and a comparison can lag too."""
        has_more_jobs = row.code == refusals.JOB_UNKNOWN and row.jobs_seen < self._jobs_seen
        # Its base may be that of a second pull request from the branch, which was not known then.
        has_more_bases = row.code == refusals.OTHER_BASE and len(self.grounds) > 1
        was_unread = row.code in (refusals.ARTIFACT_MISSING, refusals.GITHUB_BEHIND)
        return has_more_jobs or has_more_bases or was_unread

    @property
    def _jobs_seen(self) -> int:
        return sum(job.runner is not None for job in self.run.jobs)

    def _take(self, artifact: Artifact) -> int:
        """Returns how many bytes it took to read."""
        size = 0
        try:
            require_own_commit(self.run.event)
            try:
                packed = download(self.client, artifact)
            except NotFoundError:  # gone since it was listed, or not there yet
                raise refusals.artifact_missing() from None
            size = len(packed)
            content = unpack(packed)
            size = max(size, len(content))
            self._accept(artifact, size, content)
        except RefusedError as error:
            self._refuse(artifact, size, error)
        return size

    def _accept(self, artifact: Artifact, size: int, content: bytes) -> None:
        context, client = self.context, self.client
        submission = read_submission(content)
        uploaded_at = artifact.created_at or context.clock()
        sender = sender_of_artifact(client.id, self.run, submission.job, uploaded_at)
        bound = bind(context, client, submission, sender, self.grounds)
        with context.queue.work() as work:
            save_artifact(work.session, self._row(artifact, size))
            news = record_submission(work, client.id, bound, via="artifact")
            enqueue_affected(work, client.id, news, skip_head=self.judged)

    def _refuse(self, artifact: Artifact, size: int, error: RefusedError) -> None:
        run = self.run
        is_earlier = artifact.created_at is not None and artifact.created_at < run.started_at
        refused = RefusedReceipt(
            run_id=run.id,
            attempt=max(1, run.attempt - is_earlier),
            artifact=fit(artifact.name, MAX_NAME),
            **error.refusal.model_dump(),
        )
        row = self._row(artifact, size)
        row.code, row.refusal = refused.code, refused.model_dump_json()
        with self.context.queue.work() as work:
            if save_artifact(work.session, row):
                event = ArtifactRefused(head_sha=run.head_sha, refusal=refused)
                append(work, self.client.id, run.head_sha, event)

    def _row(self, artifact: Artifact, size: int) -> ArtifactRow:
        return ArtifactRow(
            repository_id=self.client.id,
            run_id=self.run.id,
            id=artifact.id,
            size=size,
            jobs_seen=self._jobs_seen,
        )
