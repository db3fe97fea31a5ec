"""Reads the files that a sparse checkout leaves out."""

import os
import shutil
from pathlib import Path

from truegreen_action.git.repository import output_of, run_git


def left_out(root: Path, *paths: str) -> dict[str, bytes]:
    """The content of each such file that is, or lies under, one of the paths."""
    if not ((root / ".git").exists() and shutil.which("git")):
        return {}
    listed = run_git(root, "--literal-pathspecs", "ls-files", "-t", "-z", "--", *paths).stdout
    skipped = (os.fsdecode(each[2:]) for each in listed.split(b"\0") if each.startswith(b"S "))
    return {
        path: output_of(run_git(root, "cat-file", "blob", f":0:{path}"))
        for path in skipped
        if not os.path.lexists(root / path)
    }
