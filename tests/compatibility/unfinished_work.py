"""Writes a database as a killed service leaves it: with jobs queued, running and awaiting a retry.

    python -m tests.compatibility.unfinished_work FILE

For a past release, copy this file into `git archive` of its commit, and run it there with `app`
and `action` on PYTHONPATH. Samples are never rewritten.
"""

import logging
import os
import sqlite3
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from tests.support.replicas import eventually
from tests.support.service import CI, CI_PATH, Gate
from truegreen_app.logs import configure_logs

RESULTS = ["success", "failure"] * 5  # more than one installation may run at once


def open_pull_requests(github):
    """The same ids and commits each time. The webhooks are returned undelivered, in groups."""
    github.webhooks.hold()
    with mock.patch.object(github.clock, "now", lambda: datetime(2025, 1, 1, tzinfo=UTC)):
        repository = github.create_repository("acme/shop", {CI_PATH: CI})
        pulls, webhooks = [], [github.webhooks.take()]
        for number, result in enumerate(RESULTS):
            github.webhooks.hold()
            pulls.append(repository.open_pull_request({"cart.py": f"total = {number}\n"}))
            pulls[-1].run("ci.yml", {"test": result})
            webhooks.append(github.webhooks.take())
    return pulls, webhooks


def write(file, folder):
    with mock.patch("socket.gethostname", lambda: "sample"):
        gate = Gate(folder, "sqlite")
    github, live = gate.github, sqlite3.connect(gate.service.database.file)
    now = github.clock.now()
    _, (_, first, *others) = open_pull_requests(github)

    def count(condition):
        query = f"SELECT count(*) FROM jobs WHERE kind = 'evaluate' AND {condition}"
        return live.execute(query).fetchone()[0]

    # While the service's clock stands still, the failed job is not retried.
    with mock.patch.object(gate.service.queue, "_clock", lambda: now):
        github.faults.inject(502, times=None, path="/actions/runs")
        github.webhooks.deliver(first)
        gate.service.drain()
        github.faults.clear()
        github.faults.inject("timeout", times=None, seconds=60)
        github.webhooks.deliver(others[0])  # so one job is requested again while it runs
        for webhooks in others[1:]:
            github.webhooks.deliver(each for each in webhooks if each.event == "pull_request")
        eventually(lambda: count("running") > 1 and count("queued AND NOT running"))
        assert count("failures AND NOT queued AND NOT running")
        live.execute("VACUUM INTO ?", [file])


if __name__ == "__main__":
    configure_logs(logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        write(sys.argv[1], Path(name))
    os._exit(0)  # without waiting for the stalled jobs
