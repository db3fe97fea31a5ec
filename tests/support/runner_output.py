"""Short samples of what test runners print, each with the reading that it must get."""

import json
from typing import NamedTuple


class Sample(NamedTuple):
    command: str
    expected: object
    out: str = ""
    err: str = ""
    code: int = 0


def go_events(*steps, package="m/a"):
    """Each step is `ACTION`, `ACTION TEST` or `output TEXT`."""
    lines = []
    for step in ("start", *steps):
        action, _, rest = step.partition(" ")
        detail = {"Output" if action == "output" else "Test": rest} if rest else {}
        event = {"Time": "2026-01-01T00:00:00Z", "Action": action, "Package": package, **detail}
        lines.append(json.dumps(event, separators=(",", ":")) + "\n")
    return "".join(lines)


def go_test(name, result="PASS"):
    return f"=== RUN   {name}\n--- {result}: {name} (0.00s)\n"


def cargo(passed=0, failed=0, ignored=0, body=""):
    return (
        f"\nrunning {passed + failed + ignored} tests\n{body}\n"
        f"test result: {'FAILED' if failed else 'ok'}. {passed} passed; {failed} failed; "
        f"{ignored} ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
    )


def node(mark, body, passed=0, failed=0, skipped=0, suites=0, cancelled=0):
    totals = {"tests": passed + failed + skipped + cancelled, "suites": suites, "pass": passed}
    totals |= {"fail": failed, "cancelled": cancelled, "skipped": skipped, "todo": 0}
    return body + "".join(f"{mark} {k} {v}\n" for k, v in {**totals, "duration_ms": 9.5}.items())


def jest(suites, tests):
    return f"Test Suites: {suites}\nTests:       {tests}\nSnapshots:   0 total\n"


def vitest(files, tests):
    return f"\n RUN  v4.1.0 /work\n\n Test Files  {files}\n      Tests  {tests}\n"


def unittest(marks, ran, verdict):
    return f"{marks}\n{'-' * 70}\nRan {ran} tests in 0.001s\n\n{verdict}\n"


def pytest_run(summary, body=""):
    return f"=== test session starts ===\n{body}\n=== {summary} in 0.10s ===\n"


def ctest(total, *results):
    lines = (f"{n}/9 Test #{n}: t{n} ......{each}  0.01 sec\n" for n, each in enumerate(results, 1))
    return f"Test project /work\n{''.join(lines)}\n{total}\n"


GO_OK = "PASS\nok  \tm/a\t0.01s\n"
GO_PARENT = (
    "=== RUN   TestA\n=== RUN   TestA/b\n--- PASS: TestA (0.00s)\n    --- {}: TestA/b (0.00s)\n"
)
GO_PASS = ("run TestA", "pass TestA")
NEXTEST = "    Starting 2 tests across 1 binary\n     Summary [   0.01s] {}\n"
MOCHA = "\n  ✔ a\n  ✔ b\n\n  2 passing (3ms)\n"
TAPE = "TAP version 13\n# a\nok 1 equal\nok 2 b # SKIP\n\n1..2\n# tests 2\n# pass  2\n"
NO_RUN = "test src/lib.rs - f (line 1) - compile ... ok\n"
ONE, TWO = (1, 0, 0, 0), (2, 0, 0, 0)
ONE_OF_TWO_FAILS = ("fail", 1, 1, 0, 0)
NO_TEST_EXPLAINS = ("fail", 0, 0, 0, 0)
S = Sample

SAMPLES = {
    "pytest, long run": S("pytest -q", TWO, "..  [100%]\n2 passed, 1 warning in 65.1s (0:01:05)\n"),
    "pytest, reruns": S("pytest", TWO, pytest_run("2 passed, 3 rerun")),
    "pytest, summary restyled": S(
        "pytest", "uncounted", "= test session starts =\nResults (0.1s):\n"
    ),
    "unittest 3.12, none": S("python -m unittest", "zero", "", unittest("", 0, "NO TESTS RAN"), 5),
    "unittest 3.12, all skipped": S(
        "python -m unittest", "zero", "", unittest("ss", 0, "NO TESTS RAN (skipped=2)"), 5
    ),
    "unittest 3.12, skips not in the total": S(
        "python -m unittest", (1, 0, 0, 1), "", unittest(".s", 1, "OK (skipped=1)")
    ),
    "go, plain": S("go test ./...", "uncounted", "ok  \tm/a\t0.01s\n"),
    "go, plain failure": S(
        "go test", ("fail", 0, 1, 0, 0), "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm/a\t0.01s\n", code=1
    ),
    "go, build failure": S("go test | cat", NO_TEST_EXPLAINS, "FAIL\tm/a [build failed]\nFAIL\n"),
    "go, no files": S("go test ./...", "no files", "?   \tm/a\t[no test files]\n"),
    "go, no files under -cover": S("go test -cover", "uncounted", "\tm/a\t\tcoverage: 0.0%\n"),
    "go, no match": S("go test -run X", "zero", "ok  \tm/a\t0.01s [no tests to run]\n"),
    "go, cached": S("go test", "zero", "ok  \tm/a\t(cached)\n"),
    "go, -count=0": S("go test -count 0", "zero", "ok  \tm/a\t0.01s\n"),
    "go -v": S("go test -v", TWO, go_test("TestA") + go_test("TestB") + GO_OK),
    "go -v, after output with no newline": S(
        "go test -v", ONE, "=== RUN   TestA\nhi--- PASS: TestA (0.00s)\n" + GO_OK
    ),
    "go -v, skipped": S("go test -v", "zero", go_test("TestA", "SKIP") + GO_OK),
    "go -v, a subtest": S("go test -v -run TestA/b", ONE, GO_PARENT.format("PASS") + GO_OK),
    "go -v, subtests skipped": S("go test -v", "zero", GO_PARENT.format("SKIP") + GO_OK),
    "go -v, no subtest matches": S(
        "go test -v", "zero", go_test("TestA") + "PASS\nok  \tm/a\t0.01s [no tests to run]\n"
    ),
    "go -v, cached": S("go test -v", "zero", go_test("TestA") + "PASS\nok  \tm/a\t(cached)\n"),
    "go -v, cut short": S("go test -v", "uncounted", go_test("TestA") + "=== RUN   TestB\n"),
    "go -v, a test prints a pass": S(
        "go test -v",
        "zero",
        "=== RUN   TestA\n--- PASS: TestX (0.00s)\n--- SKIP: TestA (0.00s)\n" + GO_OK,
    ),
    "go -json": S("go test -json", ONE, go_events(*GO_PASS, "pass")),
    "go -json, one package cached": S(
        "go test -json ./...",
        "uncounted",
        go_events(*GO_PASS, "output ok  \tm/b\t(cached)\n", "pass", package="m/b")
        + go_events(*GO_PASS, "pass"),
    ),
    "go -json, subtests skipped": S(
        "go test -json",
        "zero",
        go_events("run TestA", "run TestA/b", "skip TestA/b", "pass TestA", "pass"),
    ),
    "go -json, only the parent fails": S(
        "go test -json",
        ONE_OF_TWO_FAILS,
        go_events("run TestA", "run TestA/b", "pass TestA/b", "fail TestA", "fail"),
    ),
    "go -json, TestMain drops the result": S(
        "go test -json", ("fail", 0, 1, 0, 0), go_events("run TestA", "fail TestA", "pass")
    ),
    "go -json, no test events": S("go test -json", "zero", go_events("pass")),
    "go -json, no files": S("go test -json", "no files", go_events("skip")),
    "go -json, cut short": S("go test -json", "uncounted", go_events(*GO_PASS)),
    "go -json, build failure": S(
        "go test -json", NO_TEST_EXPLAINS, '{"ImportPath":"m/a","Action":"build-fail"}\n'
    ),
    "gotestsum": S("gotestsum", (2, 0, 0, 1), "✓  a (3ms)\n\nDONE 3 tests, 1 skipped in 0.2s\n"),
    "gotestsum, failure": S("gotestsum", ONE_OF_TWO_FAILS, "DONE 2 tests, 1 failure in 0.2s\n"),
    "gotestsum, none": S("gotestsum", "zero", "∅  a\n\nDONE 0 tests in 0.2s\n"),
    "gotestsum, cached": S("gotestsum", "uncounted", "✓  a (cached)\n\nDONE 2 tests in 0.2s\n"),
    "gotestsum, subtests skipped": S(
        "gotestsum", "zero", "=== SKIP: a TestA/b (0.00s)\n\nDONE 2 tests, 1 skipped in 0.2s\n"
    ),
    "gotestsum, subtest filter": S("gotestsum -- -run A/x", "uncounted", "DONE 1 tests in 0.2s\n"),
    "gotestsum, verbose": S("gotestsum", ONE, go_test("TestA") + GO_OK + "DONE 1 tests in 0.2s\n"),
    "cargo, binaries add up": S("cargo test", (3, 0, 0, 1), cargo(2) + cargo(1, 0, 1) + cargo()),
    "cargo, failure": S("cargo test", ONE_OF_TWO_FAILS, cargo(1, 1), code=101),
    "cargo, all ignored": S("cargo test", "zero", cargo(ignored=2)),
    "cargo, no_run doc-test": S("cargo test", "zero", cargo() + cargo(1, body=NO_RUN)),
    "cargo, quiet doc-tests": S("cargo test -q --doc", "uncounted", cargo(1, body=".")),
    "cargo, process::exit": S("cargo test", "uncounted", "running 2 tests\n" + cargo(1)),
    "cargo, --no-run": S("cargo +stable test --no-run", "zero"),
    "cargo, build failure": S("cargo test", NO_TEST_EXPLAINS, "", "error: could not compile `a`\n"),
    "cargo, a test prints a result": S(
        "make test", "zero", cargo(ignored=1, body="test result: ok. 5 passed; 0 failed; \n" * 2)
    ),
    "nextest": S(
        "cargo nextest run", TWO, "", NEXTEST.format("2 tests run: 2 passed (1 slow), 0 skipped")
    ),
    "nextest, timeout": S(
        "cargo nextest run",
        ("fail", 1, 0, 1, 0),
        err=NEXTEST.format("2 tests run: 1 passed, 1 timed out, 0 skipped"),
    ),
    "nextest, none": S(
        "cargo nextest run", "zero", "", NEXTEST.format("0 tests run: 0 passed, 2 skipped"), 4
    ),
    "node 20": S("node --test", ONE, node("#", "TAP version 13\nok 1 - loads a.js\n", 1)),
    "node 20, file with no tests": S("node --test", "zero", node("#", "ok 1 - /my app/a.js\n", 1)),
    "node 20, suite named after a file": S(
        "node --test", ONE, node("#", "    ok 1 - adds\nok 1 - sum.js\n", 1, suites=1)
    ),
    "node 20, hook fails": S(
        "node --test", NO_TEST_EXPLAINS, node("#", "not ok 1 - s\n", suites=1)
    ),
    "node 24": S("node --test", ONE, node("ℹ", "▶ a.js\n  ✔ a (1ms)\n✔ a.js (2ms)\n", 1, suites=1)),
    "node 24, no match": S("node --test", "zero", node("ℹ", "✔ x.test.js (5.1ms)\n", 1)),
    "node 24, skipped": S("node --test", "zero", node("ℹ", "", skipped=2)),
    "node 24, no files": S("node --test", "no files", node("ℹ", "")),
    "node 24, empty describe": S("node --test", "zero", node("ℹ", "✔ s (1ms)\n", suites=1)),
    "node 24, cancelled": S("node --test", ("fail", 1, 0, 1, 0), node("ℹ", "", 1, cancelled=1)),
    "jest": S("npx jest", (1, 0, 0, 1), "", jest("1 passed, 1 total", "1 todo, 1 passed, 2 total")),
    "jest, skipped": S(
        "jest -t x", "zero", "", jest("1 skipped, 0 of 1 total", "2 skipped, 2 total")
    ),
    "jest, suite fails to run": S(
        "jest", NO_TEST_EXPLAINS, "", jest("1 failed, 1 total", "0 total")
    ),
    "jest, no files": S("jest", "no files", "", "No tests found, exiting with code 1\n", 1),
    "jest, nothing changed": S("jest -o", "zero", "No tests found related to files changed since"),
    "jest, --listTests": S("jest --listTests", "zero", "/work/a.test.js\n"),
    "jest, process.exit": S("jest -i", "uncounted", "", '  ●  process.exit called with "0"\n'),
    "jest, a test prints a summary": S(
        "npm test",
        "zero",
        jest("1 passed, 1 total", "5 passed, 5 total"),
        jest("1 passed, 1 total", "1 todo, 1 total"),
    ),
    "vitest": S("vitest run", ONE_OF_TWO_FAILS, vitest("1 failed (1)", "1 failed | 1 passed (2)")),
    "vitest, skipped": S("vitest run", "zero", vitest("1 skipped (1)", "2 skipped (2)")),
    "vitest, file fails": S("vitest run", NO_TEST_EXPLAINS, vitest("1 failed (1)", "no tests")),
    "vitest, unhandled error": S(
        "vitest run", ("fail", *TWO), vitest("1 passed (1)", "2 passed (2)") + "  Errors  1 error\n"
    ),
    "vitest, no files": S("vitest run", "no files", "No test files found, exiting with code 0\n"),
    "mocha": S("mocha", TWO, MOCHA),
    "mocha, pending": S("mocha", "zero", "\n  0 passing (1ms)\n  2 pending\n"),
    "mocha, failure with exit 0": S("mocha", ("fail", 2, 1, 0, 0), MOCHA + "  1 failing\n"),
    "mocha, no files": S("mocha", "no files", "", 'Error: No test files found: "test"\n', 1),
    "mocha, process.exit": S("mocha", "uncounted"),
    "mocha, dry run": S("./node_modules/.bin/mocha --dry-run", "zero", MOCHA),
    "mocha, dry run in sh -c": S("sh -ec 'cd a && npx mocha --dry-run'", "zero", MOCHA),
    "mocha, dry run passed on": S("npm test --silent -- --dry-run", "zero", MOCHA),
    "mocha, dry run in a script": S("npm test", "zero", "> a@1 test\n> mocha --dry-run\n" + MOCHA),
    "mocha, another tool's dry run": S("mocha && npm publish --dry-run", TWO, MOCHA),
    "mocha, a test prints a summary": S(
        "npm test", "zero", f"> a@1 test\n> mocha\n{MOCHA}\n  0 passing (1ms)\n  1 pending\n"
    ),
    "ava": S(
        "ava", (2, 0, 0, 2), "  ✔ a\n  ─\n\n  2 tests passed\n  1 known failure\n  1 test todo\n"
    ),
    "ava, failure": S("ava | cat", ("fail", 0, 1, 0, 0), "  ─\n  a\n  ─\n\n  1 test failed\n"),
    "ava, uncaught": S("ava", ("fail", *ONE), "  ─\n\n  1 test passed\n  1 uncaught exception\n"),
    "ava, a test prints a total": S("ava", "uncounted", "  5 tests passed\n"),
    "tape": S("tape t.js", (1, 0, 0, 1), TAPE),
    "tape, cut short": S("tape t.js", "uncounted", "TAP version 13\nok 1 equal\n"),
    "tap, from mocha": S("mocha -R tap", ONE, "ok 1 a\n# tests 1\n# pass 1\n# fail 0\n1..1\n"),
    "tap, runs add up": S("./all", (3, 0, 0, 1), "ok\n1..1\nok 1\nok 1\n1..1\n" + TAPE + "ok\n"),
    "tap, failure with exit 0": S("bats t | cat", ONE_OF_TWO_FAILS, "1..2\nok 1 a\nnot ok 2 b\n"),
    "tap, fewer than planned": S("./all", ("fail", *ONE), "1..2\nok 1\n"),
    "tap, subtests": S("tap", ONE, "TAP version 14\n    ok 1 - a\n    1..1\nok 1 - t.js\n1..1\n"),
    "tap, from node": S("./all", ONE, node("#", "TAP version 13\nok 1 - a\n1..1\n", 1)),
    "tap, a stray ok": S("./all", "uncounted", "ok\nok 1 file copied\n"),
    "tap, inside a test": S("make test", ONE, pytest_run("1 passed", "1..1\nnot ok 1")),
    "npm, no script": S("npm test --if-present", "uncounted"),
    "ctest 4": S("ctest", TWO, ctest("100% tests passed out of 2", "  Passed", "  Passed")),
    "ctest 3, failure": S(
        "ctest", ONE_OF_TWO_FAILS, ctest("50% tests passed, 1 tests failed out of 2"), code=8
    ),
    "ctest, skipped": S(
        "ctest",
        (1, 0, 0, 1),
        ctest("100% tests passed out of 2", "  Passed", "***Skipped") + "\t  2 - t2 (Skipped)\n",
    ),
    "ctest, all skipped": S("ctest", "zero", ctest("100% tests passed out of 1", "***Skipped")),
    "ctest, only its last lines": S(
        "ctest | tail", "zero", "100% tests passed out of 1\n\t  1 - a (Skipped)\n"
    ),
    "ctest, none": S("ctest", "no files", "Test project /w\n", "No tests were found!!!\n"),
    "ctest, -N": S("make test", "zero", "Test project /w\n  Test #1: a\n\nTotal Tests: 1\n"),
    "runners add up": S("make test", (6, 0, 0, 0), pytest_run("2 passed") + cargo(2) + MOCHA),
    "an empty run beside a real one": S("make test", TWO, cargo() + pytest_run("2 passed")),
    "plain go beside a real run": S("make test", TWO, GO_OK + pytest_run("2 passed")),
    "a later run hides no failure": S(
        "pytest a; pytest b", ONE_OF_TWO_FAILS, pytest_run("1 failed") + pytest_run("1 passed")
    ),
    "parallel runs hide no failure": S(
        "pytest a & pytest b & wait",
        ONE_OF_TWO_FAILS,
        pytest_run("1 passed", pytest_run("1 failed")),
    ),
    "a run inside a test": S("pytest -s", ONE, pytest_run("1 passed", pytest_run("3 failed"))),
    "another runner inside a test": S("make test", "zero", pytest_run("1 skipped", cargo(5))),
    "an exit code that is not the runner's": S(
        "pytest && false", (0, 0, 0, 2), pytest_run("2 skipped"), code=1
    ),
}
