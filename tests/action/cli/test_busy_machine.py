"""Other processes, a full disk and a read-only `.git` never make a pass."""

import os
import resource
import subprocess

import pytest

from tests.support.repository import POLICY, TRUEGREEN, Checkout, isolated_environment
from tests.support.tools import require_tool

REPORT = "<testsuite><testcase name='a'/></testsuite>"
UNIT = {POLICY: "checks:\n  unit: {run: 'test -z \"${BREAK:-}\"', kind: lint}\n"}


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("git stash -q; grep good code; git stash pop -q", "tree_changed"),
        ("git stash push -q code; grep good code; git stash pop -q", "tree_changed"),
        ("echo good > code; sleep 1; echo bad > code", "tree_changed"),
        ("echo new > kept; sleep 1; echo old > kept", "tree_changed"),
        ("echo bad > code; echo old > kept; sleep 0.2", "pass_dirty"),
        ("rm kept; (sleep 0.2; echo bad) > code; echo old > kept", "pass_dirty"),
    ],
)
def test_an_edit_that_is_undone_during_the_run_changes_the_tree(tmp_path, command, outcome):
    checkout = Checkout.create(tmp_path, {"code": "good\n", "kept": "old\n"})
    checkout.write({"code": "bad\n"})
    receipt = checkout.truegreen("run", "--json", "--kind=lint", "--", command).receipt
    assert (receipt["outcome"], receipt["tree_after"]) == (outcome, receipt["tree_before"])


@pytest.mark.parametrize(("pattern", "waits"), [("out/*.xml", True), ("out/idle.xml", False)])
def test_a_report_counts_only_for_the_run_that_wrote_it(tmp_path, pattern, waits):
    go = tmp_path / "go"
    os.mkfifo(go)
    policy = f"""\
checks:
  idle: {{run: "echo started; cat {go}", report: {pattern}}}
  busy: {{run: "echo started >&2; mkdir -p out; cat sample > out/busy.xml", report: out/busy.xml}}
"""
    checkout = Checkout.create(tmp_path / "shop", {POLICY: policy, "sample": REPORT})
    with checkout.start("run", "idle") as idle:
        assert b"started\n" in iter(idle.stdout.readline, b"")
        with checkout.start("run", "busy") as busy:
            first = busy.stderr.readline()
            go.write_text("")
            assert (first.startswith(b"Waiting"), busy.wait(), idle.wait()) == (waits, 0, 10)


def run_apart(checkout, *words, prefix=(), limit=None, **variables):
    return subprocess.run(
        [*prefix, *TRUEGREEN, *words],
        cwd=checkout.root,
        env=isolated_environment(**variables),
        capture_output=True,
        text=True,
        preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))),
    )


@pytest.mark.parametrize(("broken", "outcome", "status"), [("1", "fail", 10), ("", "pass", 0)])
def test_a_failure_that_cannot_be_recorded_voids_the_pass(tmp_path, broken, outcome, status):
    checkout = Checkout.create(tmp_path, UNIT)
    assert checkout.truegreen("run").code == 0
    # There is room for the decision to admit it, and none for the receipt.
    room = (tmp_path / ".git/truegreen/ledger.jsonl").stat().st_size + 900
    full = run_apart(checkout, "run", "unit", limit=room, BREAK=broken)
    assert (full.returncode, outcome in full.stdout) == (2, True)
    assert "Free some space" in full.stderr
    assert (checkout.truegreen("status").code, checkout.truegreen("gate", "task").code) == (
        status,
        status,
    )
    assert (checkout.truegreen("run").code, checkout.truegreen("status").code) == (0, 0)


def test_a_read_only_git_directory_can_be_read_and_refuses_a_run(tmp_path):
    checkout = Checkout.create(tmp_path, UNIT)
    checkout.truegreen("run")
    prefix = ()
    if os.geteuid() == 0:  # which may write anywhere
        require_tool("setpriv")
        prefix = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")
    subprocess.run(["chmod", "-R", "a-w", tmp_path / ".git"], check=True)
    for command in ("status", "plan", "log"):
        assert run_apart(checkout, command, prefix=prefix).returncode == 0
    refused = run_apart(checkout, "run", "--", "touch", "ran", prefix=prefix)
    assert (refused.returncode, (tmp_path / "ran").exists()) == (2, False)
    assert "Allow writing" in refused.stderr


@pytest.mark.parametrize(
    ("inputs", "cause"), [("[]", "sparse_checkout"), ("[a, b]", "sparse_checkout"), ("a", None)]
)
def test_a_check_whose_files_are_not_all_checked_out_does_not_pass(tmp_path, inputs, cause):
    policy = f"checks:\n  unit: {{run: 'true', kind: lint, inputs: {inputs}}}\n"
    checkout = Checkout.create(tmp_path, {POLICY: policy, "a/test": "", "b/test": ""})
    checkout.git("sparse-checkout", "set", ".github", "a")
    receipt = checkout.truegreen("run", "--json", "unit").receipt
    assert (receipt["outcome"], receipt["cause"]) == ("error" if cause else "pass", cause)
