"""Seeded random trees, policies and edits, and an oracle for which files matter to a check.

The oracle follows the manual's words and shares no code with the product. Each glob here comes
with its meaning as plain Python. Files are a dict of each path's mode and content.
"""

import json
from dataclasses import dataclass, field

from tests.support.repository import POLICY

PLAIN, EXECUTABLE, LINK = "100644", "100755", "120000"
# `lib`, `lib-x` and `lib.old` sort differently as names and as git's tree entries.
FOLDERS = ("lib", "lib/core", "lib-x", "lib.old", "web", "web/ü x", "docs", ".config")
AUTOMATION = (".github/workflows/", ".github/actions/")
NAMES = ("a.py", "b.py", "c.ts", "notes.md", ".env", "data.json")


def _under(folder):
    return lambda path: path.startswith(f"{folder}/")


MEANINGS = {
    **{f"{folder}{ending}": _under(folder) for folder in FOLDERS for ending in ("/**", "")},
    "**/*.md": lambda path: path.endswith(".md"),
    "**/*.{py,ts}": lambda path: path.endswith((".py", ".ts")),
    "*.json": lambda path: "/" not in path and path.endswith(".json"),
    "lib/*.py": lambda path: path in ("lib/a.py", "lib/b.py"),
    "lib/**/?.py": lambda path: path.startswith("lib/") and path.endswith(".py"),
    "a.py": lambda path: path == "a.py",
}


def matches(globs, path):
    """Any other glob must be a folder's name followed by `/**`."""
    return any((MEANINGS.get(glob) or _under(glob.removesuffix("/**")))(path) for glob in globs)


@dataclass
class Model:
    """A policy's data, with the oracle's reading of it."""

    checks: dict
    no_impact: list = field(default_factory=list)

    @property
    def text(self):
        return json.dumps({"no-impact": self.no_impact, "checks": self.checks})

    def is_relevant(self, name, path):
        if path.startswith(AUTOMATION) or self._is_input(name, path):
            return True
        peers = (each for each in self.checks.values() if each["kind"] == self.checks[name]["kind"])
        is_claimed = any(matches(each.get("inputs", ()), path) for each in peers)
        return not is_claimed and not matches(self.no_impact, path)

    def relevant(self, name, files):
        """Equal for two trees exactly when nothing that matters to the check differs."""
        return frozenset(each for each in files.items() if self.is_relevant(name, each[0]))

    def _is_input(self, name, path):
        check = self.checks[name]
        if "inputs" in check:
            is_own = matches(check["inputs"], path)
        else:
            is_own = not matches(self.no_impact, path)
        return is_own or any(self._is_input(each, path) for each in check.get("depends-on", ()))


def random_policy(random):
    checks = {}
    for number in range(random.randint(2, 4)):
        check = {"run": "true", "kind": random.choice(["build", "build", "build", "lint"])}
        if random.random() < 0.85:
            check["inputs"] = random.sample(list(MEANINGS), random.randint(1, 3))
        if checks and random.random() < 0.3:
            check["depends-on"] = [random.choice(list(checks))]
        checks[f"check{number}"] = check
    return Model(checks, random.sample(["docs/**", "**/*.md", "*.json"], random.randint(0, 2)))


def random_path(random):
    folders = [*(f"{folder}/" for folder in FOLDERS * 3), "", "", *AUTOMATION]
    return random.choice(folders) + random.choice(NAMES)


def random_tree(random, model):
    files = {random_path(random): (PLAIN, str(random.randrange(3))) for _ in range(25)}
    return {**files, POLICY: (PLAIN, model.text)}


def random_edit(random, files):
    """A new tree in which one file is added, rewritten, deleted, moved, or has another mode."""
    edited = dict(files)
    path = random.choice(sorted(files.keys() - {POLICY}))
    mode, content = edited.pop(path)
    match random.choice(["add", "rewrite", "rewrite", "delete", "move", "mode"]):
        case "add":
            edited |= {path: (mode, content), random_path(random): (PLAIN, "new")}
        case "rewrite":
            edited[path] = (mode, content + "x")
        case "move":
            edited[random_path(random)] = (mode, content)
        case "mode":
            edited[path] = (random.choice(sorted({PLAIN, EXECUTABLE, LINK} - {mode})), content)
    return edited


def write_tree(root, old, new):
    """Turn the working files `old` into `new`."""
    for name, _ in old.items() - new.items():
        (root / name).unlink()
    for name, (mode, content) in new.items() - old.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if mode == LINK:
            path.symlink_to(content)
        else:
            path.write_text(content, encoding="utf-8")
            path.chmod(int(mode[-3:], 8))
