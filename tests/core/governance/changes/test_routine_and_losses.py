"""Which edits are routine, and what the others are said to give up."""

import pytest

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.governance.changes.actions import action_weakenings
from truegreen_core.governance.changes.policy import policy_weakenings
from truegreen_core.governance.changes.workflows import workflow_weakenings
from truegreen_core.policy.load import load_policy

WORKFLOW = """\
on:
  pull_request: {paths: [src/a/**]}
  push: {branches: [main], paths-ignore: [docs/**]}
  schedule: [{cron: 0 3 * * 1}]
permissions: {contents: write}
env: {NODE: 20}
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix: {os: [macos-13, macos-14], python: ['3.9', '3.12.1']}
    steps:
      - {uses: actions/checkout@v4}
      - {uses: actions/setup-python@v5, with: {python-version: '${{ matrix.python }}'}}
      - {uses: actions/cache@v4, with: {key: plain}}
      - {uses: actions/cache@v4, id: done, with: {key: read}}
      - {run: make, if: "!steps.done.outputs.cache-hit"}
      - run: pytest --strict
  lint:
    runs-on: ubuntu-22.04
    container: node:20-slim
    if: github.actor != 'bot'
    steps:
      - {uses: actions/setup-python@v5, with: {python-version: '3.11'}}
      - {uses: actions/setup-node@v4, with: {node-version: '${{ env.NODE }}'}}
      - {uses: acme/scan@v1, with: {version: 1, fail-on-error: true}}
      - {run: audit, continue-on-error: true}
  msrv:
    steps: [{uses: acme/rust-toolchain@1.61.0}]
  first:
    steps: [{uses: actions/setup-go@v5, with: {go-version: '1.21'}}]
  last:
    steps: [{uses: actions/setup-go@v5, with: {go-version: '1.23'}}]
"""
PYTEST = "- run: pytest --strict"
BESIDE = f"{PYTEST}\n        "
UPLOAD = "uses: codecov/codecov-action@v5"
JOB = "  test:\n"


def edit(old, new, text=WORKFLOW, find=workflow_weakenings, path="ci.yml"):
    assert text.count(old) == 1
    return find(load_yaml(path, text), load_yaml(path, text.replace(old, new)))


def losses(changes):
    return [change.loss.text for change in changes if change.loss]


# An edit that is routine, and beside it one that is not.
@pytest.mark.parametrize(
    ("old", "routine", "held"),
    [
        ("'3.11'", "'3.13'", "'3.10'"),
        ("'1.23'", "'1.24'", "'${{ vars.GO }}'"),
        ("'1.21'", "'1.21.5'", "'1.22'"),
        ("@1.61.0", "@1.61.1", "@" + "a" * 40),
        ("NODE: 20", "NODE: 22", "NODE: '20.1'"),
        ("'3.12.1'", "'3.12.4'", "'3.13.0'"),
        ("macos-13, macos-14", "macos-13, macos-15", "macos-14, macos-15"),
        ("macos-13, macos-14", "macos-15-intel, macos-14", "macos-13, macos-15-intel"),
        ("ubuntu-22.04", "ubuntu-24.04", "ubuntu-24.04-arm"),
        (
            "    strategy:\n",
            "    strategy:\n      max-parallel: 2\n",
            "    strategy:\n      x: 2\n",
        ),
        ("'3.11'", "'3.11', allow-prereleases: true", "'3.11', architecture: x86"),
        (PYTEST, f"{PYTEST}\n      - {UPLOAD}", f"- {UPLOAD}\n      {PYTEST}"),
        ("ubuntu-22.04", "ubuntu-latest", "self-hosted"),
        ("node:20-slim", "node:22-slim", "mine/node:22-slim"),
        ("{run: audit,", "{id: new, run: audit,", "{timeout-minutes: 1, run: audit,"),
        (JOB, JOB + "    timeout-minutes: 9\n", JOB + "    permissions: {issues: read}\n"),
        ("{contents: write}", "{contents: read}", "write-all"),
        (JOB, JOB + "    permissions: {}\n", JOB + "    concurrency: one\n"),
        (
            "checkout@v4",
            "checkout@v4, with: {persist-credentials: false}",
            "checkout@v4, with: {ref: a}",
        ),
        ("key: plain", "key: other", "key: plain, path: tests"),
        ("[src/a/**]", "[src/**]", "[src/a/b/**]"),
        ("[src/a/**]", "[src/a/**, lib]", "[src/a/**, '!**.py']"),
        ("{paths: [src/a/**]}", "", "{types: [opened]}"),
        ("branches: [main], ", "", "tags: [v1], "),
        (", paths-ignore: [docs/**]", "", ", paths-ignore: ['**']"),
        ("on:\n", "on:\n  merge_group:\n", "on:\n  pull_request_target:\n"),
        ("0 3 * * 1", "5 4 * * 2", "0 3 1 1 *"),
        (", continue-on-error: true", "", ", continue-on-error: '${{ vars.X }}'"),
        ("    if: github.actor != 'bot'\n", "", "    if: github.actor == 'bot'\n"),
        ("NODE: 20", "NODE: 20, FORCE_COLOR: 1", "NODE: 20, CI: ''"),
        (
            PYTEST,
            f"- run: sudo apt-get install -y libpq-dev\n      {PYTEST}",
            f"- run: apt install ./a.deb\n      {PYTEST}",
        ),
    ],
)
def test_a_routine_edit_and_its_held_twin(old, routine, held):
    assert edit(old, routine) == ()
    assert edit(old, held)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("key: read", "key: other"),
        ("id: done, ", ""),
        ("      - {uses: actions/cache@v4, id: done, with: {key: read}}\n", ""),
        ("version: 1,", "version: 2,"),
        ("--strict", "--strict --verbose"),
        (PYTEST, f"{PYTEST}\n      - run: make docs"),
        ("NODE: 20", "NODE: 20, TZ: UTC"),
    ],
)
def test_a_weakening_that_is_no_loss(old, new):
    assert [change.loss for change in edit(old, new)] == [None]


def test_a_later_runner_that_a_condition_tells_apart_is_a_loss():
    text = WORKFLOW.replace(PYTEST, BESIDE + "if: matrix.os == 'macos-14'")
    assert losses(edit("macos-14]", "macos-15]", text)) == ["`test` no longer runs on `macos-14`"]


@pytest.mark.parametrize(
    ("cache", "is_held"),
    [
        ("cache@v4", False),
        ("cache/save@v4", True),
        ("cache@v4, with: {fail-on-cache-miss: 1}", True),
    ],
)
def test_dropping_a_cache(cache, is_held):
    step = f"      - {{uses: actions/{cache}}}\n"
    assert bool(edit(step, "", WORKFLOW.replace("  lint:\n", f"{step}  lint:\n"))) is is_held


@pytest.mark.parametrize("step", ["run: apt install make", UPLOAD])
@pytest.mark.parametrize(("condition", "is_held"), [("if: env.ALL, ", True), ("", False)])
def test_a_new_step_where_every_other_may_be_skipped(step, condition, is_held):
    text = "jobs: {test: {steps: [{" + condition + "run: make}]}}"
    assert bool(edit("]", f", {{{step}}}]", text)) is is_held


def test_an_older_runner_may_move_on_beside_the_latest():
    text = WORKFLOW.replace("macos-13, macos-14", "ubuntu-20.04, ubuntu-latest")
    assert edit("ubuntu-20.04", "ubuntu-22.04", text) == ()
    assert edit("ubuntu-20.04, ", "", text)


@pytest.mark.parametrize(
    ("key", "is_held"),
    [("baseline-version", True), ("scan-version", False), ("go_version", False)],
)
def test_only_the_version_of_a_tool_may_rise(key, is_held):
    text = WORKFLOW.replace("version: 1,", f"{key}: 1,")
    assert bool(edit(f"{key}: 1,", f"{key}: 2,", text)) is is_held


def test_a_later_image_for_the_lowest_version_is_a_loss():
    text = WORKFLOW.replace("  msrv:\n", "  msrv:\n    container: rust:1.61.0-slim\n")
    assert edit("1.61.0-slim", "1.61.1-slim", text) == ()
    assert losses(edit("1.61.0-slim", "1.70.0-slim", text)) == [
        "`msrv` no longer runs on Rust `1.61.0-slim`, its lowest version"
    ]


@pytest.mark.parametrize(
    ("new", "after", "is_held"),
    [
        ("fail_ci_if_error: true, token: a", "", False),
        ("fail_ci_if_error: true, token: a", "\n      - run: make docs", True),
        ("fail_ci_if_error: false", "", True),
    ],
)
def test_an_edit_of_an_upload_after_the_tests(new, after, is_held):
    step = f"{{{UPLOAD}, with: {{fail_ci_if_error: true}}}}"
    text = WORKFLOW.replace(PYTEST, f"{PYTEST}\n      - {step}{after}")
    assert bool(edit("fail_ci_if_error: true", new, text)) is is_held


def test_a_variable_that_a_command_reads_too_is_more_than_a_version():
    assert edit("NODE: 20", "NODE: 22", WORKFLOW.replace("run: audit", "run: audit $NODE"))


@pytest.mark.parametrize(
    ("old", "new", "loss"),
    [
        ("'3.9', ", "", "`test` no longer runs on Python 3.9"),
        (
            "'3.12.1']",
            "'3.12.1'], exclude: [{os: macos-13, python: '3.9'}]",
            "`test` no longer runs on `macos-13` with Python 3.9",
        ),
        ("@1.61.0", "@1.68.0", "`msrv` no longer runs on Rust 1.61.0, its lowest version"),
        ("'1.21'", "'1.22'", "`first` no longer runs on Go 1.21, its lowest version"),
        ("  pull_request: {paths: [src/a/**]}\n", "", "`ci.yml` no longer runs on pull requests"),
        (
            "[docs/**]",
            "[docs/**, '*.py']",
            "`ci.yml` no longer runs on pushes that change only `*.py`",
        ),
        ("  msrv:\n    steps: [{uses: acme/rust-toolchain@1.61.0}]\n", "", "`msrv` no longer runs"),
        ("  msrv:", "  rust:", "`msrv` no longer runs under that key, but as `rust`"),
        (f"      {PYTEST}\n", "", "`test` no longer runs `pytest --strict`"),
        ("pytest --strict", "echo ok", "`test` no longer runs `pytest --strict`"),
        (" --strict", "", "`test` now runs `pytest` without `--strict`"),
        (
            "--strict",
            "--strict tests/a.py",
            "`test` now runs `pytest --strict` with `tests/a.py` added",
        ),
        (
            "--strict",
            "--strict -k 'not slow'",
            '`test` now leaves part of `pytest --strict` out, with `-k "not slow"`',
        ),
        *(
            ("--strict", f"--strict {end}", "`test` now passes even if `pytest --strict` fails")
            for end in ("|| true", "| tee log", "&")
        ),
        (
            "run: pytest",
            "run: exit 0; pytest",
            "`test` can now pass despite a failure, through `exit 0`",
        ),
        (
            "pytest --strict",
            "if false; then pytest --strict; fi",
            "`test` now makes commands depend on `if false`",
        ),
        (
            PYTEST,
            BESIDE + "continue-on-error: true",
            "`test` now passes even if `pytest --strict` fails",
        ),
        (PYTEST, BESIDE + "if: env.ALL", "`test` now runs `pytest --strict` only if `env.ALL`"),
        (
            PYTEST,
            BESIDE + "env: {PYTEST_ADDOPTS: --ignore=a}",
            "`test` now leaves work out, with `--ignore=a` in `PYTEST_ADDOPTS`",
        ),
        (
            PYTEST,
            BESIDE + "shell: cat {0}",
            "`test` now runs `pytest --strict` with `shell: cat {0}`",
        ),
        (JOB, JOB + "    if: false\n", "`test` no longer runs: its condition is `false`"),
        (JOB, JOB + "    needs: lint\n", "`test` is now skipped whenever `lint` is"),
        (
            JOB,
            JOB + "    continue-on-error: true\n",
            "`test` may now fail without failing its workflow",
        ),
        (
            "fail-on-error: true",
            "fail-on-error: false",
            "`lint` no longer runs with `fail-on-error` turned on",
        ),
        ("scan@v1", "scan@quick", "`lint` now uses `acme/scan@quick` in place of `acme/scan@v1`"),
    ],
)
def test_a_loss_in_a_workflow(old, new, loss):
    assert losses(edit(old, new)) == [loss]


def test_a_loss_says_what_kind_it_is_and_where():
    ((change),) = edit("'3.9', ", "")
    assert change.loss.model_dump(exclude={"text"}) == {
        "kind": "leg",
        "path": "ci.yml",
        "job": "test",
        "line": 11,
    }


def test_a_loss_in_a_local_action():
    action = "runs: {using: composite, steps: [{run: make check}]}"
    changes = edit("check", "check || :", action, action_weakenings, "ci/test/action.yml")
    assert losses(changes) == ["The action `./ci/test` now passes even if `make check` fails"]


UNIT = "checks: {unit: {run: pytest, %s}}"


@pytest.mark.parametrize(
    ("strict", "loose", "loss"),
    [
        ("", "mode: report", "The gate no longer blocks any merge"),
        ("", "override: write", "Anyone with write access can now override the gate"),
        (
            "",
            "workflows: {ignore: ci.yml}",
            "The gate no longer requires `ci.yml`, and ignores failures there",
        ),
        ("workflows: {must-run: ci.yml}", "", "`ci.yml` may now be skipped"),
        ("", "no-impact: src/**", "A change to `src/**` no longer reruns any check"),
        (UNIT % "", "", "Check `unit` is no longer required"),
        (
            UNIT % "min-tests: 9",
            UNIT % "min-tests: 2",
            "Check `unit` now passes with 2 tests, down from 9",
        ),
        (
            UNIT % "variants: [a, b]",
            UNIT % "variants: a",
            "Check `unit` is no longer needed on `b`",
        ),
        (
            UNIT % "",
            UNIT % "accept: [ci, local]",
            "Check `unit` can now be proven by `local` receipts",
        ),
    ],
)
def test_loosening_the_policy_is_a_loss_and_tightening_is_none(strict, loose, loss):
    strict, loose = (load_policy("p.yml", text) for text in (strict, loose))
    assert losses(policy_weakenings("p.yml", strict, loose)) == [loss]
    assert losses(policy_weakenings("p.yml", loose, strict)) == []
