"""A simulated GitHub with the App's client on it, and a stand-in for the store's memory."""

from contextlib import ExitStack, closing
from datetime import timedelta

import pytest

from truegreen_app.gather.commit import gather_commit
from truegreen_app.gather.stored_state import RunProgress, StoredGroup, StoredPull, StoredState
from truegreen_app.github.actions import Run
from truegreen_app.github.client import GitHubApp
from truegreen_simulator.github import GitHub
from truegreen_simulator.payloads import actions as payloads

GRACE = 300
CI = ".github/workflows/ci.yml"


def workflow(on="pull_request", step="run: make test"):
    return f"on: {on}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - {step}\n"


class Bench(ExitStack):
    def __enter__(self):
        self.github = self.enter_context(GitHub())
        self.observed = []
        self.app = self.connect(observer=self.observed.append)
        return self

    def connect(self, **options):
        app = self.github.app
        connected = GitHubApp(app.id, app.private_key, self.github.api_url, **options)
        return self.enter_context(closing(connected))

    def repository(self, files=None, name="acme/shop", **options):
        return self.github.create_repository(name, {CI: workflow(), **(files or {})}, **options)

    def client(self, repo):
        return self.app.repository(repo.installation.id, repo.id, repo.full_name)

    def watch(self, subject):
        return Watch(self, subject)


@pytest.fixture
def bench():
    with Bench() as opened:
        yield opened


class Watch:
    """One commit across evaluations: remembers its runs and announcements as the store does."""

    def __init__(self, bench, subject):
        self.github = bench.github
        self.client = bench.client(subject.repository)
        self.facts = None
        self.announcements = {}
        now = self.github.clock.now()
        if hasattr(subject, "number"):
            about = {"pulls": (StoredPull(number=subject.number, seen_at=now),)}
        else:
            group = StoredGroup(head_ref=subject.branch, base_ref=subject.base, seen_at=now)
            about = {"merge_group": group}
        self.known = StoredState(head_sha=subject.head, **about)

    def hear(self, run, *, job_event=False, job_failed=False):
        self.announcements[run.id] = RunProgress(
            run_id=run.id,
            attempt=run.attempt.number,
            announced_at=self.github.clock.now(),
            run=None if job_event else Run(**payloads.run(run, run.attempt)).as_fact(),
            job_failed=job_failed,
        )

    def gather(self, *, later=0, only_run_events=False, **known):
        memory = {
            "runs": self.facts.runs if self.facts else (),
            "announcements": tuple(self.announcements.values()),
            "previous": self.facts if only_run_events else None,
        }
        now = self.github.clock.now() + timedelta(seconds=later)
        self.github.calls.clear()
        gathered = gather_commit(
            self.client, self.known.model_copy(update=memory | known), now, GRACE
        )
        self.facts = gathered.facts
        return gathered

    def subject(self, **options):
        return self.gather(**options).facts.subjects[0]

    def run(self, **options):
        (run,) = self.gather(**options).facts.runs
        return run
