"""`plan` with 50 checks on 100,000 files: `python -m tests.benchmarks.plan`."""

import json
import tempfile
import time
from pathlib import Path

from tests.benchmarks.runner import FILES, PACKAGES, measure, paths
from tests.support.repository import POLICY, TRUEGREEN, Checkout
from truegreen_action.runner.batch import record, run_requests
from truegreen_action.runner.request import RunOptions, named_requests
from truegreen_action.runner.workspace import open_workspace

CHECKS = {
    f"p{n}": {
        "run": "true",
        "kind": "build",
        "inputs": [f"packages/p{n}/**" if n % 2 else f"packages/p{n}/**/*.py", "pyproject.toml"],
        "depends-on": ["p0"] if n else [],
    }
    for n in range(PACKAGES)
}


def large_checkout(folder):
    policy = json.dumps({"no-impact": ["docs/**", "**/*.md"], "checks": CHECKS})
    checkout = Checkout.create(folder, {POLICY: policy, **dict.fromkeys(paths(), "x")})
    checkout.git("switch", "--create", "topic")
    time.sleep(2)  # git reads again any file that is as new as the index
    checkout.git("update-index", "--refresh", "--force-write-index")
    return checkout


def prove_all(checkout):
    """One real run, copied for the other checks: fifty runs would take a minute here."""
    workspace = open_workspace(checkout.root)
    (receipt,) = run_requests(workspace, named_requests(workspace.policy, ["p0"]), RunOptions())
    digests = workspace.input_digests(workspace.snapshot(), CHECKS)
    for number, (name, digest) in enumerate(digests.items()):
        update = {"id": f"{number:032x}", "check": name, "inputs_digest": digest}
        record(workspace, receipt.model_copy(update=update))


def report(title, checkout):
    wall, cpu, _ = measure([*TRUEGREEN, "plan", "--json"], checkout, 5)
    states = [each["state"] for each in checkout.truegreen("plan", "--json").json["checks"]]
    counts = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
    print(f"plan, {title} ({counts}): {wall:.2f} s, {cpu:.2f} s of CPU (target 1.5 s)")


def main():
    with tempfile.TemporaryDirectory() as folder:
        checkout = large_checkout(Path(folder) / "large")
        wall, cpu, _ = measure(["git", "status"], checkout, 3)
        print(f"{PACKAGES} checks, {FILES:,} files. git status: {wall:.2f} s, {cpu:.2f} s of CPU")
        checkout.commit({"packages/p7/new.py": "1"})
        prove_all(checkout)
        report("one package changed", checkout)
        checkout.write({"packages/p0/new.py": "1"})
        report("an uncommitted edit that all depend on", checkout)


if __name__ == "__main__":
    main()
