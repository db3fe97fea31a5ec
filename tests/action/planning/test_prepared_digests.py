"""The planner's shortcut gives the digests that a receipt carries."""

import hashlib
from random import Random

from tests.support.random_changes import random_edit, random_policy, random_tree
from tests.support.repository import POLICY
from truegreen_core.policy.inputs.digest import PreparedDigests, input_digests
from truegreen_core.policy.inputs.listing import TreeFile
from truegreen_core.policy.load import load_policy


def listed(files):
    return {
        path: TreeFile(path, mode, hashlib.sha1(content.encode()).hexdigest())
        for path, (mode, content) in files.items()
    }


def read_link(link):
    return f"../{link.blob[0]}"


def test_edits_on_top_of_a_commit_give_the_digests_of_the_edited_tree():
    for seed in range(60):
        random = Random(seed)
        model = random_policy(random)
        policy = load_policy(POLICY, model.text)
        files = committed = random_tree(random, model)
        for _ in range(seed % 12):
            files = random_edit(random, files)
        old, new = listed(committed), listed(files)
        edits = {path: new.get(path) for path, _ in old.items() ^ new.items()}
        digests = PreparedDigests(policy, old.values()).after(edits, read_link)
        assert digests == input_digests(policy, new.values(), None, read_link), seed
