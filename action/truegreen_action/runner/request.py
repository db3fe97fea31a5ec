"""What to run, and the caller's options for running it."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from threading import Event

from truegreen_action.ledger.work import WorkLabels
from truegreen_action.runner.process import Output
from truegreen_core.errors import TruegreenError
from truegreen_core.policy.globs import expand_glob
from truegreen_core.policy.policy import Check, CheckKind, Policy


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """One command. It has a `name` if it is the policy's check, and is ad hoc otherwise."""

    check: Check
    timeout: float | None
    name: str | None = None
    # Globs from the repository's root, or absolute ones for reports outside it.
    reports: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # if given, they are started as they are, with no shell
    reason: str | None = None  # what it was admitted for, in place of the work's reason


def discard(chunk: bytes, stream: int) -> None:
    """An `Output` that shows nothing."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    output: Output = discard
    base_tests: bool = False  # run a passing test check again, with the base's tests
    is_brief: bool = False  # `output` gets Go's JSON events as text
    variables: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    variant: str = ""
    confinement: str | None = None  # None detects it
    work: WorkLabels = field(default_factory=WorkLabels)
    stop: Event = field(default_factory=Event)  # set it to end the run with a receipt


def named_requests(policy: Policy, names: Sequence[str]) -> list[RunRequest]:
    """The named checks, in the policy's order. Raises TruegreenError for an unknown name."""
    for name in names:
        if name not in policy.checks:
            raise TruegreenError(f"The policy has no check `{name}`. {_way_out(policy, name)}")
    return [
        RunRequest(name=name, check=check, timeout=check.timeout, reports=reports_of(check))
        for name, check in policy.checks.items()
        if name in names
    ]


def reports_of(check: Check) -> tuple[str, ...]:
    """In a policy, a leading slash means the repository's root."""
    return tuple(pattern.lstrip("/") or "." for pattern in check.report)


def ad_hoc_request(
    command: str | Sequence[str],
    *,
    root: Path,
    folder: Path,
    kind: CheckKind = CheckKind.TEST,
    reports: Sequence[str] = (),
    timeout: float | None,
) -> RunRequest:
    """A string is shell text, and a list is a program's words. Reports start at `folder`."""
    folder = folder.resolve()
    if not folder.is_relative_to(root):
        raise TruegreenError(f"{folder} is outside {root}. Run the command in a folder inside it.")
    text = command if isinstance(command, str) else shlex.join(command)
    check = Check.model_construct(
        run=text, kind=kind, working_directory=folder.relative_to(root).as_posix()
    )
    return RunRequest(
        check=check,
        timeout=timeout,
        reports=tuple(_from_root(pattern, root, folder) for pattern in reports),
        words=() if isinstance(command, str) else tuple(command),
    )


def _from_root(pattern: str, root: Path, folder: Path) -> str:
    path = Path(os.path.normpath(folder / pattern))
    anchor = "" if path.is_relative_to(root) else Path(path.anchor).as_posix()
    # The name of a folder on the way here, such as `[id]`, is no pattern.
    glob = "/".join(
        escape_glob(name) if name in folder.parts else name
        for name in path.relative_to(anchor or root).parts
    )
    expand_glob(glob or ".")  # refuses a bad pattern before anything runs
    return anchor + glob or "."


def escape_glob(name: str) -> str:
    return "".join(f"\\{letter}" if letter in "[]*?{},!\\" else letter for letter in name)


def _way_out(policy: Policy, name: str) -> str:
    if close := get_close_matches(name, policy.checks, n=1):
        return f"Did you mean `{close[0]}`?"
    known = f"It has: {', '.join(policy.checks)}." if policy.checks else "It has none."
    return f"{known} To run a command, put `--` before it."
