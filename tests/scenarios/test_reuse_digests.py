"""The App and the command line compute the same digests, on random trees, policies and edits."""

from random import Random

import pytest

from tests.support.developer import Developer
from tests.support.random_changes import random_edit, random_policy, random_tree, write_tree
from tests.support.repository import POLICY
from truegreen_action.planning.planner import Planner
from truegreen_action.runner.workspace import open_workspace
from truegreen_app.gather.digests import digests_at
from truegreen_app.gather.receipts.policy_context import revision_at
from truegreen_core.governance.revision import policy_of
from truegreen_simulator.git.objects import SUBMODULE, SYMLINK, Special

EDITS = 5


@pytest.mark.parametrize(("seed", "tree_limit"), [(1, 100_000), (2, 100_000), (3, 18), (4, 18)])
def test_both_sides_agree(gate, tmp_path, monkeypatch, seed, tree_limit):
    monkeypatch.setattr(gate.github, "tree_limit", tree_limit)
    random, repository = Random(seed), gate.repository({"first.txt": ""})
    model, developer = random_policy(random), Developer(gate, repository, tmp_path)
    client = gate.service.context.client(repository.id)
    developer.write({"first.txt": None})
    before, files, digests = {}, random_tree(random, model), {}
    for _ in range(1 + EDITS):
        write_tree(developer.root, before, files)
        uncommitted = Planner(open_workspace(developer.root, "HEAD" if before else None)).digests
        commit = developer.commit()
        developer.push()
        found = digests_at(client, policy_of(revision_at(client, commit)), commit, model.checks)

        assert found == Planner.open(developer.root).digests
        assert not before or found == uncommitted
        for name, earlier in digests.items():
            is_same = model.relevant(name, before) == model.relevant(name, files)
            assert (found[name] == earlier) is is_same
        before, files, digests = files, random_edit(random, files), found
    root = client.git.commit(commit).tree.sha
    assert client.git.tree(root, recursive=True).truncated is (tree_limit < len(files))


def test_both_sides_follow_links_and_submodules(gate, tmp_path):
    policy = "no-impact: [lib, vendor]\nchecks: {app: {run: x, inputs: [app, vendor/lib/src]}}"
    repository = gate.repository({POLICY: policy, "app/link": Special(SYMLINK, "../lib/shared")})
    client, seen = gate.service.context.client(repository.id), []
    edits = [
        {"lib/shared": "1", "vendor/lib": Special(SUBMODULE, "1" * 40)},
        {"lib/shared": "2"},
        {"vendor/lib": Special(SUBMODULE, "2" * 40)},
        {"lib/own": "1"},
    ]
    for number, edit in enumerate(edits):
        commit = repository.commit("main", edit)
        found = digests_at(client, policy_of(revision_at(client, commit)), commit, ["app"])
        developer = Developer(gate, repository, tmp_path / str(number))
        assert found == Planner.open(developer.root).digests
        seen.append(found["app"])
    assert [seen.index(each) for each in seen] == [0, 1, 2, 2]
