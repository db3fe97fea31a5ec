"""The options that every command which runs checks shares, and what they mean to the runner."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from threading import Event

from truegreen_action.cli.progress import Progress
from truegreen_action.ledger.work import WorkLabels
from truegreen_action.runner.request import RunOptions, RunRequest, ad_hoc_request, named_requests
from truegreen_action.runner.selection import default_checks
from truegreen_action.runner.workspace import Workspace
from truegreen_core.errors import TruegreenError
from truegreen_core.policy.durations import parse_duration
from truegreen_core.policy.policy import Check, CheckKind

_MAX_WAVE_DIGITS = 9
_LABELS = {
    "base": ("REF", "the trunk to compare with (default: origin's default branch, else main)"),
    "variant": ("NAME", "which of a check's variants this run is"),
    "confinement": ("NAME", "none, container, hosted-runner or a sandbox (default: detected)"),
    "reason": ("REASON", "why it runs"),
    "task-ref": ("REF", "the task that it belongs to"),
    "session-id": ("ID", "the session that it belongs to"),
    "plan-name": ("NAME", "the plan that it belongs to"),
    "plan-wave": ("N", "the wave of that plan"),
}


def duration(text: str) -> float:
    """An argparse type for a length of time above zero."""
    try:
        seconds = parse_duration(text)
    except TruegreenError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None
    if not seconds:
        raise argparse.ArgumentTypeError("the duration is zero. Give a longer one")
    return seconds


def whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > _MAX_WAVE_DIGITS:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number of up to nine digits")
    return int(text)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(takes_command=True)
    parser.usage = "%(prog)s [options] [CHECK ... | -- COMMAND ...]"
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="a check of the policy")
    parser.add_argument(
        "--kind",
        choices=[kind.value for kind in CheckKind],
        help="what the command after `--` is (default: test)",
    )
    parser.add_argument(
        "--report",
        action="append",
        metavar="GLOB",
        help="a report that the command after `--` writes; may be repeated",
    )
    parser.add_argument(
        "--timeout", type=duration, metavar="TIME", help="for each check (default: its own, or 10m)"
    )
    parser.add_argument(
        "--full-output",
        action="store_true",
        help="show every event of a check's `go test -json`, not only what failing tests said",
    )
    for name, (metavar, meaning) in _LABELS.items():
        variable = f"TRUEGREEN_{name.upper().replace('-', '_')}"
        parser.add_argument(
            f"--{name}",
            metavar=metavar,
            type=whole_number if name == "plan-wave" else str,
            default=os.environ.get(variable) or None,
            help=f"{meaning}; also ${variable}",
        )


def run_options_from(arguments: argparse.Namespace, progress: Progress, stop: Event) -> RunOptions:
    return RunOptions(
        output=progress.output,
        is_brief=not (arguments.full_output or arguments.command),
        variant=arguments.variant or "",
        confinement=arguments.confinement,
        stop=stop,
        work=work_from(arguments),
    )


def work_from(arguments: argparse.Namespace) -> WorkLabels:
    return WorkLabels(
        reason=arguments.reason,
        task_ref=arguments.task_ref,
        session_id=arguments.session_id,
        plan_name=arguments.plan_name,
        plan_wave=arguments.plan_wave,
    )


def requests_from(
    arguments: argparse.Namespace, workspace: Workspace, folder: Path
) -> list[RunRequest]:
    """Empty only under `tests: none`."""
    if arguments.command:
        return [_ad_hoc(arguments, workspace, folder)]
    if arguments.kind or arguments.report:
        raise TruegreenError(
            "`--kind` and `--report` describe a command after `--`. "
            "For a named check, set them in the policy."
        )
    requests = named_requests(workspace.policy, arguments.checks or default_checks(workspace))
    if not requests and workspace.policy.tests != "none":
        raise TruegreenError(
            "There is no check to run. Write a policy with `truegreen init`, "
            "or give a command after `--`."
        )
    return [replace(each, timeout=arguments.timeout or each.timeout) for each in requests]


def _ad_hoc(arguments: argparse.Namespace, workspace: Workspace, folder: Path) -> RunRequest:
    if arguments.checks:
        raise TruegreenError("Name checks or give a command after `--`, but not both.")
    first, *rest = arguments.command
    # One quoted word such as "make && make test" can only be meant for a shell.
    is_shell_text = not rest and len(first.split()) > 1 and not os.path.lexists(folder / first)
    return ad_hoc_request(
        first if is_shell_text else arguments.command,
        root=workspace.root,
        folder=folder,
        kind=CheckKind(arguments.kind or CheckKind.TEST),
        reports=arguments.report or (),
        timeout=arguments.timeout or Check.model_fields["timeout"].default,
    )
