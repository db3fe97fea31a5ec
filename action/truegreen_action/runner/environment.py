"""Where a run took place: its platform, toolchain, declared variables and confinement."""

import hashlib
import hmac
import os
import platform
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Event

from truegreen_action.git.repository import GitError, Repository
from truegreen_action.installed.unpinned import unpinned_packages
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.process import run_process
from truegreen_action.runner.shell import COMMAND_VARIABLE, from_variable
from truegreen_action.runner.started import whole_command
from truegreen_action.runner.tail import Tail
from truegreen_core.policy.policy import Check
from truegreen_core.receipts.bounds import MAX_LISTED, fit_name
from truegreen_core.receipts.receipt import CONTAINER, HOSTED_RUNNER, UNCONFINED, Environment

# What a receipt has for a secret of its workflow, whose value no other job could compare.
SECRET_IS_SET = "0" * 64
_TOOLCHAIN_SECONDS = 30
_KEY_BYTES = 32
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
_ARCHITECTURES = {"amd64": "x86_64", "aarch64": "arm64"}


def measure_environment(
    check: Check, root: Path, variables: Mapping[str, str], stop: Event | None = None
) -> Environment:
    """Runs the check's `toolchain` commands."""
    machine = platform.machine().lower()
    folder = root / check.working_directory
    toolchain = {
        fit_name(command): _answer_of(command, folder, variables, stop or Event())
        for command in check.toolchain
    }
    toolchain |= unpinned_packages(whole_command(check, root, variables))
    return Environment(
        platform=f"{platform.system().lower()}-{_ARCHITECTURES.get(machine, machine)}",
        toolchain=dict(islice(toolchain.items(), MAX_LISTED)),
        env={fit_name(name): _hash_of(name, variables, root) for name in check.env},
    )


def detect_confinement(variables: Mapping[str, str]) -> str:
    if variables.get("RUNNER_ENVIRONMENT") == "github-hosted":
        return HOSTED_RUNNER
    if any(Path(mark).exists() for mark in _CONTAINER_MARKS):
        return CONTAINER
    return UNCONFINED


def _hash_of(name: str, variables: Mapping[str, str], root: Path) -> str | None:
    if name not in variables:
        return None
    setting = os.fsencode(f"{name}={variables[name]}")
    if Masker(variables).mask(variables[name]) != variables[name]:
        # It may be a secret, against whose plain hash a guess could be tried.
        return hmac.new(_key_of_clone(root), setting, "sha256").hexdigest()
    return hashlib.sha256(setting).hexdigest()


def _key_of_clone(root: Path) -> bytes:
    """It never leaves the clone. Where it cannot be kept, no two hashes are alike."""
    key = os.urandom(_KEY_BYTES)
    with suppress(GitError, OSError):
        path = Repository.open(root).common_directory / "truegreen-key"
        if not path.exists():
            path.touch(0o600)
        if len(kept := path.read_bytes()) == _KEY_BYTES:
            return kept
        path.write_bytes(key)
    return key


def _answer_of(command: str, folder: Path, variables: Mapping[str, str], stop: Event) -> str:
    status, answer = _ask(command, folder, variables, stop)
    # A launcher such as `uv run` reports what it sets up, and does so only the first time.
    if "\n" in answer and not stop.is_set():
        status, answer = _ask(command, folder, variables, stop)
    return fit_name(status + " ".join(answer.split()))


def _ask(command: str, folder: Path, variables: Mapping[str, str], stop: Event) -> tuple[str, str]:
    tail = Tail()
    ended = run_process(
        # One stream keeps the lines in the same order on every run.
        from_variable(command, variables),
        folder=folder,
        environment={**variables, COMMAND_VARIABLE: command},
        output=tail.feed,
        timeout=_TOOLCHAIN_SECONDS,
        stop=stop,
    )
    status = "" if ended.returncode == 0 else f"exit {ended.returncode}: "
    return status, tail.text(Masker(variables)).strip()
