"""`truegreen run` in real repositories."""

import json
import subprocess
import sys

import pytest

from tests.support.repository import POLICY, Checkout, truegreen
from truegreen_core.receipts.consistency import read_receipt

BUILD = ("run", "--json", "--kind", "build")
REPORT = '<testsuite tests="1"><testcase classname="a" name="b"/></testsuite>'
TESTS = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"


@pytest.fixture
def checkout(tmp_path):
    files = {"a.txt": "a", "[id]/b.txt": "b", "sample": REPORT, ".gitignore": "__pycache__\n"}
    return Checkout.create(tmp_path / "project", files)


def with_policy(checkout, checks, **top):
    checkout.commit({POLICY: json.dumps({"version": 1, "checks": checks, **top})})


def accepted(answer):
    """The one receipt, as the App would take it."""
    receipt = read_receipt(json.dumps(answer.receipt).encode())
    assert answer.code == (0 if receipt.is_green else 10)
    return receipt


def test_a_pass_shows_its_set_reference_and_confinement(checkout):
    checkout.write({"test_a.py": TESTS})
    with_policy(checkout, {"unit": {"run": "python -m unittest"}})
    answer = checkout.truegreen("run", "--confinement", "none")
    assert answer.code == 0
    assert "Ran 1 test" in answer.stderr
    assert "  set          1 passed\n" in answer.stdout
    assert f"commit {checkout.head[:12]}, tree {checkout.tree[:12]}\n" in answer.stdout
    assert "  confinement  unconfined, `" in answer.stdout


@pytest.mark.parametrize(
    ("command", "outcome", "cause"),
    [
        (["true"], "pass", None),
        (["false"], "fail", None),
        (["false | cat"], "fail", None),
        (["false; true"], "fail", None),
        (["echo more >> a.txt"], "tree_changed", None),
        (["touch new; exit 1"], "tree_changed", None),
        (["echo x > a.txt; git commit -qam x"], "tree_changed", None),
        (["rm .git/HEAD"], "tree_changed", None),
        (["no-such-program"], "error", "unrunnable"),
        (["./a.txt"], "error", "unrunnable"),
        (["kill -9 $$"], "error", "killed"),
        (["test", "--", "=", "--"], "pass", None),
        (["cat"], "pass", None),
        (["echo 'error: 1 warning was not fatal'"], "pass", None),
        (["echo '=== 1 failed, 2 passed in 0.10s ==='"], "fail", None),
    ],
)
def test_outcomes_of_a_build(checkout, command, outcome, cause):
    receipt = accepted(checkout.truegreen(*BUILD, "--", *command))
    assert (receipt.outcome, receipt.cause, receipt.check) == (outcome, cause, None)


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        ({"run": "true"}, "uncounted"),
        ({"run": "python -m unittest -k nothing"}, "zero_tests"),
        ({"run": "python -m unittest", "min-tests": 2}, "zero_tests"),
        ({"run": "pytest -p no:cacheprovider .github"}, "no_test_files"),
    ],
)
def test_a_test_check_must_show_its_tests(checkout, check, outcome):
    checkout.write({"test_a.py": TESTS})
    with_policy(checkout, {"unit": check})
    answer = checkout.truegreen("run", "--json", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert accepted(answer).outcome == outcome


def test_uncommitted_files_are_named_and_keep_their_digest_once_committed(checkout):
    with_policy(checkout, {"b": {"run": "true", "kind": "build"}}, **{"no-impact": ["*.md"]})
    checkout.write({"a.txt": "edited", "\udcff": "new"})
    dirty = accepted(checkout.truegreen("run", "--json"))
    checkout.commit({"README.md": "no impact"})
    clean = accepted(checkout.truegreen("run", "b", "--json"))
    assert (dirty.outcome, dirty.dirty.paths) == ("pass_dirty", ("a.txt", "\ufffd"))
    assert (clean.outcome, clean.inputs_digest) == ("pass", dirty.inputs_digest)


def test_a_check_that_the_branch_adds_claims_no_file(checkout):
    old = {"old": {"run": "true", "kind": "build", "inputs": ["sample"]}}
    with_policy(checkout, old)
    checkout.git("switch", "-c", "topic")
    with_policy(checkout, {**old, "new": {"run": "true", "kind": "build", "inputs": ["a.txt"]}})
    before = checkout.truegreen("run", "old", "--json").receipt
    checkout.commit({"a.txt": "edited"})
    after = checkout.truegreen("run", "old", "--json").receipt
    assert before["inputs_digest"] != after["inputs_digest"]


def test_every_check_runs_in_the_policy_s_order(checkout):
    runs = {"z": "exit 3", "a": "test -f b.txt", "m": "exit 4"}
    with_policy(
        checkout,
        {n: {"run": run, "kind": "lint", "working-directory": "[id]"} for n, run in runs.items()},
    )
    for names in ([], ["m", "a", "z", "a"]):
        answer = checkout.truegreen("run", *names, "--json")
        ran = [(each["check"], each["returncode"]) for each in answer.json["receipts"]]
        assert (answer.code, ran) == (10, [("z", 3), ("a", 0), ("m", 4)])


def test_missing_requirements_are_all_refused_before_anything_runs(checkout):
    needs = {"files": [".env"], "tools": ["no-such-tool", "git"]}
    second = {"run": "true", "requires": needs, "working-directory": "gone"}
    with_policy(checkout, {"first": {"run": "touch ran"}, "second": second})
    answer = checkout.truegreen("run")
    assert answer.code == 2
    assert [line.split("`")[3] for line in answer.stderr.splitlines()[1:]] == [
        "gone",
        ".env",
        "no-such-tool",
    ]
    assert not (checkout.root / "ran").exists()


def test_a_report_counts_only_for_the_run_that_wrote_it(checkout):
    run = 'test -n "$SKIP" || cat sample > out/report.xml'
    with_policy(checkout, {"unit": {"run": run, "report": "/out/*.xml"}})
    (checkout.root / "out").mkdir()
    outcomes = [
        accepted(checkout.truegreen("run", "unit", "--json", SKIP=skip)).outcome
        for skip in ("", "1", "")
    ]
    assert outcomes == ["pass", "uncounted", "pass"]


def test_a_report_restored_with_its_old_time_does_not_count(checkout):
    script = "cp sample r.xml; touch -t 202001010000 r.xml"
    answer = checkout.truegreen("run", "--json", "--report", "r.xml", "--", script)
    assert accepted(answer).outcome == "uncounted"


@pytest.mark.parametrize("report", ["r.xml", "../r.xml", "../../outside.xml"])
def test_an_ad_hoc_report_starts_at_the_current_folder(checkout, report):
    words = ("run", "--json", "--report", report, "--", "cp", "../sample", report)
    receipt = accepted(truegreen(checkout.root / "[id]", *words))
    assert (receipt.outcome, receipt.working_directory, receipt.tests.passed) == ("pass", "[id]", 1)
    assert checkout.truegreen("status").code == 0


def test_scratch_never_hides_a_tracked_file(checkout):
    with_policy(checkout, {}, scratch=["*.txt"])
    assert checkout.truegreen(*BUILD, "--", "touch", "left.txt").code == 0
    assert accepted(checkout.truegreen(*BUILD, "--", "rm", "a.txt")).changed.paths == ("a.txt",)


def test_the_environment_is_recorded_and_secrets_are_not(checkout):
    check = {
        "run": "echo $API_TOKEN",
        "kind": "build",
        "env": ["API_TOKEN", "UNSET"],
        "toolchain": ["echo v1 >&2", "exit 3"],
    }
    with_policy(checkout, {"b": check})
    first, second = (
        accepted(checkout.truegreen("run", "--json", "b", API_TOKEN=f"made-up-{n}")) for n in (1, 2)
    )
    checkout.truegreen(*BUILD, "--", "echo", "made-up-3", API_TOKEN="made-up-3")
    assert first.output_tail == "***\n"
    assert first.environment.toolchain == {"echo v1 >&2": "v1", "exit 3": "exit 3: "}
    assert first.environment.env["UNSET"] is None
    assert first.environment.env["API_TOKEN"] != second.environment.env["API_TOKEN"]
    assert "made-up" not in (checkout.root / ".git/truegreen/ledger.jsonl").read_text()


def test_work_fields_come_from_flags_before_variables(checkout):
    variables = {"TRUEGREEN_TASK_REF": "T-1", "TRUEGREEN_PLAN_WAVE": "2", "TRUEGREEN_REASON": "no"}
    words = (*BUILD, "--reason", "targeted-failure", "--variant", "linux", "--", "true")
    receipt = accepted(checkout.truegreen(*words, **variables))
    assert (receipt.task_ref, receipt.plan_wave) == ("T-1", 2)
    assert (receipt.reason, receipt.variant) == ("targeted-failure", "linux")


def test_tests_none_records_that_nothing_ran(checkout):
    with_policy(checkout, {}, tests="none")
    assert accepted(checkout.truegreen("run", "--json")).outcome == "no_tests"
    status = checkout.truegreen("status")
    assert status.code == 10
    assert status.stdout.endswith("Verdict: ungated: no tests were executed\n")


def test_a_format_check_scores_only_the_change(checkout):
    checkout.write({"old.py": "x=1\n", "new.py": "x = 1\n"})
    with_policy(
        checkout,
        {
            "lists": {"run": "grep -l x=1 *.py", "kind": "format"},
            "ruff": {"run": "ruff format --check --no-cache", "kind": "format"},
        },
    )
    checkout.git("switch", "-c", "topic")
    for content, outcome, scored in (("x = 2\n", "pass", ()), ("x=1\n", "fail", ("new.py",))):
        checkout.commit({"new.py": content})
        for name in ("lists", "ruff"):
            receipt = accepted(checkout.truegreen("run", name, "--json"))
            assert (receipt.outcome, receipt.findings.paths) == (outcome, scored)
            assert receipt.inherited.paths == ("old.py",)


def test_other_kinds_of_checkout(checkout, tmp_path):
    checkout.commit({"a.txt": "second"})
    checkout.git("worktree", "add", "--detach", tmp_path / "linked")
    checkout.git("clone", "--depth=1", checkout.root.as_uri(), tmp_path / "shallow")
    for folder in ("linked/[id]", "shallow"):
        receipt = accepted(truegreen(tmp_path / folder, *BUILD, "--", "true"))
        assert (receipt.outcome, receipt.commit) == ("pass", checkout.head)
    assert len(checkout.truegreen("log", "--json").json["entries"]) == 1


def test_before_the_first_commit_nothing_is_green(tmp_path):
    receipt = accepted(Checkout.create(tmp_path).truegreen(*BUILD, "--", "true"))
    assert (receipt.outcome, receipt.commit) == ("pass_dirty", None)


def test_without_a_checkout_the_receipt_is_unbound(tmp_path):
    receipt = accepted(truegreen(tmp_path, *BUILD, "--", "true"))
    assert (receipt.outcome, receipt.is_bound, receipt.tree_before) == ("pass", False, None)
    assert "not in a git checkout" in truegreen(tmp_path, "status").stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "name a command"),
        (["rnu"], "invalid choice"),
        (["run", "unti"], "Did you mean `unit`?"),
        (["run", "pytest"], "put `--` before it"),
        (["run", "--"], "a command must follow"),
        (["run", "unit", "--", "true"], "not both"),
        (["run", "--kind", "build"], "set them in the policy"),
        (["run", "--timeout", "soon"], "not a duration"),
        (["run", "--plan-wave", "x"], "not a whole number"),
        (["run", "--base=--all"], "names no commit"),
        (["run", "--report", "!x", "--", "true"], "negated"),
    ],
)
def test_bad_usage_is_explained_in_json_too(checkout, words, said):
    with_policy(checkout, {"unit": {"run": "true"}})
    answer = checkout.truegreen("--json", *words)
    assert answer.code == 2
    assert said in answer.json["error"]["message"]
    assert said in answer.stderr


def test_a_bad_policy_gives_its_line(checkout):
    checkout.write({POLICY: "version: 1\nchekcs: {}\n"})
    answer = checkout.truegreen("run", "--json")
    assert (answer.code, answer.json["error"]["problems"][0]["line"]) == (2, 2)


def test_a_parent_policy_is_read_from_a_local_copy(checkout, tmp_path):
    (tmp_path / "parent.yml").write_text("checks: {b: {run: 'true', kind: build}}")
    checkout.commit({POLICY: "extends: acme/policies\n"})
    assert "TRUEGREEN_PARENT_POLICY" in checkout.truegreen("run").stderr
    assert checkout.truegreen("run", TRUEGREEN_PARENT_POLICY=str(tmp_path / "parent.yml")).code == 0


def test_the_frame_imports_nothing_heavy():
    script = "import sys, truegreen_action.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "truegreen_action.cli.commands.run"} & set(modules)


@pytest.mark.parametrize(("setting", "is_green"), [("bail", True), ("dry-run", False)])
def test_a_dry_run_is_found_in_the_checks_own_folder(checkout, setting, is_green):
    checkout.write(
        {"web/.mocharc.yml": f"{setting}: true", "web/mocha": "echo '  2 passing (3ms)'"}
    )
    with_policy(checkout, {"unit": {"run": "sh mocha", "working-directory": "web"}})
    assert accepted(checkout.truegreen("run", "--json", "unit")).is_green is is_green
