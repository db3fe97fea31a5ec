"""A checkout, and the questions that git answers about its commits."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from truegreen_action.git.abandoned import remove_abandoned
from truegreen_core.errors import TruegreenError
from truegreen_core.policy.inputs.listing import TreeFile, path_text

# Git sets these for its hooks. They would point every command at the hook's repository and index.
_LOCATING_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_WORK_TREE",
    }
)
_FIXED_VARIABLES = {
    "GIT_NO_REPLACE_OBJECTS": "1",  # GitHub knows a commit by its real content
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_SETTINGS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
_ABSENT_MODE = "000000"

# The files that differ between two trees, as they are in the second; None for a deleted one.
Changes = dict[str, TreeFile | None]


class GitError(TruegreenError):
    """Git refused a command, or is not installed."""


class NoCheckoutError(GitError):
    """The folder is not in a git checkout."""


def without_git_locations(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _LOCATING_VARIABLES}


def start_git(
    folder: Path,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    stdout: IO[bytes] | int = subprocess.PIPE,
    stderr: IO[bytes] | int = subprocess.PIPE,
) -> subprocess.Popen[bytes]:
    try:
        # In a session of its own, git outlives a Ctrl-C, after which a receipt must still be made.
        return subprocess.Popen(
            ["git", "-C", str(folder), *_SETTINGS, *arguments],
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            env={**without_git_locations(os.environ), **_FIXED_VARIABLES, **variables},
            start_new_session=True,
        )
    except OSError as error:
        raise GitError(f"Git could not be started: {error.strerror}. Install git.") from None


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    with start_git(folder, arguments, variables or {}) as process:
        try:
            stdout, stderr = process.communicate(stdin)
        finally:
            process.kill()  # it is still running only if this command is being interrupted
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


def output_of(finished: subprocess.CompletedProcess[bytes]) -> bytes:
    """Raises GitError, in git's own words, if the command failed."""
    if finished.returncode != 0:
        said = finished.stderr.decode(errors="replace").strip()
        raise GitError(f"Git failed: {said or f'exit code {finished.returncode}'}")
    return finished.stdout


def parse_changes(raw_diff: bytes) -> Changes:
    """Read the output of `git diff-tree -r -z --no-renames`."""
    fields = path_text(raw_diff).split("\0")[:-1]
    changes: Changes = {}
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, _ = description.split(" ")
        changes[path] = None if mode == _ABSENT_MODE else TreeFile(path, mode, blob)
    return changes


@dataclass(frozen=True)
class Repository:
    root: Path
    git_directory: Path
    common_directory: Path  # shared by all linked worktrees

    @classmethod
    def open(cls, folder: Path) -> Self:
        """The checkout that holds `folder`. Raises NoCheckoutError if there is none."""
        asked = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
        found = run_git(folder, "rev-parse", *asked)
        # Any other refusal, such as a dubious owner, must not turn a run into an unbound one.
        if b"not a git repository (or any" in found.stderr:
            raise NoCheckoutError(f"{folder} is not in a git checkout. Run this command in one.")
        lines = os.fsdecode(output_of(found)).removesuffix("\n").split("\n")
        repository = cls(*((folder / line).resolve() for line in lines))
        remove_abandoned(repository.common_directory)
        return repository

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        try:
            return cls.open(folder)
        except NoCheckoutError:
            return None

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """The command's output. Raises GitError if it fails."""
        return output_of(run_git(self.root, *arguments, stdin=stdin))

    def ask(self, *arguments: str) -> str | None:
        """The answer of a command that fails when there is none."""
        finished = run_git(self.root, *arguments)
        return path_text(finished.stdout).strip() if finished.returncode == 0 else None

    def commit(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def head(self) -> str | None:
        """None before the first commit."""
        return self.commit("HEAD")

    def is_shallow(self) -> bool:
        return (self.common_directory / "shallow").exists()

    def tree_of(self, commit: str | None) -> str:
        """The empty tree stands for no commit."""
        if commit is None:
            return self.git("hash-object", "-t", "tree", "--stdin").decode().strip()
        return self.git("rev-parse", f"{commit}^{{tree}}").decode().strip()

    def files(self, commit: str) -> list[TreeFile]:
        files = []
        for record in path_text(self.git("ls-tree", "-r", "-z", commit)).split("\0")[:-1]:
            mode, _, rest = record.split(" ", 2)
            blob, _, path = rest.partition("\t")
            files.append(TreeFile(path, mode, blob))
        return files

    def read(self, commit: str, path: str) -> bytes | None:
        """A file's content in a commit; None if it has no such file."""
        finished = run_git(self.root, "cat-file", "blob", f"{commit}:{path}")
        return finished.stdout if finished.returncode == 0 else None

    def changes(self, old: str, new: str) -> Changes:
        return parse_changes(self.git(*diff_arguments(old, new)))


def diff_arguments(old: str, new: str) -> tuple[str, ...]:
    return ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)
