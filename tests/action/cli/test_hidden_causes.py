"""What decides a run from behind a script, or from outside the tree, never makes a pass."""

import json
import venv

import pytest

from tests.support.repository import POLICY, Checkout

LINT = "checks:\n  unit: {{run: {}, kind: lint, env: [AUTH_MODE]}}\n"


def linted(folder, command, files=None):
    policy = {POLICY: LINT.format(json.dumps(command)), ".gitignore": ".venv\n"}
    return Checkout.create(folder, policy | (files or {}))


def site_of(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/*/site-packages"))


def test_a_new_value_of_a_variable_that_is_named_like_a_secret_runs_the_check_again(tmp_path):
    one, two = linted(tmp_path / "one", "true"), linted(tmp_path / "two", "true")
    first, second = (e.truegreen("run", "--json", AUTH_MODE="session").receipt for e in (one, two))
    assert first["environment"]["env"] != second["environment"]["env"]
    assert one.truegreen("gate", "task", AUTH_MODE="session").code == 0
    assert one.truegreen("gate", "task", AUTH_MODE="oauth2").code == 11


@pytest.mark.parametrize(("script", "is_met"), [("git log -1", False), ("git ls-files", True)])
def test_a_script_that_reads_history_counts_only_for_its_commit(tmp_path, script, is_met):
    checkout = linted(tmp_path, "sh lint", {"lint": script})
    assert (checkout.truegreen("run").code, checkout.truegreen("gate", "task").code) == (0, 0)
    checkout.git("commit", "--allow-empty", "-m", "Another message")
    assert (checkout.truegreen("gate", "task").code == 0) is is_met


def test_packages_are_compared_when_only_a_script_names_python(tmp_path):
    checkout = linted(tmp_path, "sh lint.sh", {"lint.sh": ".venv/bin/python -V"})
    site = site_of(tmp_path / ".venv")
    assert (checkout.truegreen("run").code, checkout.truegreen("gate", "task").code) == (0, 0)
    (site / "lib-2.0.dist-info").mkdir()
    assert checkout.truegreen("gate", "task").code == 11


@pytest.mark.parametrize(
    ("command", "installed", "is_refused"),
    [("pytest", "old", True), ("pytest", "new", False), ("python -m pytest", "old", False)],
)
def test_an_old_copy_of_a_project_with_no_src_folder(tmp_path, command, installed, is_refused):
    policy = f"checks:\n  unit: {{run: . .venv/bin/activate; true {command}}}\n"
    files = {"shop/__init__.py": "new", "tests/test_a.py": "", ".gitignore": ".venv\n"}
    checkout = Checkout.create(tmp_path, {POLICY: policy, **files})
    site = site_of(tmp_path / ".venv").relative_to(tmp_path)
    origin = json.dumps({"url": tmp_path.as_uri(), "dir_info": {}})
    checkout.write(
        {f"{site}/shop/__init__.py": installed, f"{site}/shop-1.dist-info/direct_url.json": origin}
    )
    assert (checkout.truegreen("run").code == 2) is is_refused


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("mv test ../away; sleep 1; mv ../away test", "tree_changed"),
        ("rm test; sleep 0.3; echo bad > test", "pass"),
    ],
)
def test_a_file_that_is_moved_away_and_back_changes_the_tree(tmp_path, command, outcome):
    checkout = Checkout.create(tmp_path / "shop", {"test": "bad\n"})
    receipt = checkout.truegreen("run", "--json", "--kind=lint", "--", command).receipt
    assert receipt["outcome"] == outcome
