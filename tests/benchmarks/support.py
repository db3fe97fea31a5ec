"""What benchmarks of the running service share: the service itself, and ways to sum up."""

import logging
import math
import re
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.service import DATABASE_KIND, Gate
from truegreen_app.logs import configure_logs

POLL_SECONDS = 0.002
_PLACEHOLDERS = (
    (r"^/repos/[^/]+/[^/]+|^/repositories/\d+", "/repos/{repo}"),
    (r"[0-9a-f]{40}", "{sha}"),
    (r"(?<=/)\d+(?=/|$)", "{id}"),
)


@contextmanager
def running_gate(database_kind=DATABASE_KIND):
    configure_logs(logging.WARNING)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Gate(Path(folder), database_kind)) as gate,
    ):
        yield gate


def seconds_until(condition, since, patience=60):
    """Only watches. `Gate.settle` would wake the workers, and so flatter a latency."""
    while not condition():
        if time.perf_counter() - since > patience:
            raise TimeoutError(f"It did not happen within {patience} s.")
        time.sleep(POLL_SECONDS)
    return time.perf_counter() - since


def percentile(values, percent):
    """By nearest rank, so the answer is always a value that was measured."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def endpoint(call):
    path = call.path
    for pattern, placeholder in _PLACEHOLDERS:
        path = re.sub(pattern, placeholder, path)
    return f"{call.method:<5} {path}"


def print_by_endpoint(calls):
    for name, count in Counter(map(endpoint, calls)).most_common():
        print(f"  {count:>4}  {name}")


def judge(figure, target, is_met):
    """Prints a figure beside its target, and returns whether that is met."""
    print(f"  {figure} (target {target}){'' if is_met else ': MISSED'}", flush=True)
    return is_met
