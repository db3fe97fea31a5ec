"""Times the history's queries, and `ledger verify` with its peak memory at two sizes.

python -m tests.benchmarks.ledger [EVENTS]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.benchmarks.large_history import build_history
from truegreen_app.store.database import Database
from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.ledger.figures import figures_by_day
from truegreen_app.store.views import history, plans

# The command reports its own peak. What `wait4` gives can be that of the parent before the exec.
VERIFY = """
import re, sys
from truegreen_app.cli.main import main
code = main(["ledger", "verify"])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
sys.exit(code)
"""


def _page(**wanted):
    return lambda session: history.history_page(session, 1, history.HistoryFilter(**wanted))


def _queries():
    today = datetime.now(UTC).date()
    return {
        "newest page": _page(),
        "old page": lambda session: history.history_page(session, 1, before=100),
        "by type": _page(types=("task_merged",)),
        "by pull request": _page(pull_request=20),
        "by commit": _page(commit="abcdef1"),
        "by plan": _page(plan="plan-2"),
        "text, no match": _page(text="nowhere"),
        "type and text": _page(types=("task_merged",), text="nowhere"),
        "bypasses": lambda session: history.recent_bypasses(session, 1),
        "plan names": lambda session: plans.recent_plan_names(session, 1),
        "one plan": lambda session: plans.plan_entries(session, 1, "plan-2"),
        "90 days": lambda session: figures_by_day(session, 1, today - timedelta(days=89), today),
        "chain state": lambda session: chain_state(session, 1),
    }


def time_queries(database):
    for name, query in _queries().items():
        times = []
        for _ in range(9):
            with database.reading() as session:
                began = time.thread_time()
                query(session)
                times.append(time.thread_time() - began)
        print(f"  {name:<16}{statistics.median(times) * 1000:6.1f} ms of CPU")


def time_verify(url, folder):
    variables = os.environ | {"TRUEGREEN_DATABASE_URL": url, "TRUEGREEN_DATA_DIR": folder}
    began, cpu = time.perf_counter(), os.times().children_user
    done = subprocess.run(
        [sys.executable, "-c", VERIFY], env=variables, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    seconds, cpu = time.perf_counter() - began, os.times().children_user - cpu
    peak = int(done.stdout.split()[-1]) / 1024
    print(f"  verify: {seconds:.1f} s ({cpu:.1f} s of CPU), peak memory {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", nargs="?", type=int, default=1_000_000)
    events = parser.parse_args().events
    for size in (events // 10, events):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "truegreen.db")
            with closing(Database(f"sqlite:///{file}")) as database:
                database.migrate()
                began = time.perf_counter()
                build_history(database, size)
                print(f"{size:,} events: built in {time.perf_counter() - began:.1f} s")
                time_queries(database)
            print(f"  database: {file.stat().st_size / 2**20:.0f} MB")
            time_verify(f"sqlite:///{file}", folder)


if __name__ == "__main__":
    main()
