"""Keeps a check from fixing: one that rewrites the source proves nothing about the commit."""

import re

from truegreen_action.counting.scripts import possible_commands
from truegreen_action.manifests.project import Project
from truegreen_core.workflows.wrappers import unwrap

_FIXES = re.compile(
    r".* --(?:fix(?:-only)?|write|apply(?:-unsafe)?|in-place|updateSnapshot)(?: .*)?"
    r"|(?:gofmt|gofumpt|goimports|prettier|shfmt)\b.* -\w*w\b.*|(?:clang-format|yapf)\b.* -i\b.*"
    r"|(?:jest|vitest)\b.* (?:-u|--update)(?: .*)?|go fmt\b.*|pre-commit run\b.*"
    r"|(?:black|isort|ruff format|cargo fmt|rustfmt|oxfmt)\b(?!.* (?:--check|--diff|-c\b)).*"
)
_RUFF_SETTINGS = ("pyproject.toml", "ruff.toml", ".ruff.toml")


def rewrites(command: str, folder: Project) -> bool:
    """Whether the command, or a script or make rule behind it, fixes what it finds."""
    for _, words in possible_commands(command, folder.root / folder.prefix):
        line = " ".join(unwrap(tuple(words)).words)
        is_ruff = re.match(r"ruff (?!format)(?!.*--(?:no-fix|diff))", line)
        if _FIXES.fullmatch(line) or (is_ruff and _ruff_sets("fix(?:-only)?", folder)):
            return True
    return False


def without_fixing(command: str, folder: Project) -> str:
    """Ruff's flags beat its settings, which may come to say `fix = true` at any time."""
    flags = " --no-fix" + " --no-fix-only" * _ruff_sets("fix-only", folder)
    return re.sub(r"\bruff check\b(?!.*--(?:no-)?fix)", f"ruff check{flags}", command)


def _ruff_sets(key: str, folder: Project) -> bool:
    settings = (each.text(name) for each in folder.upwards() for name in _RUFF_SETTINGS)
    return any(re.search(rf"(?<![\w-]){key}\W*= *true", text) for text in settings)
