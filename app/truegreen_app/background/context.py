"""What every job works with."""

from collections.abc import Callable
from dataclasses import dataclass

from truegreen_app.background.job import Clock
from truegreen_app.background.queue import BackgroundQueue
from truegreen_app.background.recent import RecentFacts
from truegreen_app.background.shared_policies import StoredPolicies
from truegreen_app.github.client import GitHubApp, RepositoryClient
from truegreen_app.metrics import Metrics
from truegreen_app.settings import Settings
from truegreen_app.store.database import Database
from truegreen_app.store.subjects.repositories import RepositoryRow


@dataclass(frozen=True)
class Context:
    settings: Settings
    clock: Clock
    database: Database
    queue: BackgroundQueue
    metrics: Metrics
    github: GitHubApp
    recent_facts: RecentFacts
    apply_inbox: Callable[[int | None], None]  # one repository's deliveries, or all

    def client(self, repository_id: int) -> RepositoryClient | None:
        """None for a repository that the App no longer serves."""
        with self.database.reading() as session:
            row = session.get(RepositoryRow, repository_id)
        if row is None or not row.active:
            return None
        client = self.github.repository(row.installation_id, row.id, row.full_name)
        client.shared = StoredPolicies(self.database, self.queue, client, row.installation_id)
        return client
