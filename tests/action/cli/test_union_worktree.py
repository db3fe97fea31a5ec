"""The temporary worktree of `union`: what it has, and that it does not stay."""

from pathlib import Path

import pytest

from tests.support.repository import POLICY, Checkout


def branched(folder, script, files=None, on_trunk=None):
    policy = f"checks:\n  a:\n    kind: build\n    run: |\n      {script}\n"
    checkout = Checkout.create(folder, {POLICY: policy, **(files or {})})
    checkout.git("branch", "topic")
    checkout.commit(on_trunk or {"trunk": ""})
    checkout.git("switch", "topic")
    checkout.commit({"topic": ""})
    return checkout


def test_the_next_command_removes_the_worktree_of_a_killed_union_and_no_other(tmp_path):
    checkout = branched(tmp_path, "pwd; while echo waiting; do sleep 0.1; done")
    with checkout.start("union") as union:
        try:
            folder = next(Path(e.decode().strip()) for e in union.stdout if e.startswith(b"/"))
            checkout.truegreen("log")
            assert folder.exists()
        finally:
            union.kill()
    checkout.truegreen("log")
    assert not folder.parent.exists()
    assert len(checkout.git("worktree", "list").splitlines()) == 1
    assert list(tmp_path.glob(".git/truegreen-worktree-*")) == []


@pytest.mark.parametrize(("on_trunk", "verdict"), [("good", "green"), ("bad", "not_green")])
def test_installed_packages_are_there_and_lead_to_the_merged_code(tmp_path, on_trunk, verdict):
    files = {".gitignore": "node_modules", "packages/core/a": "old"}
    script = "sh node_modules/xo/cli"
    checkout = branched(tmp_path, script, files, {"packages/core/a": on_trunk})
    checkout.write({"node_modules/xo/cli": "grep good node_modules/core/a"})
    (tmp_path / "node_modules/core").symlink_to("../packages/core")
    assert checkout.truegreen("union", "--json").json["verdict"] == verdict


def test_a_missing_tool_is_no_bad_merge(tmp_path):
    answer = branched(tmp_path, "absent-linter").truegreen("union")
    assert answer.code == 10
    assert "it could not run, which says nothing of the merge" in answer.stdout + answer.stderr


def test_a_shallow_clone_is_told_to_deepen(tmp_path):
    origin = branched(tmp_path / "origin", "'true'")
    origin.git("clone", "--depth=1", "--no-single-branch", origin.root.as_uri(), tmp_path / "copy")
    copy = Checkout(tmp_path / "copy")
    assert "git fetch --unshallow" in copy.truegreen("union", "--base", "origin/main").stderr
    assert "git fetch --unshallow" in copy.truegreen("plan", "--base", "origin/main").stdout
    copy.git("fetch", "--unshallow")
    assert copy.truegreen("union", "--base", "origin/main").code == 0
