"""How many calls in a row stand between a webhook and the check, on a GitHub that takes time."""

import time

from tests.benchmarks.push import BusyPullRequest
from tests.benchmarks.support import judge, running_gate
from tests.benchmarks.traffic import WORKFLOWS
from tests.support.service import CI
from truegreen_simulator.faults import CallLog

LATENCY_SECONDS = 0.15
MOST_TO_THE_PASS = 4
MOST_TO_THE_FIRST_CHECK = {1: 7, 30: 14}  # by the number of workflows


def until_the_check(gate, change, latency):
    """The calls from the webhooks of `change` up to the last write, and the seconds they took."""
    github = gate.github
    gate.settle()
    github.webhooks.hold()
    subject = change()
    github.faults.delay(latency)
    first, started = len(github.calls), time.perf_counter()
    github.webhooks.release()
    gate.settle()
    seconds = time.perf_counter() - started
    github.faults.clear()
    calls = CallLog(github.calls[first:])
    assert calls[-1].path.rstrip("/0123456789").endswith("check-runs"), calls
    return subject, calls, seconds


def to_the_pass(gate, latency=LATENCY_SECONDS):
    pull = BusyPullRequest(gate).pull
    runs = [
        pull.start_run(file, [f"{key} ({shard})" for shard in range(legs)])
        for file, (key, legs) in WORKFLOWS.items()
    ]
    for run in runs[:-1]:
        run.finish()
    _, calls, seconds = until_the_check(gate, runs[-1].finish, latency)
    assert gate.check(pull).state == "success"
    return calls, seconds


def to_the_first_check(gate, workflows, latency=LATENCY_SECONDS):
    """Nothing of the repository is cached, and its base has moved since the branch left it."""
    files = {f".github/workflows/{n}.yml": f"name: w{n}\n{CI}" for n in range(workflows)}
    repository = gate.repository(files)
    with gate.github.webhooks.lost():
        repository.commit("topic", {"a.py": ""})
        repository.commit("main", {"b.py": ""})
    pull, calls, seconds = until_the_check(
        gate, lambda: repository.open_pull_request(branch="topic"), latency
    )
    assert gate.check(pull).state == "in_progress"
    return calls, seconds


def _report(title, measured, most):
    calls, seconds = measured
    figure = f"{title}: {calls.round_trips} round trips, {len(calls)} calls, {seconds:.1f} s"
    return judge(figure, f"{most} round trips", calls.round_trips <= most)


def main():
    print(f"With {LATENCY_SECONDS * 1000:.0f} ms a call")
    with running_gate() as gate:
        met = [_report("last webhook to the pass", to_the_pass(gate), MOST_TO_THE_PASS)]
        for count, most in MOST_TO_THE_FIRST_CHECK.items():
            title = f"to the first check, {count} workflow{'s' * (count > 1)}"
            met.append(_report(title, to_the_first_check(gate, count), most))
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
