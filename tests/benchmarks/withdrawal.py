"""From a re-run to the withdrawal of a pass: `python -m tests.benchmarks.withdrawal`.

The installation is busy: a push to its base's workflows has just queued every open pull request,
and each of their reads takes a while. The re-run is of the one that was queued last.
"""

import threading
import time
from contextlib import contextmanager
from unittest.mock import patch

import structlog

from tests.benchmarks.support import judge, running_gate, seconds_until
from tests.support.service import CI, CI_PATH
from truegreen_app.github.wire import Wire

PULLS, LATENCY_SECONDS, MOST_ROUND_TRIPS = 40, 0.15, 2


def proven_pulls(gate, count):
    """Returns the last of them, and its run."""
    repository = gate.repository()
    with gate.github.webhooks.lost():
        for number in range(count):
            pull = repository.open_pull_request({"a.py": f"x = {number}"})
            run = pull.run("ci.yml", {"test": "success"})
    gate.sweep()
    assert gate.check(pull).state == "success"
    return pull, run


def queue_every_pull(repository):
    repository.commit("main", {CI_PATH: f"{CI}# edited\n"})


@contextmanager
def calls_until_withdrawn(pull, before_others=lambda job: None):
    """Yields the methods of the calls made for this commit, up to its first write."""
    methods, send, withdrawn = [], Wire._send, threading.Event()

    def watch(wire, method, *rest):
        job = structlog.contextvars.get_contextvars().get("job", "")
        if not job.endswith(pull.head):
            before_others(job)
        elif not withdrawn.is_set():
            methods.append(method)
            if method != "GET":
                withdrawn.set()
        return send(wire, method, *rest)

    with patch.object(Wire, "_send", watch):
        yield methods


def is_withdrawn(pull):
    with pull.github.lock:
        return pull.check().state == "in_progress"


def main():
    with running_gate() as gate:
        github = gate.github
        pull, run = proven_pulls(gate, PULLS)
        github.faults.delay(LATENCY_SECONDS)
        with calls_until_withdrawn(pull) as methods:
            queue_every_pull(pull.repository)
            github.calls.clear()
            started = time.perf_counter()
            run.rerun()
            seconds = seconds_until(lambda: is_withdrawn(pull), started)
        meanwhile = len(github.calls)
        github.faults.clear()
        gate.settle()
    print(f"A re-run, with {PULLS} evaluations queued and {LATENCY_SECONDS} s for each call")
    print(f"  withdrawn after {seconds:.2f} s, at call {meanwhile} of {len(github.calls)}")
    is_met = len(methods) <= MOST_ROUND_TRIPS
    return 0 if judge(f"round trips: {len(methods)}", MOST_ROUND_TRIPS, is_met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
