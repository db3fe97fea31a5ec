"""The step's inputs. A composite action's runner checks none of them, so this does."""

import shlex
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from truegreen_action.remote.client.errors import InvalidAddressError
from truegreen_action.remote.client.http import checked_address
from truegreen_core.errors import TruegreenError
from truegreen_core.policy.durations import InvalidDurationError, parse_duration
from truegreen_core.policy.policy import CheckKind
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote

NAMES = (
    "run",
    "shell",
    "check",
    "kind",
    "report",
    "variant",
    "app-url",
    "working-directory",
    "timeout",
    "mode",
    "stage",
    "reuse",
    "base-tests",
)
_SHELLS = ("bash", "sh", "pwsh", "powershell", "cmd", "python")


class InvalidInputError(TruegreenError):
    """An input that is wrong, or that contradicts another."""


@dataclass(frozen=True, kw_only=True)
class Inputs:
    mode: str = "run"
    run: str = ""
    shell: str = ""
    checks: tuple[str, ...] = ()
    kind: CheckKind | None = None
    reports: tuple[str, ...] = ()
    variant: str = ""
    app_url: str = ""
    working_directory: str = ""
    timeout: float | None = None
    stage: Stage | None = None
    is_post_deploy: bool = False  # `wait` is about the checks that follow a deployment
    reuse: bool = True
    base_tests: bool = False


def variables_of(name: str) -> tuple[str, str]:
    """action.yml writes an underscore, and the runner's own convention keeps the hyphen."""
    return f"INPUT_{name.upper().replace('-', '_')}", f"INPUT_{name.upper()}"


def read_inputs(variables: Mapping[str, str], modes: Collection[str]) -> Inputs:
    given = {
        name: next(filter(None, (variables.get(v, "").strip() for v in variables_of(name))), "")
        for name in NAMES
    }
    kind = given["kind"] and _one_of("kind", given["kind"], list(CheckKind))
    is_post_deploy = (given["mode"], given["stage"]) == ("wait", "post-deploy")
    stage = Stage.DEPLOYMENT if is_post_deploy else given["stage"]
    stage = stage and _one_of("stage", stage, list(Stage))
    return Inputs(
        mode=_one_of("mode", given["mode"] or "run", modes),
        run=given["run"],
        shell=checked_shell(given["shell"]),
        checks=_check_names(given["check"]),
        kind=CheckKind(kind) if kind else None,
        reports=tuple(filter(None, map(str.strip, given["report"].splitlines()))),
        variant=given["variant"],
        app_url=given["app-url"] and _app_url(given["app-url"]),
        working_directory=given["working-directory"],
        timeout=_timeout(given["timeout"]) if given["timeout"] else None,
        stage=Stage(stage) if stage else None,
        is_post_deploy=is_post_deploy,
        reuse=_is_true("reuse", given["reuse"] or "true"),
        base_tests=_is_true("base-tests", given["base-tests"] or "false"),
    )


def checked_shell(text: str) -> str:
    if text.lower() in ("", *_SHELLS):
        return text.lower()
    with suppress(ValueError):  # a quote that is not closed
        if any("{0}" in word for word in shlex.split(text)[1:]):
            return text
    raise InvalidInputError(
        f"The `shell` is {quote(text)}. Use one of: {', '.join(_SHELLS)}. Or give a command with "
        "`{0}` for the script's file, as in `bash -l {0}`."
    )


def _is_true(name: str, value: str) -> bool:
    return _one_of(name, value.lower(), ("true", "false")) == "true"


def _one_of(name: str, value: str, allowed: Collection[str]) -> str:
    if value not in allowed:
        raise InvalidInputError(
            f"The input `{name}` is {quote(value)}. Use one of: {', '.join(allowed)}."
        )
    return value


def _check_names(text: str) -> tuple[str, ...]:
    names = tuple(text.replace(",", " ").split())
    if text and not names:
        raise InvalidInputError("The input `check` names no check. Name one, or remove it.")
    return names


def _app_url(text: str) -> str:
    try:
        return checked_address(text)
    except InvalidAddressError as error:
        raise InvalidInputError(f"The input `app-url` cannot be used. {error}") from None


def _timeout(text: str) -> float:
    try:
        seconds = parse_duration(text)
    except InvalidDurationError as error:
        raise InvalidInputError(f"The input `timeout` cannot be used. {error}") from None
    if not seconds:
        raise InvalidInputError("The input `timeout` is zero. Give a longer one, or remove it.")
    return seconds
