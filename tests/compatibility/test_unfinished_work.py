"""Work that release 0.1.0 had queued, begun or put off is finished after an upgrade."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.compatibility.unfinished_work import RESULTS, open_pull_requests
from tests.support.replicas import eventually
from tests.support.service import credentials_for, settings_for
from truegreen_app.service.service import Service
from truegreen_app.service.timers import Timers
from truegreen_app.store.background.jobs import find_jobs
from truegreen_simulator.github import GitHub

SAMPLE = Path(__file__).with_name("samples") / "0.1.0-unfinished.db"


def test_every_unfinished_job_publishes_its_verdict(own_service, tmp_path, monkeypatch):
    file = shutil.copy(SAMPLE, tmp_path / "truegreen.db")
    with closing(sqlite3.connect(file)) as stored:
        query = "SELECT subject, queued, running, failures FROM jobs WHERE kind = 'evaluate'"
        jobs = {subject: tuple(state) for subject, *state in stored.execute(query)}
    assert {(1, 0, 0), (0, 1, 0), (1, 1, 0)} <= {*jobs.values()}
    assert any(failures and not (queued or running) for queued, running, failures in jobs.values())
    # A sweep would find these pull requests whatever became of their jobs.
    monkeypatch.setattr(Timers, "sweep_now", lambda _: None)
    monkeypatch.setattr(Timers, "_sweep_if_due", lambda _: None)

    with GitHub() as github:
        pulls, _ = open_pull_requests(github)
        assert {pull.head for pull in pulls} == set(jobs)
        settings = settings_for(github, tmp_path, database_url=f"sqlite:///{file}")
        with Service(settings, clock=github.clock.now) as service:
            with service.database.reading() as session:
                (due_at,) = {row.due_at for row in find_jobs(session)} - {None}
            github.clock.advance(max(0, (due_at - github.clock.now()).total_seconds()))
            service.use_credentials(credentials_for(github))

            eventually(lambda: all(pull.check() for pull in pulls), 60)
            service.drain()

        assert [pull.check().state for pull in pulls] == RESULTS
