"""The files through which a step gives the runner its outputs and its summary."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from truegreen_action.step.job import Job

MAX_SUMMARY_BYTES = 1024 * 1024
_CUT = b"\n\nThe rest is in the step's log.\n"


def set_outputs(job: Job, outputs: Mapping[str, object]) -> None:
    """A later value replaces an earlier one."""
    if path := job.variables.get("GITHUB_OUTPUT"):
        text = "".join(_output(name, str(value)) for name, value in outputs.items())
        with Path(path).open("ab") as file:
            file.write(text.encode(errors="replace"))


def add_summary(job: Job, blocks: Iterable[str]) -> None:
    """Adds the whole blocks that fit beside what the command wrote. GitHub drops a larger file."""
    if not (path := job.variables.get("GITHUB_STEP_SUMMARY")):
        return
    with Path(path).open("ab") as file:
        for block in blocks:
            data = f"\n{block}\n".encode(errors="replace")
            room = MAX_SUMMARY_BYTES - len(_CUT) - file.tell()
            if len(data) > room:
                file.write(_CUT if room >= 0 else b"")
                return
            file.write(data)


def _output(name: str, value: str) -> str:
    if "\n" not in value and "\r" not in value:
        return f"{name}={value}\n"
    delimiter = os.urandom(16).hex()
    return f"{name}<<{delimiter}\n{value}\n{delimiter}\n"
