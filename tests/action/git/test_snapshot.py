"""A snapshot is the tree that committing everything would make, and it leaves no trace."""

import os
import shutil

import pytest

from tests.support.repository import Checkout
from truegreen_action.git.repository import Repository
from truegreen_action.git.snapshot import listing_of, take_snapshot

FILES = {"a.txt": "a", "src/b.txt": "b", "docs/c.txt": "c", ".gitignore": "*.log\n"}


@pytest.fixture
def checkout(tmp_path):
    return Checkout.create(tmp_path / "a:b c", FILES)


def snapshot(checkout, *is_scratch):
    return take_snapshot(Repository.open(checkout.root), *is_scratch)


def folder_becomes_link(checkout):
    shutil.rmtree(checkout.root / "src")
    (checkout.root / "src").symlink_to("docs")


def staged_then_reverted(checkout):
    checkout.write({"a.txt": "staged"})
    checkout.git("add", "a.txt")
    checkout.write({"a.txt": "a"})


def intended_for_adding(checkout):
    checkout.write({"new": "n"})
    checkout.git("add", "--intent-to-add", "new")


def in_conflict(checkout):
    checkout.git("switch", "-c", "other")
    checkout.commit({"a.txt": "other"})
    checkout.git("switch", "main")
    checkout.commit({"a.txt": "main"})
    checkout.git("read-tree", "-m", "HEAD~", "HEAD", "other")
    checkout.write({"a.txt": "both"})


def nested_repository(checkout):
    Checkout.create(checkout.root / "vendor", {"v": "v"})


EDITS = {
    "none": lambda checkout: None,
    "ignored": lambda checkout: checkout.write({"x.log": "x"}),
    "edit, add, delete": lambda c: c.write({"a.txt": "A", "n/ew": "n", "src/b.txt": None}),
    "odd names": lambda checkout: checkout.write({"\udcff\udcfe": "x", "-a\nb *": "y"}),
    "file becomes folder": lambda checkout: checkout.write({"a.txt": None, "a.txt/x": "x"}),
    "mode": lambda checkout: (checkout.root / "a.txt").chmod(0o755),
    "dropped from the index": lambda checkout: checkout.git("rm", "--cached", "a.txt"),
    "renamed": lambda checkout: checkout.git("mv", "a.txt", "z.txt"),
    "no index": lambda checkout: (checkout.root / ".git/index").unlink(),
    "split index": lambda c: (c.git("update-index", "--split-index"), c.write({"a.txt": "A"})),
    **{
        edit.__name__: edit
        for edit in (
            folder_becomes_link,
            staged_then_reverted,
            intended_for_adding,
            in_conflict,
            nested_repository,
        )
    },
}


def git_files(checkout):
    return {p: p.read_bytes() for p in (checkout.root / ".git").rglob("*") if p.is_file()}


@pytest.mark.parametrize("edit", EDITS)
def test_it_equals_the_commit_that_git_would_make(checkout, edit):
    EDITS[edit](checkout)
    old_tree, untouched = checkout.tree, git_files(checkout)
    repository = Repository.open(checkout.root)

    taken = take_snapshot(repository)

    assert git_files(checkout) == untouched
    assert listing_of(repository, taken).files == repository.files(checkout.commit())
    assert taken.tree == checkout.tree
    assert taken.is_dirty == (checkout.tree != old_tree)


@pytest.mark.parametrize(
    "marks",
    [["--assume-unchanged"], ["--skip-worktree"], ["--assume-unchanged", "--skip-worktree"]],
)
def test_it_sees_what_a_mark_hides(checkout, marks):
    for mark in marks:
        checkout.git("update-index", mark, "a.txt", "src/b.txt", "docs/c.txt")
    checkout.write({"a.txt": "hidden", "src/b.txt": None})
    assert checkout.git("status", "--porcelain") == ""
    assert set(snapshot(checkout).changes) == {"a.txt", "src/b.txt"}


def test_it_sees_an_edit_that_keeps_size_and_time(checkout):
    before = (checkout.root / "a.txt").stat()
    checkout.write({"a.txt": "A"})
    os.utime(checkout.root / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert set(snapshot(checkout).changes) == {"a.txt"}


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_not_deleted(checkout, index):
    checkout.git("sparse-checkout", "set", "--cone", index, "src")
    taken = snapshot(checkout)
    assert (taken.tree, taken.sparse) == (checkout.tree, True)
    checkout.write({"a.txt": "edited"})
    assert set(snapshot(checkout).changes) == {"a.txt"}
    checkout.write({"docs/c.txt": "edited"})
    assert set(snapshot(checkout).changes) == {"a.txt", "docs/c.txt"}


def test_scratch_hides_only_untracked_files(checkout):
    checkout.git("rm", "--cached", "docs/c.txt")
    checkout.write({"a.txt": "edited", "left.tmp": "x"})
    assert set(snapshot(checkout, lambda path: True).changes) == {"a.txt"}


def test_each_edit_inside_a_submodule_shows(checkout, tmp_path):
    Checkout.create(tmp_path / "library", {"l.txt": "l"})
    checkout.git("submodule", "add", tmp_path / "library", "lib")
    checkout.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "all")
    checkout.commit()
    inner = Checkout(checkout.root / "lib")
    inner.git("update-index", "--assume-unchanged", "l.txt")
    inner.write({"left.tmp": "x"})
    trees = [snapshot(checkout, lambda path: path == "lib/left.tmp").tree]
    assert trees == [checkout.tree]
    for step in ({"left.tmp": None, "l.txt": "one"}, {"l.txt": "two"}):
        inner.write(step)
        trees.append(snapshot(checkout).tree)
    inner.commit({"l.txt": "l", "more": "m"})
    trees.append(snapshot(checkout).tree)
    assert len(set(trees)) == 4
    checkout.git("submodule", "deinit", "--force", "lib")
    assert not snapshot(checkout).is_dirty


def test_a_hook_s_variables_do_not_redirect_it(checkout, tmp_path, monkeypatch):
    Checkout.create(tmp_path / "other", {"o": "o"})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other/.git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "other/.git/index"))
    assert snapshot(checkout).tree == checkout.tree
