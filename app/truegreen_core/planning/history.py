"""Commands whose result depends on git's history, which no input digest covers."""

import re
from collections.abc import Sequence

_ON_HISTORY = (
    "log|rev-list|describe|merge-base|shortlog|whatchanged|blame|cherry|show|tag|for-each-ref"
    "|name-rev|range-diff|format-patch|verify-commit|verify-tag|diff-tree"
)
# Without a revision, `git diff` compares the working tree, as checks of generated files do.
_REVISION = r"(?:\.\.|[~^$]|origin/|\b(?:main|master|[0-9a-f]{40})(?![\w./-]))"
_GIT = r"\bgit(?:\s+-[Cc]\s+\S+|\s+--[\w=-]+)*\s+"
_READS_HISTORY = re.compile(
    rf"{_GIT}(?:(?:{_ON_HISTORY})(?![\w-])|diff\s(?:(?! -- )[^\n;|&])*?{_REVISION})"
    # Tools that read it through a library, or on a developer's machine, where git is not traced.
    r"|\b(?:commitlint|gitlint|commitsar|committed|diff-cover|diff-quality)(?![\w/.-])"
    r"|\b(?:cz|cog|convco|towncrier) check\b|\bconform enforce\b|\bgitleaks (?:detect|git)\b"
    r"|\bnx affected\b|--(?:from-ref|new-from-rev|changedSince|onlyChanged|affected)\b"
)


def reads_history(command: str) -> bool:
    return _READS_HISTORY.search(command) is not None


def call_reads_history(arguments: Sequence[str]) -> bool:
    """For the arguments that git itself was started with."""
    return _READS_HISTORY.match(" ".join(["git", *arguments])) is not None
