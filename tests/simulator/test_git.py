"""The repositories are real git, and the API cuts its answers where GitHub does."""

from base64 import b64decode

import pytest

from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.git.objects import EXECUTABLE, SYMLINK, Special
from truegreen_simulator.git.process import git


def test_git_accepts_every_object_and_agrees_with_the_test_merge(repo):
    files = {
        "src/cart.py": "A\nb\nc\nd\ne\n",
        "src.txt": b"\0\xff",
        "src-é/x": Special(EXECUTABLE, "x"),
    }
    pr = repo.open_pull_request(files, fork=True)
    tip = repo.commit("main", {"src/cart.py": "a\nb\nc\nd\nE\n", ".github/workflows/ci.yml": None})
    pr.rebuild_test_merge()
    repo.tag("v1", message="One")
    git(repo.path, "fsck", "--strict")
    assert repo.read("src/cart.py", pr.merge_commit) == b"A\nb\nc\nd\nE\n"
    assert repo.read(".github", pr.merge_commit) is None
    assert git(repo.path, "rev-parse", "pull/1/merge^@").decode().split() == [tip, pr.head]


def test_the_test_merge_and_base_sha_lag_behind_the_base(repo, pr, api):
    before = api.get("/pulls/1").json()
    tip = repo.commit("main", {"other": "1"})
    after = api.get("/pulls/1").json()
    assert after["merge_commit_sha"] == before["merge_commit_sha"]
    assert after["base"]["sha"] != tip


def test_a_conflict_starts_no_run(repo, pr, api):
    repo.commit("main", {"src/tax.py": "rate = 2\n"})
    pr.push({"more": "1"})
    assert api.get("/pulls/1").json()["mergeable_state"] == "dirty"
    with pytest.raises(ScenarioError, match="conflict"):
        pr.start_run("ci.yml")


@pytest.mark.parametrize(("method", "commits"), [("merge", 3), ("squash", 1), ("rebase", 2)])
def test_each_merge_method_lands_the_change(repo, pr, api, method, commits):
    pr.push({"more": "1"})
    before = repo.commit("main", {"other": "1"})
    sha = pr.merge(method)
    compared = api.get(f"/compare/{before}...main").json()
    assert compared["ahead_by"] == commits
    assert [each["filename"] for each in compared["files"]] == ["more", "src/tax.py"]
    assert [each["number"] for each in api.get(f"/commits/{sha}/pulls").json()] == [1]
    assert api.get("/pulls/1").json()["changed_files"] == 2


def test_compare_stops_at_300_files_and_names_both_sides_of_a_rename(repo, api):
    moved = {"src/cart.py": None, "a.py": repo.read("src/cart.py")}
    pr = repo.open_pull_request(moved | {f"gen/{n}": str(n) for n in range(310)})
    files = api.get(f"/compare/main...{pr.head}").json()["files"]
    assert len(files) == 300
    assert (files[0]["status"], files[0]["previous_filename"]) == ("renamed", "src/cart.py")
    assert len(api.get("/pulls/1/files?per_page=500&page=4").json()) == 11


def test_only_a_recursive_tree_is_truncated(github, api):
    github.tree_limit = 2
    cut = api.get("/git/trees/main?recursive=false").json()
    assert (cut["truncated"], len(cut["tree"])) == (True, 2)
    assert not api.get("/git/trees/main").json()["truncated"]


def test_contents_follow_links_and_withhold_large_files(repo, api):
    repo.commit("main", {"link": Special(SYMLINK, "src/cart.py"), "big": "x" * (2**20 + 1)})
    assert b64decode(api.get("/contents/link").json()["content"]) == repo.read("src/cart.py")
    assert api.get("/contents/big").json()["encoding"] == "none"
    assert api.get("/contents/src/cart.py/x").status_code == 404


@pytest.mark.parametrize("fork", [False, True])
def test_a_real_push_moves_the_pull_request(github, repo, tmp_path, fork):
    pr = repo.open_pull_request({"a": "1"}, fork=fork)
    git(tmp_path, "clone", "--branch", pr.branch, pr.source.clone_url, ".")
    (tmp_path / "new").write_text("text")
    git(tmp_path, "add", "new")
    git(tmp_path, "-c", "user.name=author", "-c", "user.email=a@example.com", "commit", "-m", "New")
    git(tmp_path, "push")
    pr.source.receive_pushes()
    assert pr.head == git(tmp_path, "rev-parse", "HEAD").decode().strip()
    assert repo.read("new", pr.merge_commit) == b"text"
    assert github.webhooks.emitted[-1].action == "synchronize"


def test_groups_stack_and_are_rebuilt_when_one_ahead_leaves(repo, pr, api):
    second = repo.open_pull_request({"second": "1"})
    last = repo.enqueue([pr, second])
    first = repo.merge_groups[0]
    assert last.branch == f"gh-readonly-queue/main/pr-2-{first.head}"
    assert len(api.get("/git/matching-refs/heads/gh-readonly-queue/").json()) == 2
    first.destroy()
    repo.merge_groups[0].merge()
    assert (repo.read("second"), repo.read("src/tax.py")) == (b"1", None)
    assert (pr.is_open, second.is_open, repo.merge_groups) == (True, False, [])
