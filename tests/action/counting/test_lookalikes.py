"""Passes that look real in the output, and that only the command or the project gives away."""

import json

import pytest

from tests.support.counting import count, reading, report_files
from tests.support.runner_output import MOCHA, ONE, TWO, cargo, jest

DOTS = "[a]··\nDONE 2 tests in 0.2s\n"
JEST = jest("1 passed, 1 total", "2 passed, 2 total")
JUNIT = '<testsuite><testcase name="TestA"/></testsuite>'
NX = "  Nx read the output from the cache instead of running the command for {} out of 2 tasks.\n"


@pytest.mark.parametrize(
    ("command", "out", "expected"),
    [
        ("gotestsum --format dots", DOTS, "uncounted"),
        ("make test", DOTS, "uncounted"),
        ("gotestsum --format dots -- -count=1 ./...", DOTS, TWO),
        ("GOFLAGS=-count=1 gotestsum --format dots", DOTS, TWO),
        ("gotestsum", "  PASS Package a (cached)\nDONE 2 tests in 0.2s\n", "uncounted"),
        ("gotestsum", "✅  a (cached)\nDONE 2 tests in 0.2s\n", "uncounted"),
        ("gotestsum", "  PASS Package a (3ms)\nDONE 2 tests in 0.2s\n", TWO),
        ("gotestsum", "PASS a.TestA (0.00s)\nPASS a\nDONE 1 tests in 0.2s\n", ONE),
        ("gotestsum", "a:\n ✓ Adds (0.00s)\nDONE 1 tests in 0.2s\n", "uncounted"),
        ("nx run-many -t test", JEST + NX.format(2), "uncounted"),
        ("nx run-many -t test", JEST + NX.format(1), "uncounted"),
        ("turbo run test", JEST + "  Time:    50ms >>> FULL TURBO\n", "uncounted"),
        ("turbo run test", JEST + "  Time:    4.1s\n", TWO),
        ("turbo run build && jest", "  Time:    50ms >>> FULL TURBO\n" + JEST, TWO),
    ],
)
def test_results_that_may_come_from_a_cache(command, out, expected):
    assert reading(count(command, out)) == expected


@pytest.mark.parametrize(
    ("command", "out", "remedy"),
    [
        ("go test -v ./... | go-junit-report > r.xml", "", "-count=1"),
        ("go test -v -count 1 ./... | go-junit-report > r.xml", "", None),
        ("gradle test", "> Task :app:test FROM-CACHE\n", "--no-build-cache"),
        ("gradle test", "> Task :testDebugUnitTest FROM-CACHE\n", "--no-build-cache"),
        ("gradle test", "> Task :compileTestJava FROM-CACHE\n> Task :test\n", None),
        ("turbo run test", "  Time:    50ms >>> FULL TURBO\n", "--force"),
    ],
)
def test_a_report_that_a_cache_may_have_filled(tmp_path, command, out, remedy):
    result = count(command, out, reports=report_files(tmp_path, JUNIT))
    assert reading(result) == ("uncounted" if remedy else ONE)
    assert (remedy or "") in result.note


@pytest.mark.parametrize(
    ("fence", "out", "expected"),
    [
        ("```no_run", cargo() + cargo(1, body="."), "uncounted"),
        ("```rust,no_run", cargo() + cargo(1, body="."), "uncounted"),
        ("```no_run", cargo(1, body=".") + cargo(1, body="."), TWO),
        ("```no_run", cargo(1, body="test adds ... ok"), ONE),
        ("```", cargo() + cargo(1, body="."), ONE),
    ],
)
def test_quiet_cargo_with_doc_tests_that_are_only_compiled(tmp_path, fence, out, expected):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/lib.rs").write_text(f"/// {fence}\n/// a::f();\n/// ```\npub fn f() {{}}\n")
    assert reading(count("cargo test -q", out, directory=tmp_path)) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm test --silent", "zero"),
        ("yarn -s list", "zero"),
        ("./check.sh", "zero"),
        ("bash check.sh", "zero"),
        ("npx mocha --config dry.yml", "zero"),
        ("npm run --silent unit", TWO),
        ("npm run --silent loop", TWO),
    ],
)
def test_mochas_dry_run_behind_a_silent_script(tmp_path, command, expected):
    scripts = {"test": "npm run list", "list": "mocha --dry-run", "unit": "mocha"}
    scripts["loop"] = "mocha || npm run loop"
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    (tmp_path / "check.sh").write_text("#!/bin/sh\nnpx mocha --dry-run\n")
    (tmp_path / "dry.yml").write_text("dry-run: true\n")
    assert reading(count(command, MOCHA, directory=tmp_path)) == expected
