"""What a `run` step did, the Action does."""

import json
import shutil

import pytest

from tests.support.repository import POLICY, Checkout
from truegreen_core.governance.changes.policy import policy_weakenings
from truegreen_core.policy.policy import Policy

WORKFLOW = ".github/workflows/ci.yml"
ONE_TEST = "printf '1..1\\nok 1 - a\\n'"


def build(run, **inputs):
    return {"run": run, "kind": "build", **inputs}


def workflow(top="", job="", later="true"):
    text = f"""\
on: pull_request
{top}
jobs:
  test:
    runs-on: ubuntu-latest
    {job}
    steps:
      - {{id: t, uses: acme/truegreen@v0, with: {{run: pwd}}}}
      - run: {later}
"""
    return {WORKFLOW: text, "web/a": "", "api/a": ""}


def test_a_commands_workflow_commands_are_obeyed(step_in):
    script = "echo ::group::a; echo ::endgroup::; echo '::warning file=a.py::old'"
    result = step_in()(build(script))
    assert [each.name for each in result.commands] == ["group", "endgroup", "warning"]
    assert result.commands[-1].properties == {"file": "a.py"}


def test_what_a_command_leaves_open_does_not_hide_the_failure(step_in):
    result = step_in()(build("echo ::group::a; echo ::stop-commands::later; exit 1"))
    names = [each.name for each in result.commands]
    assert names == ["group", "stop-commands", "endgroup", "error"]


def test_a_commands_outputs_are_passed_on_apart_from_the_steps_own(step_in):
    written = r"outcome=a=b\r\nnotes<<E=F\none\n\ntwo\nE=F\nopen<<X\n"
    script = f"""printf '{written}' >> "$GITHUB_OUTPUT"
    echo '::set-output name=old::1'"""
    result = step_in(workflow())(build(script))
    expected = {"outcome": "a=b", "notes": "one\n\ntwo", "old": "1"}
    assert (json.loads(result.outputs["outputs"]), result.outputs["outcome"]) == (expected, "pass")
    (warning,) = result.messages("warning")
    assert "It is left out." in warning


@pytest.mark.parametrize(
    ("read", "warnings"), [("steps.t.outputs.tag", 1), ("fromJSON(steps.t.outputs.outputs).tag", 0)]
)
def test_a_later_step_that_would_read_nothing_is_told_how(step_in, read, warnings):
    step = step_in(workflow(later=f"echo ${{{{ {read} }}}}"))
    said = step(build('echo tag=1 >> "$GITHUB_OUTPUT"')).messages("warning")
    assert ["fromJSON(steps.ID.outputs.outputs).tag" in each for each in said] == [True] * warnings


@pytest.mark.parametrize(
    ("shell", "script", "passes"),
    [
        ("python", "import sys; print(sys.argv)", True),
        ("python", "raise SystemExit(1)", False),
        ("bash {0}", "false; true", True),
        ("bash -e {0}", "false | true", True),
        ("Bash", "false | true", False),
        ("sh", "false; true", False),
        ("", "false | true", False),
        ("", 'test -f "$0" && test "a\\\\\\\\b" = \'a\\\\b\'', True),
    ],
)
def test_the_shell_is_the_steps(step_in, shell, script, passes):
    assert step_in()(build(script, shell=shell)).passed is passes


@pytest.mark.parametrize("shell", ["zsh", "bash -e", "bash '{0}", "{0}"])
def test_a_shell_that_the_runner_would_refuse_is_refused(step_in, shell):
    assert "as in `bash -l {0}`" in step_in()(build("true", shell=shell)).messages("error")[0]


@pytest.mark.parametrize(
    ("script", "passes"), [(f"yes | {ONE_TEST}", True), (f"({ONE_TEST}; exit 1) | cat", False)]
)
def test_a_pipe_that_closes_early_fails_no_tests_and_one_that_hides_a_failure_does(
    step_in, script, passes
):
    result = step_in()({"run": script})
    assert (result.passed, "`bash -e {0}`" in result.log) == (passes, not passes)


@pytest.mark.parametrize(("script", "passes"), [("test $SET_UP", True), ("false; true", False)])
def test_a_check_gets_the_shells_setup_and_keeps_its_own_strictness(step_in, script, passes):
    step = step_in({POLICY: f"checks: {{a: {{run: '{script}', kind: build}}}}"})
    result = step({"run": script, "shell": "env SET_UP=1 bash {0}"})
    assert (result.receipt.check, result.passed) == ("a", passes)


WEB = "defaults: {run: {working-directory: web}}"


@pytest.mark.parametrize(
    ("top", "job", "inputs", "folder"),
    [
        ("", "", {}, "."),
        (WEB, "", {}, "web"),
        (WEB, "defaults: {run: {shell: sh}}", {}, "web"),
        (WEB, "defaults: {run: {working-directory: '${{ matrix.part }}'}}", {}, "api"),
        (
            "",
            "defaults: {run: {working-directory: '${{ github.workspace }}/${{ env.P }}'}}",
            {},
            "web",
        ),
        (WEB, "", {"working-directory": "."}, "."),
    ],
)
def test_the_default_working_directory_applies(step_in, top, job, inputs, folder):
    step = step_in(workflow(top, job))
    result = step(build("pwd", **inputs), TRUEGREEN_STEP_MATRIX='{"part": "api"}', P="web")
    assert (result.passed, result.receipt.working_directory) == (True, folder)


def test_the_default_shell_applies(step_in):
    assert step_in(workflow("defaults: {run: {shell: python}}"))(build("print(1)")).passed


def test_a_default_that_cannot_be_known_is_asked_for(step_in):
    step = step_in(workflow(job="defaults: {run: {working-directory: '${{ vars.PART }}'}}"))
    assert "as the input `working-directory`" in step(build("pwd")).messages("error")[0]
    assert step(build("pwd", **{"working-directory": "web"})).passed


def test_a_sparse_checkout_keeps_the_policy_the_defaults_and_the_secrets(step_in, tmp_path):
    policy = "checks: {a: {run: pwd; echo $WORD, kind: build, working-directory: web}}"
    files = workflow(WEB, "env: {WORD: '${{ secrets.WORD }}'}")
    step = step_in({**files, POLICY: policy})
    Checkout(tmp_path).git("sparse-checkout", "set", "web")
    receipt = step({"run": "pwd; echo $WORD"}, WORD="open-sesame").receipt
    assert (receipt.check, receipt.outcome) == ("a", "pass")
    assert "open-sesame" not in receipt.model_dump_json()


@pytest.mark.parametrize(
    ("mode", "script", "level"),
    [("report", "true", "warning"), ("report", "false", "error"), ("enforce", "true", "error")],
)
def test_under_report_mode_only_the_commands_exit_code_fails_the_step(step_in, mode, script, level):
    result = step_in({POLICY: f"mode: {mode}"})({"run": script})
    assert [each.name for each in result.commands] == [level]
    assert (result.passed, result.receipt.is_green) == (level == "warning", False)


def test_a_git_that_takes_safe_directory_only_from_a_file_reads_the_checkout(
    step_in, tmp_path_factory
):
    old = tmp_path_factory.mktemp("old") / "git"
    old.write_text(f'#!/bin/sh\nunset GIT_CONFIG_COUNT\nexec {shutil.which("git")} "$@"\n')
    old.chmod(0o755)
    path = f"{old.parent}:/usr/bin:/bin"
    result = step_in()(build("true"), PATH=path, GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert (result.passed, result.receipt.is_bound) == (True, True)


@pytest.mark.parametrize("script", ["true", "echo 2 > lock.json; sleep 0.2; echo 3 > lock.json"])
@pytest.mark.parametrize("policy", ["version: 1", 'rewritten: ["lock.json"]'])
def test_a_rewritten_lock_file_passes_only_where_the_policy_allows_it(
    step_in, tmp_path, policy, script
):
    step = step_in({POLICY: policy, "lock.json": "0"})
    (tmp_path / "lock.json").write_text("1")
    result = step(build(script))
    if "rewritten" in policy:
        assert (result.passed, result.receipt.rewritten.paths) == (True, ("lock.json",))
        assert "with `lock.json` rewritten" in result.summary
        assert not step(build("echo 1 > change.txt")).passed
    else:
        assert not result.passed
        assert '`rewritten: ["lock.json"]`' in result.messages("error")[0]


def test_allowing_a_rewritten_file_needs_approval():
    allowing = Policy(rewritten=("lock.json",))
    (change,) = policy_weakenings(POLICY, Policy(), allowing)
    assert change.loss is not None
    assert all(each.loss is None for each in policy_weakenings(POLICY, allowing, Policy()))
