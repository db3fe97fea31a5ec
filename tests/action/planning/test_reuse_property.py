"""Evidence is reused exactly when nothing relevant changed, over random trees and policies."""

from collections import Counter
from random import Random

import pytest

from tests.support.monorepo import Monorepo
from tests.support.random_changes import random_edit, random_policy, random_tree, write_tree

SEEDS = range(8)
STEPS = 7


@pytest.mark.slow  # 56 edits, each planned and run in a real repository
def test_evidence_is_reused_exactly_when_no_relevant_input_changed(tmp_path):
    seen = Counter()
    for seed in SEEDS:
        follow_a_history(Monorepo.create(tmp_path / str(seed)), seed, seen)
    assert min(seen["reused"], seen["run again"], seen["unaffected"], seen["file named"]) >= 10, (
        seen
    )


def follow_a_history(checkout, seed, seen):
    random = Random(seed)
    model = random_policy(random)
    history = [base := random_tree(random, model)]
    write_tree(checkout.root, {}, base)
    checkout.commit()
    checkout.git("switch", "--quiet", "--create", "topic")
    assert checkout.ran("--stage", "completion") == (0, list(model.checks))
    passed = {name: [model.relevant(name, base)] for name in model.checks}

    for step in range(STEPS):
        files = (
            random.choice(history) if random.random() < 0.2 else random_edit(random, history[-1])
        )
        write_tree(checkout.root, history[-1], files)
        history.append(files)
        if random.random() < 0.5:
            checkout.commit()
        now = {name: model.relevant(name, files) for name in model.checks}
        changed = [name for name in model.checks if now[name] not in passed[name]]

        for name, entry in checkout.plan().items():
            if now[name] == model.relevant(name, base):
                assert entry["state"] == "not_required", (seed, step, name)
                seen["unaffected"] += 1
            elif name in changed:
                differing = {path for path, _ in now[name] ^ passed[name][-1]}
                assert entry["state"] == "stale", (seed, step, name)
                assert differing & set(entry["invalidated_by"]), (seed, step, name)
                is_hedged = entry["reason"].startswith("At least one of")
                assert is_hedged or differing >= set(entry["invalidated_by"]), (seed, step, name)
                seen["file named"] += not is_hedged
            else:
                assert entry["state"] == "proven", (seed, step, name)
        assert checkout.ran("--stage", "completion")[1] == changed, (seed, step)

        for name in changed:
            passed[name].append(now[name])
        seen.update({"run again": len(changed), "reused": len(now) - len(changed)})
