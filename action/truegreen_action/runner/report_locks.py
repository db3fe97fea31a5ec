"""Runs whose report patterns could match one file run one at a time, so none reads another's."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from truegreen_action.git.reading import drop_reading_ahead
from truegreen_action.runner.process import STDERR
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.workspace import Workspace
from truegreen_core.policy.globs import expand_glob

# The locks of the runs that started this one, which would otherwise wait for it for ever.
_HELD = "TRUEGREEN_HELD_REPORT_LOCKS"
_RETRY_SECONDS = 0.1

# The literal start and end of each pattern, as an absolute path.
_Shapes = list[tuple[str, str]]


@contextmanager
def lock_reports(
    workspace: Workspace, request: RunRequest, options: RunOptions
) -> Iterator[RunOptions]:
    """Waits for the lock, or until `options.stop` is set. Yields the options to run with."""
    if not (request.reports and workspace.repository):
        yield options
        return
    folder = workspace.repository.common_directory / "truegreen-running"
    name, outer = os.urandom(8).hex(), options.variables.get(_HELD, "").split()
    shapes = _shapes(workspace.root, request.reports)
    with ExitStack() as held:
        if not _take(folder / name, shapes, outer, held):
            drop_reading_ahead()
            options.output(b"Waiting for another run that may write the same report.\n", STDERR)
            while not (
                options.stop.wait(_RETRY_SECONDS) or _take(folder / name, shapes, outer, held)
            ):
                pass
        yield replace(options, variables={**options.variables, _HELD: " ".join([*outer, name])})


def _take(own: Path, shapes: _Shapes, outer: list[str], held: ExitStack) -> bool:
    from filelock import FileLock, Timeout

    if not os.access(own.parent.parent, os.W_OK):
        return True  # only a job runs on a read-only checkout, and it has that to itself
    own.parent.mkdir(exist_ok=True)
    with FileLock(own.with_name("lock")):
        for other in own.parent.glob("*.json"):
            try:
                FileLock(other.with_suffix(".lock")).acquire(blocking=False).lock.release()
            except Timeout:
                if other.stem not in outer and _overlap(shapes, json.loads(other.read_bytes())):
                    return False
            else:  # its run has ended, in whatever way
                other.with_suffix(".lock").unlink(missing_ok=True)
                other.unlink()
        held.enter_context(FileLock(own.with_suffix(".lock")))
        own.with_suffix(".json").write_text(json.dumps(shapes))
    return True


def _shapes(root: Path, patterns: tuple[str, ...]) -> _Shapes:
    shapes = []
    for pattern in patterns:
        anchor = Path(pattern).anchor.replace("\\", "/")
        for glob in expand_glob(pattern.removeprefix(anchor) or "."):
            parts = re.split(r"[][*?\\]", glob)
            start = f"{anchor or root.as_posix() + '/'}{parts[0]}"
            shapes.append((start, parts[-1].lstrip("/")))
    return shapes


def _overlap(ours: _Shapes, theirs: _Shapes) -> bool:
    return any(
        (start.startswith(their_start) or their_start.startswith(start))
        and (end.endswith(their_end) or their_end.endswith(end))
        for start, end in ours
        for their_start, their_end in theirs
    )
