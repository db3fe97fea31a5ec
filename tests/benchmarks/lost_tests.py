"""What 100,000 test names cost to record and compare: `python -m tests.benchmarks.lost_tests`."""

import random
import resource
import sys
import time
from datetime import UTC, datetime

from tests.benchmarks.support import judge
from tests.support.receipts import receipt
from truegreen_action.counting.evidence import Evidence as Counted
from truegreen_action.runner.masking import Masker
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.governance.lost_tests.compare import BaseRun, Comparer
from truegreen_core.governance.lost_tests.pairing import by_family
from truegreen_core.policy.policy import Policy
from truegreen_core.receipts.bounds import MAX_RECEIPT_BYTES
from truegreen_core.receipts.consistency import read_receipt

TESTS, FILES = 100_000, 2_000
LETTERS = random.Random(1)
WORDS = ["".join(LETTERS.choices("abcdefghijklmnop", k=6)) for _ in range(500)]


def names(keep):
    chosen = random.Random(2)
    for n in range(TESTS):
        name = f"test_{'_'.join(chosen.choices(WORDS, k=4))}[{n % 7}]"
        if keep(n):
            yield f"tests/unit/test_module_{n % FILES}.py", name


def recorded(tests):
    counted = Counted()
    for place in tests:
        counted.tally.record("passed", "", place)
    masked = counted.test_set(None).masked(Masker({"TOKEN": "hunter2hunter2"}).mask)
    return receipt(tests=masked).model_dump_json().encode()


def legs(sent):
    evidence = Evidence(receipt=read_receipt(sent), trust=Trust.CI, received_at=datetime.now(UTC))
    return by_family([evidence])[("unit",)]


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2 ** (20 if sys.platform == "darwin" else 10)


def main():
    """Every file loses a test, so that none can be passed over as unchanged."""
    head = list(names(lambda n: n >= FILES))
    legs(recorded(head[:1]))
    memory = peak_megabytes()
    base = recorded(names(lambda n: True))
    started = time.process_time()
    sent = recorded(head)
    comparer = Comparer(Policy(), ChangedFiles(), lambda e: e.receipt.tests.names.unpacked())
    (found,) = comparer.compare(legs(sent), [BaseRun("b" * 40, legs(base))], [])
    seconds, added = time.process_time() - started, peak_megabytes() - memory
    assert (found.by, found.before - found.after) == ("test", FILES)
    met = [
        judge(f"{seconds:.2f} s of CPU", "1 s", seconds <= 1),
        judge(f"{added:.0f} MB more memory", "50 MB", added <= 50),
        judge(f"a receipt of {len(base) / 1e6:.1f} MB", "4 MB", len(base) <= MAX_RECEIPT_BYTES),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
