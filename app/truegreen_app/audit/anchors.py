"""Collects the heads that the App has published on GitHub."""

from collections.abc import Iterator
from itertools import islice

from truegreen_app.audit.footers import published_head
from truegreen_app.audit.verify import Anchor
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_core.verdict.check_run import CHECK_NAME


def published_anchors(client: RepositoryClient, app_id: int, pulls: int) -> Iterator[Anchor]:
    """From the latest pull requests. GitHub names the commits: the database is in question."""
    seen: set[str] = set()
    for pull in islice(client.landings.recent_pulls("all"), pulls):
        # After a merge queue, the merge's commit is the group's head.
        commits = {pull.head.sha, pull.merge_commit_sha if pull.merged_at else None}
        for sha in sorted(filter(None, commits - seen)):
            seen.add(sha)
            try:
                runs = client.checks.list_on(sha, name=CHECK_NAME, app_id=app_id)
            except NotFoundError:
                continue
            for run in runs:
                if head := published_head(run):
                    yield Anchor(head, f"check run {run.id} of #{pull.number}")
