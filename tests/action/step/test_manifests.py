"""action.yml, its pins and the workflows that use it."""

import ast
import re
import subprocess
import sys
from importlib.metadata import packages_distributions

import pytest

from tests.support.composite import ROOT, action_definition, pinned_names
from tests.support.repository import Checkout
from tests.support.tools import REQUIRE_ALL, require_tool
from truegreen_action.runner.workspace import read_policy
from truegreen_action.step.inputs import NAMES, variables_of

STEPS = action_definition()["runs"]["steps"]
WORKFLOWS = sorted([*ROOT.glob("manifests/workflows/*.yml"), *ROOT.glob(".github/workflows/*.yml")])


def test_every_input_reaches_the_step_through_a_variable_and_no_script_has_an_expression():
    (entry,) = (step for step in STEPS if "python -m truegreen_action" in step.get("run", ""))
    assert tuple(action_definition()["inputs"]) == NAMES
    for name in NAMES:
        assert entry["env"][variables_of(name)[0]] == f"${{{{ inputs.{name} }}}}"
    assert not any("${{" in step.get("run", "") for step in STEPS)


def test_nested_actions_are_pinned_to_commits():
    nested = [step["uses"] for step in STEPS if "uses" in step]
    assert nested
    assert all(re.fullmatch(r"actions/[\w-]+@[0-9a-f]{40}", each) for each in nested)


def test_the_manual_has_every_input_and_output():
    manual, definition = (ROOT / "docs/action.md").read_text("utf-8"), action_definition()
    names = [*definition["inputs"], *definition["outputs"]]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_pins_have_hashes_and_the_versions_that_the_tests_use():
    text = (ROOT / "requirements/action.txt").read_text()
    pins = [line.split("--hash=sha256:") for line in text.replace("\\\n", "").splitlines()]
    tested = (ROOT / "requirements/dev.txt").read_text().splitlines()
    assert [pin.strip() for pin, *hashes in pins if pin.strip() not in tested or not hashes] == []
    assert "://" not in text


def test_all_that_the_step_can_import_is_pinned():
    """Imports inside functions count, since the runner puts off the slow ones."""
    # Only a user's `connect` loads the stored sign-in. A step speaks with its job's token.
    waiting, seen = ["truegreen_action.__main__"], {"truegreen_action.remote.tokens"}
    while waiting:
        if (module := waiting.pop()) in seen:
            continue
        seen.add(module)
        for path in ROOT.glob(f"a*/{module.replace('.', '/')}.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ImportFrom):
                    waiting += [node.module, *(f"{node.module}.{n.name}" for n in node.names)]
                elif isinstance(node, ast.Import):
                    waiting += [each.name for each in node.names]
    packages = {module.partition(".")[0] for module in seen} - sys.stdlib_module_names
    owners = packages_distributions()
    needed = {re.sub("[._]", "-", owners[p][0]) for p in packages if not p.startswith("truegreen")}
    assert "pydantic" in needed
    assert needed <= pinned_names()


def test_the_projects_policy_gates_on_lint_and_tests():
    assert read_policy(ROOT).gate("merge") == ("lint", "test", "test-slow")


def actionlint(folder, workflows):
    """As a local action, action.yml and the use of its inputs are checked too."""
    program = require_tool("actionlint")
    files = {
        f".github/workflows/{name}": text.replace("YOUR_ORG/truegreen@v0", "./")
        for name, text in workflows.items()
    }
    Checkout.create(folder).write({**files, "action.yml": (ROOT / "action.yml").read_bytes()})
    return subprocess.run([program], cwd=folder, capture_output=True, text=True)


def test_the_workflows_pass_actionlint(tmp_path):
    assert len(WORKFLOWS) >= 4
    linted = actionlint(tmp_path, {path.name: path.read_text() for path in WORKFLOWS})
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_actionlint_sees_an_input_that_the_action_lacks(tmp_path):
    text = (ROOT / "manifests/workflows/python.yml").read_text().replace("report:", "reports:")
    assert 'input "reports" is not defined' in actionlint(tmp_path, {"a.yml": text}).stdout


def test_the_scripts_pass_shellcheck(tmp_path):
    program = require_tool("shellcheck")
    scripts = {f"{step['id']}.sh": step["run"] for step in STEPS if "run" in step}
    Checkout(tmp_path).write(scripts)
    paths = [*(tmp_path / name for name in scripts), *ROOT.glob("action/bootstrap/[!.]*")]
    words = [program, "--shell=sh", "--external-sources", *paths]
    checked = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize(("value", "ending"), [("", pytest.skip), ("1", pytest.fail)])
def test_a_missing_tool_skips_unless_all_are_required(monkeypatch, tmp_path, value, ending):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(REQUIRE_ALL, value)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
        require_tool("actionlint")
    assert raised.type is ending.Exception
    assert "actionlint is not on PATH" in str(raised.value)
