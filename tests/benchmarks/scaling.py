"""How cost grows with history, jobs and pushes: `python -m tests.benchmarks.scaling`.

An evaluation is timed in CPU of its own thread, which leaves the simulator out. It is the first of
a new commit whose jobs have all passed: it reads them, decides, records and publishes.
"""

import logging
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import insert
from sqlmodel import select

from tests.benchmarks.burst import PULLS, burst
from tests.benchmarks.large_history import build_history
from tests.benchmarks.served import require_programs, served
from tests.benchmarks.support import judge
from tests.benchmarks.traffic import JOBS, WORKFLOWS, flood, have_passed, passing_pulls, project
from tests.support.service import credentials_for, settings_for
from truegreen_app.background.job import BackgroundRun
from truegreen_app.background.triggers import evaluation
from truegreen_app.cli.demo.environment import own_environment
from truegreen_app.gates.merge.evaluate import evaluate
from truegreen_app.logs import configure_logs
from truegreen_app.service.service import Service
from truegreen_app.store.gates.gates import GateRow
from truegreen_app.store.subjects.runs import RunRow
from truegreen_app.store.subjects.subjects import HeadRow, PullRequestRow
from truegreen_app.web.server import WebServer
from truegreen_simulator.github import GitHub

HISTORIES = (5_000, 50_000)  # ledger entries
JOB_COUNTS = (8, 32, 128, 512, 1_024)
BURSTS = 3
MOST_MEGABYTES = 200
# What "unchanged" and "linear" allow for noise.
MOST_HISTORY_RATIO, MOST_SLOPE_RATIO = 1.2, 1.5


def wide_workflows(jobs):
    """Four of them, because a matrix has at most 256 legs."""
    return {f"part{n}.yml": (f"part{n}", jobs // 4) for n in range(4)}


@contextmanager
def idle_service():
    """It stores webhooks and has no workers, so evaluations run only where they are timed."""
    with own_environment(), tempfile.TemporaryDirectory() as folder, GitHub() as github:
        settings = settings_for(github, Path(folder), role="web")
        with Service(settings) as service, WebServer(service) as web:
            service.use_credentials(credentials_for(github))
            github.app.webhook_url = f"{web.url}/webhook"
            yield service, github


def milliseconds(service, repository, workflows):
    (pull,), webhooks = passing_pulls(repository, 1, workflows)
    telling = [each for each in webhooks if each.event in ("pull_request", "workflow_run")]
    repository.github.webhooks.deliver(telling)
    turn = BackgroundRun(evaluation(repository.id, pull.head), partial=False, failures=0)
    started = time.thread_time()
    evaluate(service.context, turn)
    spent = time.thread_time() - started
    assert have_passed([pull])
    repository.github.webhooks.drain()
    return 1000 * spent


def add_history(database, repository, entries):
    """The ledger and its evidence, and for each of its pull requests the gate's own rows."""
    build_history(database, entries, repository.id, repository.full_name)
    with database.writing() as session:
        heads = [head.model_dump() for head in session.exec(select(HeadRow))]
        at = heads[0]["seen_at"]
        closed = {"is_open": False, "head_ref": "work", "base_ref": "main", "draft": False}
        closed |= {"updated_at": at, "head_since": at}
        run = {"attempt": 1, "status": "completed", "imported_at": at, "content": b""}
        # Past the numbers that the timed pull requests will get.
        pulls = [head | closed | {"number": head["number"] + 1_000} for head in heads]
        runs = [head | run | {"id": n} for n, head in enumerate(heads * len(WORKFLOWS))]
        for table, rows in ((PullRequestRow, pulls), (GateRow, heads), (RunRow, runs)):
            session.connection().execute(insert(table), rows)


def by_history():
    with idle_service() as small, idle_service() as large:
        cases = []
        for (service, github), entries in zip((small, large), HISTORIES, strict=True):
            repository = github.create_repository("acme/shop", project())
            repository.commit("main", {"a.py": ""})  # the service learns of it from this push
            add_history(service.database, repository, entries)
            cases.append((service, repository, WORKFLOWS))
        turns = [[milliseconds(*case) for case in cases] for _ in range(12)][1:]
    times = [statistics.median(column) for column in zip(*turns, strict=True)]
    print(f"One evaluation of {JOBS} jobs")
    for entries, spent in zip(HISTORIES, times, strict=True):
        print(f"  {entries:>7,} ledger entries: {spent:.0f} ms")
    ratio = times[1] / times[0]
    figure = f"ten times the history takes {ratio:.2f} times as long"
    return judge(figure, f"1, at most {MOST_HISTORY_RATIO}", ratio <= MOST_HISTORY_RATIO)


def by_jobs():
    print("One evaluation, by its jobs")
    times = {}
    with idle_service() as (service, github):
        for jobs in JOB_COUNTS:
            workflows = wide_workflows(jobs)
            repository = github.create_repository(f"acme/jobs-{jobs}", project(workflows))
            times[jobs] = min(milliseconds(service, repository, workflows) for _ in range(3))
            print(f"  {jobs:>7,} jobs: {times[jobs]:.0f} ms", flush=True)
    few, *_, many, most = JOB_COUNTS
    early = (times[many] - times[few]) / (many - few)
    late = (times[most] - times[many]) / (most - many)
    figure = f"a job adds {early:.2f} ms up to {many}, and {late:.2f} ms beyond"
    return judge(
        figure, f"equal, at most {MOST_SLOPE_RATIO} times", late <= MOST_SLOPE_RATIO * early
    )


def memory_and_storage():
    print(f"One `serve` process, in bursts of {PULLS} pull requests")
    with served(("all",)) as service:
        repository = service.repository()
        print(f"  at the start: {service.peak_megabytes()['all']:.0f} MB")
        before = _bytes_by_table(service.database)
        for number in range(1, BURSTS + 1):
            burst(service, repository, PULLS)
            print(f"  after burst {number}: {service.peak_megabytes()['all']:.0f} MB", flush=True)
        _print_growth(before, _bytes_by_table(service.database), BURSTS * PULLS)
        workflows = wide_workflows(JOB_COUNTS[-1])
        wide = service.repository("acme/wide", project(workflows))
        pulls, webhooks = passing_pulls(wide, 1, workflows)
        flood(service.github, webhooks, service.webhook_url)
        service.settle()
        assert have_passed(pulls)
        peak = service.peak_megabytes()["all"]
    figure = f"peak, after one more of {JOB_COUNTS[-1]:,} jobs: {peak:.0f} MB"
    return judge(figure, f"under {MOST_MEGABYTES} MB", peak < MOST_MEGABYTES)


def _bytes_by_table(database):
    query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"
    with database.reading() as session:
        return dict(session.connection().exec_driver_sql(query).all())


def _print_growth(before, after, pushes):
    grown = {table: (size - before[table]) / pushes / 1000 for table, size in after.items()}
    largest = sorted(grown, key=grown.get, reverse=True)[:6]
    shares = ", ".join(f"{table} {grown[table]:.1f}" for table in largest)
    print(f"  stored a push, with indexes: {sum(grown.values()):.1f} KB ({shares})")


def main():
    require_programs("wrk")
    configure_logs(logging.WARNING)
    return 0 if all([by_history(), by_jobs(), memory_and_storage()]) else 1


if __name__ == "__main__":
    raise SystemExit(main())
