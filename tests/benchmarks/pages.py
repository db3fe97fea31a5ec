"""How long each page takes over a long history: `python -m tests.benchmarks.pages`.

Times are whole HTTP requests on loopback, by a signed-in user. GitHub's answer on access is
remembered for a minute, so most requests make no call to it.
"""

import argparse
import gc
import re
import statistics
import sys
import time
from collections import defaultdict
from contextlib import closing

from sqlalchemy import event

from tests.benchmarks.large_history import build_history
from tests.benchmarks.support import percentile, running_gate
from tests.support.pages import Visitor, gate_path, links_of
from tests.support.submissions import FILES, run_check

TARGET_MS = 200
DATABASES = ("sqlite", "postgresql")
OPEN_PULLS = 12
MATRIX = f"""\
on: {{pull_request: {{paths: [wide.txt]}}}}
jobs:
  wide:
    strategy: {{matrix: {{leg: {list(range(256))}}}}}
    runs-on: ubuntu-latest
    steps: [{{run: pytest}}]
"""


def prepare(gate, browser, events):
    """The path of each page to measure."""
    repo = gate.repository(FILES | {".github/workflows/wide.yml": MATRIX})
    gate.settle()
    started = time.perf_counter()
    build_history(gate.service.database, events, repo.id, repo.full_name, gate.github.clock.now())
    print(f"Filled in {time.perf_counter() - started:.0f} s", flush=True)
    pulls = [repo.open_pull_request({"src/app.py": f"a = {n + 2}\n"}) for n in range(OPEN_PULLS)]
    receipt = run_check(pulls[0])
    wide = repo.open_pull_request({"wide.txt": "x"})
    wide.run("wide.yml", {"wide (0)": "success"})
    gate.settle()
    here, api = f"/repos/{repo.id}", f"/api/v1/repos/{repo.full_name}"
    history = f"{here}/history"
    merges = browser.get(history, params={"kind": "merges", "before": events // 2})
    merge = next(link for link in links_of(merges) if link.startswith(f"{history}/"))
    commit = next(link for link in links_of(merges) if len(link.rpartition("q=")[2]) == 40)
    return {
        "your repositories": "/",
        "overview": here,
        "gate": gate_path(pulls[0]),
        "gate, 256 legs": gate_path(wide),
        "explain why": links_of(browser.get(gate_path(pulls[0])), "Explain why")[0],
        "evidence": f"{here}/evidence/{receipt.id}",
        "an old merge": merge,
        "an old verdict": links_of(browser.get(merge), "Open the verdict")[0],
        "history": history,
        "history, far back": f"{history}?before=100",
        "history, bypasses": f"{history}?kind=bypasses",
        "history, plans and tasks": f"{history}?kind=work",
        "search, pull request": f"{history}?q=%2350",
        "search, commit": commit,
        "search, common words": f"{history}?q=login+retries",
        "search, absent words": f"{history}?q=nowhere+to+be+found",
        "search, absent, one kind": f"{history}?q=nowhere&kind=work",
        "search, one old task": f"{history}?q=T-31",
        "search, words never together": f"{history}?q=receipt+merged+dispatched",
        "search, one letter": f"{history}?q=t",
        "search, words of a kind": f"{history}?q=cart&kind=bypasses",
        "search, receipt": f"{history}?q={31:028x}0001",
        "history of a task": f"{history}?plan=plan-3&task=T-31",
        "history of a check": f"{history}?check=unit",
        "gate, by a short id": f"{here}/commits/{pulls[0].head[:7]}",
        "plans": f"{here}/plans",
        "trends, a year": f"{here}/trends?days=365",
        "finding codes": "/findings",
        "API, history": f"{api}/history",
        "API, figures": f"{api}/figures?days=365",
    }


def milliseconds(browser, path):
    started = time.perf_counter()
    browser.get(path, follow_redirects=True).raise_for_status()
    return (time.perf_counter() - started) * 1000


def print_query_plans(engine, browser, pages):
    """Each distinct step of the plans that reads a table, with the pages that take it."""
    explain = "EXPLAIN QUERY PLAN" if engine.dialect.name == "sqlite" else "EXPLAIN (COSTS OFF)"
    statements, steps = [], defaultdict(set)

    def note(_connection, _cursor, statement, parameters, *_):
        if statement.startswith("SELECT") and " jobs" not in statement:
            statements.append((statement, parameters))

    event.listen(engine, "before_cursor_execute", note)
    with engine.connect() as connection:
        for name, path in pages.items():
            statements.clear()
            browser.get(path)
            for statement, parameters in list(statements):
                for row in connection.exec_driver_sql(f"{explain} {statement}", parameters):
                    if re.search("SCAN|SEARCH| Scan ", row[-1]):
                        steps[row[-1].strip(" ->")].add(name)
    for step, names in sorted(steps.items()):
        print(f"{step}  [{'; '.join(sorted(names)[:3])}]")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--requests", type=int, default=20, help="for each page")
    parser.add_argument("--plans", action="store_true", help="also print the query plans")
    parser.add_argument("--database", choices=DATABASES, help="default: one after the other")
    arguments = parser.parse_args()
    kinds = [arguments.database] if arguments.database else DATABASES
    slow = [name for kind in kinds for name in measure(kind, arguments)]
    return 1 if slow else 0


def measure(database_kind, arguments):
    """Returns the pages that miss the target."""
    print(f"\nOn {database_kind}", flush=True)
    with running_gate(database_kind) as gate, closing(Visitor(gate, "maintainer")) as browser:
        pages = prepare(gate, browser, arguments.events)
        gc.freeze()  # both as `serve` does, or full collections would walk every imported module
        gc.set_threshold(10_000)
        print(f"{arguments.events:,} events; milliseconds\n{'':<30}   first  median     p95")
        slow = []
        for name, path in pages.items():
            first, *later = (milliseconds(browser, path) for _ in range(arguments.requests + 1))
            p95 = percentile(later, 95)
            print(f"{name:<30}{first:>8.0f}{statistics.median(later):>8.0f}{p95:>8.0f}")
            slow += [name] * (p95 >= TARGET_MS)
        if arguments.plans:
            print_query_plans(gate.service.database.engine, browser, pages)
    print(f"At or over {TARGET_MS} ms at p95: {'; '.join(slow) or 'none'}")
    return slow


if __name__ == "__main__":
    sys.exit(main())
