"""Where a commit stands to the default branch, as that branch moves."""

from truegreen_app.gates.stages.lineage import read_lineage
from truegreen_app.gather.definitions import DefinitionReader


def merge_base(bench, repo, sha):
    client = bench.client(repo)
    return read_lineage(client, DefinitionReader(client), "main", sha).merge_base.commit


def test_a_move_of_the_branch_costs_one_comparison_for_all_its_commits(bench):
    repo = bench.repository()
    shipped = [repo.commit("main", {f"{n}.py": ""}) for n in range(4)]
    assert [merge_base(bench, repo, sha) for sha in shipped] == shipped
    repo.commit("main", {"later.py": ""})
    bench.github.calls.clear()

    assert [merge_base(bench, repo, sha) for sha in shipped] == shipped
    assert len(bench.github.calls.matching("/compare/")) == 1


def test_a_forced_push_takes_off_the_branch_only_what_it_removed(bench):
    repo = bench.repository()
    kept, removed, _ = (repo.commit("main", {f"{n}.py": ""}) for n in range(3))
    assert [merge_base(bench, repo, sha) for sha in (kept, removed)] == [kept, removed]
    repo.push("main", kept)
    repo.commit("main", {"other.py": ""})

    assert [merge_base(bench, repo, sha) for sha in (kept, removed)] == [kept, kept]


def test_a_commit_beside_the_branch_is_on_it_once_it_has_landed(bench):
    repo = bench.repository()
    start, beside = repo.tip(), repo.commit("topic", {"a.py": ""})
    assert merge_base(bench, repo, beside) == merge_base(bench, repo, beside) == start
    repo.push("main", beside)
    repo.commit("main", {"later.py": ""})

    assert merge_base(bench, repo, beside) == beside
