"""How long `hook` keeps an agent waiting: `python -m tests.benchmarks.hook`."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.repository import POLICY, TRUEGREEN, Checkout, isolated_environment

CHECKS = {f"p{n}": {"run": f"uv run pytest packages/p{n} -q"} for n in range(50)}


def milliseconds(checkout, command):
    # An installed package has its bytecode compiled, and a checkout may not.
    cache = str(checkout.root.parent / "bytecode")
    variables = isolated_environment(PYTHONPYCACHEPREFIX=cache, PYTHONDONTWRITEBYTECODE="")
    payload = json.dumps({"tool_input": {"command": command}}).encode()
    started = time.perf_counter()
    subprocess.run(
        [*TRUEGREEN, "hook"],
        input=payload,
        cwd=checkout.root,
        env=variables,
        check=True,
        capture_output=True,
    )
    return (time.perf_counter() - started) * 1000


def main():
    with tempfile.TemporaryDirectory() as folder:
        files = {POLICY: json.dumps({"checks": CHECKS})}
        checkout = Checkout.create(Path(folder) / "project", files)
        milliseconds(checkout, "ls")
        times = [milliseconds(checkout, "cd src && grep -rn token . | head") for _ in range(21)]
        print(
            f"hook, not one of {len(CHECKS)} checks: median {statistics.median(times):.0f} ms, "
            f"slowest {max(times):.0f} ms (target 150 ms)"
        )
        checkout.write({POLICY: files[POLICY] + "\n"})
        print(f"hook, first after an edit of the policy: {milliseconds(checkout, 'ls'):.0f} ms")
        times = [milliseconds(checkout, "pytest packages/p1 -q") for _ in range(5)]
        print(f"hook, a targeted check: median {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
