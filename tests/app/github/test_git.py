"""What the cache of git objects saves, and what it takes."""

import gc
import sys

import pytest

from truegreen_app.github.cache import Memo
from truegreen_app.github.git import COMPARED_COMMITS


@pytest.mark.parametrize(("commits", "calls"), [(1, 0), (3, 0), (COMPARED_COMMITS + 1, 1)])
def test_a_comparison_gives_its_commits_as_their_own_calls_would(bench, commits, calls):
    repo = bench.repository()
    start = repo.commit("main", {"a.py": ""})
    for number in range(commits):
        head = repo.commit("topic", {"b.py": str(number)}, f"Step {number}\n\n[skip ci]")
    ends = (start, repo.commit("main", {"c.py": ""}), head)
    alone = bench.connect().repository(repo.installation.id, repo.id, repo.full_name).git
    expected, git = list(map(alone.commit, ends)), bench.client(repo).git
    bench.github.calls.clear()

    assert git.compare(repo.tip(), head).merge_base_commit.sha == start
    assert list(map(git.commit, ends)) == expected
    assert len(bench.github.calls.matching("/git/commits/")) == calls


def test_a_tree_is_charged_about_the_memory_that_it_takes(bench, monkeypatch):
    repo = bench.repository({f"src/package/module_{n}.py": f"{n:>300}" for n in range(200)})
    git, charged = bench.client(repo).git, []
    root = git.commit(repo.tip()).tree.sha
    monkeypatch.setattr(Memo, "keep", lambda _memo, _key, _value, size: charged.append(size))

    held, pending = {}, list(git.tree(root, recursive=True).tree)
    while pending:
        if not isinstance(part := pending.pop(), type) and id(part) not in held:
            held[id(part)] = sys.getsizeof(part)
            pending += gc.get_referents(part)

    assert sum(held.values()) == pytest.approx(charged[0], rel=0.15)
