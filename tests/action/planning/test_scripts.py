"""A clone holds a loss in a script as the App does."""

import pytest

from tests.support.monorepo import Monorepo
from tests.support.repository import POLICY

MAKEFILE = "lint:\n\tsh lint.sh\ntest:\n\tpytest\n"
FILES = {
    POLICY: "checks: {lint: {run: make lint, kind: lint}}\n",
    ".github/workflows/ci.yml": "on: merge_group\njobs: {a: {runs-on: x, steps: [run: make test]}}",
    "Makefile": MAKEFILE,
    "lint.sh": "",
}


def after_editing(root, old, new, policy=""):
    repo = Monorepo.create(root, FILES | {POLICY: FILES[POLICY] + policy})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({"Makefile": MAKEFILE.replace(old, new)})
    repo.ran()
    return repo


@pytest.mark.parametrize(("command", "target"), [("sh lint.sh", "lint"), ("pytest", "test")])
def test_a_gutted_target_of_a_check_or_a_job_holds_the_gate_until_restored(
    tmp_path, command, target
):
    repo = after_editing(tmp_path, command, "true")
    answer = repo.truegreen("gate", "task")
    assert answer.code == 10
    assert f"`make {target}` no longer runs `{command}`. Restore it in `Makefile`" in answer.stdout

    repo.commit({"Makefile": f"# Restored\n{MAKEFILE}"})
    repo.ran()
    assert repo.gate("task") == (0, "green")


def test_a_policy_that_only_reports_holds_nothing(tmp_path):
    repo = after_editing(tmp_path, "pytest", "true", "definition-changes: report")
    assert repo.gate("task") == (0, "green")
