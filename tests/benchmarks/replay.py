"""The check runs that reuse saves over a generated history: `python -m tests.benchmarks.replay`.

Each change is proven after each of its commits, and again once it is squashed onto a trunk that
may have moved. The share saved follows from the mix of edits below, which is assumed, not observed.
"""

import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from tests.support.monorepo import Monorepo
from tests.support.random_changes import PLAIN, Model, write_tree
from tests.support.repository import POLICY

SEED = 1
CHANGES = 40
PACKAGES = [f"p{number}" for number in range(10)]
EDITS = {"package": 75, "docs": 15, "lock file": 7, "workflow": 3}
CHANCE_THAT_TRUNK_MOVED = 0.5


def layered_model(random):
    """Each package but the first depends on one or two earlier ones."""
    checks = {}
    for place, name in enumerate(PACKAGES):
        earlier = random.sample(PACKAGES[:place], min(place, random.randint(1, 2)))
        checks[name] = {"run": "true", "kind": "build", "inputs": [f"{name}/**"]}
        checks[name]["depends-on"] = earlier
    return Model(checks, ["docs/**"])


def edited_path(random, package):
    kind = random.choices(list(EDITS), list(EDITS.values()))[0]
    others = {
        "docs": "docs/guide.md",
        "lock file": "uv.lock",
        "workflow": ".github/workflows/c.yml",
    }
    return others.get(kind, f"{package}/m{random.randrange(5)}.py")


class Replay:
    def __init__(self, root, model):
        self.checkout, self.model = Monorepo.create(root), model
        self.files, self.counts = {}, Counter()
        self.trees, self.passed = set(), set()

    def commit(self, files):
        write_tree(self.checkout.root, self.files, files)
        self.files = files
        self.checkout.commit()

    def prove(self):
        code, ran = self.checkout.ran("--stage", "completion")
        if code:
            raise SystemExit(f"`truegreen run` exited with {code}")
        identities = {name: (name, self.model.relevant(name, self.files)) for name in PACKAGES}
        needed = {name for name, identity in identities.items() if identity not in self.passed}
        self.counts.update(
            asked=len(PACKAGES),
            ran=len(ran),
            ran_by_tree=0 if self.checkout.tree in self.trees else len(PACKAGES),
            wrong=len(needed - set(ran)),
            needless=len(set(ran) - needed),
        )
        self.trees.add(self.checkout.tree)
        self.passed.update(identities[name] for name in ran)

    def land_a_change(self, random):
        trunk, package, edits = self.files, random.choice(PACKAGES), {}
        self.checkout.git("switch", "--force-create", "topic")
        for _ in range(random.randint(1, 3)):
            edits[edited_path(random, package)] = (PLAIN, str(random.random()))
            self.commit(trunk | edits)
            self.prove()
        self.checkout.git("switch", "main")
        self.files = trunk
        if random.random() < CHANCE_THAT_TRUNK_MOVED:
            other = edited_path(random, random.choice(PACKAGES))
            self.commit(trunk | {other: (PLAIN, str(random.random()))})
            self.prove()
        self.commit(self.files | edits)
        self.prove()


def main():
    random = Random(SEED)
    model = layered_model(random)
    with tempfile.TemporaryDirectory() as folder:
        replay = Replay(Path(folder), model)
        sources = {f"{name}/m{n}.py": (PLAIN, "") for name in PACKAGES for n in range(5)}
        replay.commit({POLICY: (PLAIN, model.text), **sources})
        replay.prove()
        for _ in range(CHANGES):
            replay.land_a_change(random)
    counts = replay.counts
    print(f"{CHANGES} changes to {len(PACKAGES)} packages ask for {counts['asked']} check runs")
    for title, key in (("by input digest", "ran"), ("by whole tree alone", "ran_by_tree")):
        print(f"reuse {title}: {counts[key]} run, {1 - counts[key] / counts['asked']:.1%} saved")
    print(f"by the oracle: {counts['wrong']} wrong reuses, {counts['needless']} needless runs")
    if counts["wrong"]:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
