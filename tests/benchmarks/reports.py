"""How fast reports and console output are counted: `python -m tests.benchmarks.reports [MB]`."""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from truegreen_action.counting.console.reader import ConsoleReader
from truegreen_action.counting.count import count_tests

CASES = 100_000
CHUNK = 1 << 16
OUTPUTS = {
    "log lines": b"2026-01-01 12:00:00 INFO worker 17 handled the request in 12 ms, status ok\n",
    "coloured lines": b"\x1b[32mtests/test_orders.py::test_refund[card] PASSED\x1b[0m   [ 42%]\n",
    "one endless line": b"x",
    "rows of x": b"x" * 99 + b"\n",
    "two-byte lines": b"y\n",
    "go -json output": b'{"Time":"2026-01-01T00:00:00Z","Action":"output","Package":"m/a",'
    b'"Test":"TestA","Output":"a line of the log\\n"}\n',
}


def reports():
    names = [f"test_case_number_{n}" for n in range(CASES)]
    cases = "".join(f'<testcase classname="a.b.C" name="{n}" time="0.001"/>\n' for n in names)
    yield "junit", f"<testsuites><testsuite>{cases}</testsuite></testsuites>"
    cases = "".join(f'<UnitTestResult testName="{n}" outcome="Passed"/>\n' for n in names)
    yield "trx", f"<TestRun><Results>{cases}</Results></TestRun>"
    yield "tap", f"1..{CASES}\n" + "".join(f"ok - {n}\n" for n in names)
    yield (
        "ctrf",
        json.dumps({"results": {"tests": [{"name": n, "status": "passed"} for n in names]}}),
    )


def time_output(label, line, megabytes):
    chunk, console = line * (CHUNK // len(line)), ConsoleReader()
    started = time.process_time()
    for _ in range(megabytes * (1 << 20) // len(chunk)):
        console.feed(chunk, 1)
    console.feed(b"\n2 passed in 0.10s\n", 1)
    assert count_tests("pytest", 0, console, None, {}).tests.passed == 2
    print(f"{megabytes} MB of {label}: {time.process_time() - started:.1f} s of CPU")


def main():
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 1_024
    for label, line in OUTPUTS.items():
        time_output(label, line, megabytes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory: {peak >> (20 if sys.platform == 'darwin' else 10)} MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report")
        for label, text in reports():
            path.write_text(text)
            started = time.process_time()
            assert count_tests("", 0, ConsoleReader(), {label: path}, {}).tests.passed == CASES
            print(f"{CASES} cases of {label}: {time.process_time() - started:.2f} s of CPU")


if __name__ == "__main__":
    main()
