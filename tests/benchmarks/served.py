"""Real `serve` processes on SQLite. The simulator stays in the benchmark's own process."""

import re
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from sqlmodel import select

from tests.benchmarks.traffic import project
from tests.support.replicas import Cluster, eventually
from tests.support.service import database_url
from truegreen_app.cli.demo.environment import own_environment
from truegreen_app.settings import Settings
from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_simulator.github import GitHub

LAYOUTS = {"one process": ("all",), "web and worker apart": ("web", "worker")}


def require_programs(*names):
    if missing := [name for name in names if shutil.which(name) is None]:
        raise SystemExit(f"This benchmark needs {' and '.join(missing)} on PATH.")


@contextmanager
def served(roles):
    takeover = Settings.model_fields["takeover_seconds"].default
    with own_environment(), tempfile.TemporaryDirectory() as name, GitHub() as github:
        folder = Path(name)
        url = database_url(folder, "sqlite")
        with Cluster(github, folder, url, takeover_seconds=takeover) as cluster:
            yield Served(github, cluster, roles)


class Served:
    def __init__(self, github, cluster, roles):
        self.github, self.database, self._cluster = github, cluster.database, cluster
        self.replicas = [cluster.start(role)[0] for role in roles]
        # Not through the cluster's balancer, which is far slower than what it balances.
        self.webhook_url = github.app.webhook_url = f"{self.replicas[0].url}/webhook"
        self.settle()

    def repository(self, name="acme/shop", files=None):
        repository = self.github.create_repository(name, files or project())
        self.settle()
        return repository

    def settle(self):
        """Only watches. Returns when the workers were first seen idle for good."""
        webhooks, delivered = self.github.webhooks, None
        while delivered != len(webhooks.deliveries):
            delivered = len(webhooks.deliveries)
            eventually(self._cluster.is_idle)
            webhooks.drain()
        return time.perf_counter()

    def unstored(self, webhooks):
        with self.database.reading() as session:
            return {each.guid for each in webhooks} - set(session.exec(select(DeliveryRow.guid)))

    def cpu_seconds(self):
        return sum(cpu_seconds(replica.process) for replica in self.replicas)

    def peak_megabytes(self):
        """Resident memory, for each role."""
        return {replica.role: _peak_megabytes(replica.process) for replica in self.replicas}


def cpu_seconds(process):
    times = psutil.Process(process.pid).cpu_times()
    return times.user + times.system


def _peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024
