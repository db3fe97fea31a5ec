"""Whether an approval still leads to the pass while the base never holds still, or calls fail."""

import itertools
import time

from tests.benchmarks.round_trips import LATENCY_SECONDS
from tests.benchmarks.support import POLL_SECONDS, judge, running_gate
from tests.support.service import CI, CI_PATH
from truegreen_core.verdict.check_run import CHECK_NAME

PATIENCE_SECONDS = 20
WORKFLOWS = 10


def awaiting_approval(gate):
    """Every run is green, and the change weakens a workflow."""
    files = {f".github/workflows/{n}.yml": f"name: w{n}\n{CI}" for n in range(1, WORKFLOWS)}
    repository = gate.repository(files | {CI_PATH: CI})
    pull = repository.open_pull_request({CI_PATH: CI.replace("pytest", "'true'")})
    for path in (CI_PATH, *files):
        pull.run(path.rpartition("/")[2], {"test": "success"})
    assert gate.check(pull).state == "action_required"
    return pull


def _seconds_to_the_pass(gate, pull, each_second=lambda _second: None):
    github = gate.github
    github.faults.delay(LATENCY_SECONDS)
    started, seconds = time.perf_counter(), itertools.count()
    pull.review()
    while (second := next(seconds)) < PATIENCE_SECONDS:
        each_second(second)
        while (waited := time.perf_counter() - started) < second + 1:
            with github.lock:
                if pull.check(CHECK_NAME).state == "success":
                    return waited
            time.sleep(POLL_SECONDS)
    return None


def _on_a_moving_base(gate):
    pull = awaiting_approval(gate)
    return _seconds_to_the_pass(gate, pull, lambda n: pull.repository.commit("main", {f"{n}": ""}))


def _with_failing_calls(gate):
    pull = awaiting_approval(gate)
    fault = gate.github.faults.inject(502, probability=0.1, seed=1)
    seconds = _seconds_to_the_pass(gate, pull)
    assert fault.hits, "No call failed."
    return seconds


def main():
    print(f"An approval, with {WORKFLOWS} workflows and {LATENCY_SECONDS * 1000:.0f} ms a call")
    met = []
    for title, measure in (
        ("the base moves every second", _on_a_moving_base),
        ("one call in ten gets 502", _with_failing_calls),
    ):
        with running_gate() as gate:
            seconds = measure(gate)
        outcome = f"passes after {seconds:.1f} s" if seconds else f"no pass in {PATIENCE_SECONDS} s"
        met.append(judge(f"{title}: {outcome}", "passes", seconds is not None))
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
