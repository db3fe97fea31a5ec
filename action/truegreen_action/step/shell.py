"""Starts a step's command as the runner starts a `run` step: from a file, in the step's shell."""

import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path, PurePath

from truegreen_action.runner.request import RunRequest
from truegreen_action.runner.shell import find_bash, script_arguments
from truegreen_action.step.job import Job
from truegreen_core.policy.policy import CheckKind

_POWERSHELL = ("-command", ". '{0}'")
_ARGUMENTS = {
    "bash": ("--noprofile", "--norc", "-e", "-o", "pipefail", "{0}"),
    "sh": ("-e", "{0}"),
    "pwsh": _POWERSHELL,
    "powershell": _POWERSHELL,
    "cmd": ("/D", "/E:ON", "/V:OFF", "/S", "/C", "CALL", "{0}"),
    "python": ("{0}",),
}
_SUFFIXES = {"pwsh": ".ps1", "powershell": ".ps1", "cmd": ".cmd", "python": ".py"}
_FRAMES = {
    ".cmd": ("@echo off\n", ""),
    ".ps1": (
        "$ErrorActionPreference = 'stop'\n",
        "if (Test-Path -LiteralPath variable:\\LASTEXITCODE) { exit $LASTEXITCODE }\n",
    ),
}
# The writer into such a pipe fails whenever the reader is done first.
_CLOSES_A_PIPE = re.compile(r"\byes\b[^|\n]*\|(?!\|)|(?<!\|)\|\s*(?:head\b|grep\s+-\w*[qm])")


def in_shell(job: Job, request: RunRequest, shell: str) -> RunRequest:
    variables, text = job.command_variables, request.check.run
    if request.name:
        # A check means the same everywhere. A shell of the job's own may still set it up, as
        # `bash -l {0}` does for conda.
        if "{0}" not in shell:
            return request
        program, *words = script_arguments(_saved(job, text, ".sh").as_posix(), text, variables)
        text = shlex.join([PurePath(program).stem, *words])
    elif not (shell := shell or _unstated(job, request)):
        return request
    program, *arguments = shlex.split(shell)
    suffix = _SUFFIXES.get(PurePath(program).stem.lower(), ".sh")
    script = _saved(job, text, suffix)
    path = script.as_posix() if suffix == ".sh" else str(script)
    words = [each.replace("{0}", path) for each in arguments or _ARGUMENTS[program]]
    if program == "bash":
        program = find_bash(variables) or program
    return replace(request, words=(program, *words))


def _unstated(job: Job, request: RunRequest) -> str:
    """Empty for a check's shell, in which `pytest | tee log` cannot hide a failure."""
    variables = job.command_variables
    if variables.get("RUNNER_OS") == "Windows":
        return "pwsh" if shutil.which("pwsh", path=variables.get("PATH")) else "powershell"
    # Tests are counted, so there the exit code is not the only evidence.
    if request.check.kind is CheckKind.TEST and _CLOSES_A_PIPE.search(request.check.run):
        return "bash -e {0}" if find_bash(variables) else "sh"
    return ""


def _saved(job: Job, text: str, suffix: str) -> Path:
    before, after = _FRAMES.get(suffix, ("", ""))
    path = job.private_folder / f"{os.urandom(8).hex()}{suffix}"
    # Windows PowerShell takes a file with no byte order mark for one in the legacy code page.
    encoding = "utf-8-sig" if suffix == ".ps1" else "utf-8"
    path.write_text(
        f"{before}{text}\n{after}", encoding, newline="\r\n" if suffix == ".cmd" else "\n"
    )
    return path
