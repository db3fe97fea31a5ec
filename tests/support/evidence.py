"""Builds evidence that proves the check `unit`. A test changes one thing about it."""

from itertools import count

from tests.support.facts import HEAD, at
from truegreen_core.facts.evidence import Evidence, Producer
from truegreen_core.policy.policy import Check
from truegreen_core.receipts.receipt import RunReceipt, Setup
from truegreen_core.receipts.test_set import TestSet

UNIT = Check(run="pytest")
DIGEST = "1" * 64
OTHER_DIGEST = "2" * 64
SETUP = Setup(digest="5" * 64, is_constant=True)
_numbers = count(1)


def producer(run=None, job=None, **fields):
    defaults = {
        "workflow": run.path if run else ".github/workflows/ci.yml",
        "event": run.event if run else "pull_request",
        "run_id": run.id if run else 900,
        "attempt": job.attempt if job else 1,
        "job_id": job.id if job else 901,
        "job_name": job.name if job else "test",
    }
    return Producer(**defaults | fields)


def evidence(outcome="pass", receipt=None, **fields):
    """Each is received later than the one before. By default it is pull request 7's, from CI."""
    number = next(_numbers)
    recorded = {
        "id": f"{number:032x}",
        "check": "unit",
        "definition": UNIT.definition,
        "kind": "test",
        "command": "pytest",
        "outcome": outcome,
        "returncode": int(outcome == "fail"),
        "duration_ms": 90_000,
        "started_at": at(0),
        "tests": TestSet(passed=3, failed=int(outcome == "fail")),
        "commit": HEAD,
        "tree_before": "7" * 40,
        "tree_after": "7" * 40,
        "inputs_digest": DIGEST,
        "setup": SETUP,
    }
    defaults = {
        "receipt": RunReceipt(**recorded | (receipt or {})),
        "trust": "ci",
        "received_at": at(number / 1000),
        "inputs_digest": DIGEST,
        "head_sha": "d" * 40,
        "producer": None if fields.get("trust") == "local" else producer(),
        "pulls": (7,),
    }
    return Evidence(**defaults | fields)
