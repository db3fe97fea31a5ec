"""A copy of the working files, with what is installed and generated there, to edit and run in."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from truegreen_action.git.repository import Repository
from truegreen_action.git.worktrees import copy_submodules, detached_worktree
from truegreen_action.runner.relocation import variables_for
from truegreen_core.policy.inputs.listing import path_text
from truegreen_core.policy.policy import Check

_INSTALLS = re.compile(r"\b(?:install|sync|develop)\b")
_JOB_FILES = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")


@contextmanager
def working_copy(
    source: Repository, uncommitted: Iterable[str], check: Check, variables: Mapping[str, str]
) -> Iterator[tuple[Path, dict[str, str]]]:
    """Gives its root, and the variables under which the check leaves the checkout alone."""
    with detached_worktree(source, "HEAD") as copy:
        copy_submodules(source, copy)
        ignored = source.git("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        # An install would point the checkout's own environment at the copy.
        lends = not _INSTALLS.search(check.run)
        for path in (*uncommitted, *path_text(ignored).split("\0")[:-1]):
            _mirror(source.root / path, copy.root / path, lends_environments=lends)
        own = dict.fromkeys(variables.keys() & _JOB_FILES, os.devnull)
        own["CARGO_TARGET_DIR"] = str(copy.root.with_name(f"{copy.root.name}-target"))
        if lends and any(copy.root.glob("*/pyvenv.cfg")):
            own["UV_NO_SYNC"] = "1"
        yield copy.root, variables_for(copy.root, source.root, variables) | own


def _mirror(original: Path, there: Path, *, lends_environments: bool) -> None:
    if there.is_symlink() or there.is_file():
        there.unlink()
    if not os.path.lexists(original):
        return
    there.parent.mkdir(parents=True, exist_ok=True)
    if original.is_symlink() or original.is_file():
        shutil.copy2(original, there, follow_symlinks=False)
    elif (original / "pyvenv.cfg").exists():  # its programs name their folder, so it cannot move
        if lends_environments:
            with suppress(OSError):  # Windows may allow no link
                there.symlink_to(original, target_is_directory=True)
    elif original.is_dir() and not _is_cache(original):
        for each in original.iterdir():
            if each.name != ".git":
                _mirror(each, there / each.name, lends_environments=lends_environments)


def _is_cache(folder: Path) -> bool:
    return folder.name in ("__pycache__", ".cache") or (folder / "CACHEDIR.TAG").exists()
