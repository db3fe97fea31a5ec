"""The artifacts of a workflow run."""

from datetime import datetime
from itertools import islice

from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession

MAX_LISTED = 3_000


class Artifact(Reply):
    """Nothing here names the job or the attempt that uploaded it."""

    id: int
    name: str
    size_in_bytes: int = 0
    expired: bool = False
    digest: str | None = None  # "sha256:…" of the download; None from older upload actions
    created_at: datetime | None = None


class Artifacts:
    def __init__(self, session: ApiSession, root: str) -> None:
        self._session = session
        self._root = f"{root}/actions"

    def of_run(self, run_id: int) -> list[Artifact]:
        path = f"{self._root}/runs/{run_id}/artifacts"
        return list(islice(self._session.pages(path, Artifact, "artifacts"), MAX_LISTED))

    def download(self, artifact_id: int, most_bytes: int) -> bytes:
        return self._session.download(f"{self._root}/artifacts/{artifact_id}/zip", most_bytes)
