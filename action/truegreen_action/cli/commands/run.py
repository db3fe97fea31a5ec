"""`truegreen run`: execute what is lacking, named checks or a command, and record receipts."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.agents.run_admission import admit_requests
from truegreen_action.cli.output import print_json
from truegreen_action.cli.progress import Progress
from truegreen_action.cli.run_options import (
    add_run_options,
    requests_from,
    run_options_from,
    work_from,
)
from truegreen_action.remote.presence import Presence
from truegreen_action.runner.batch import run_and_record
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.signals import stop_on_signals
from truegreen_action.runner.workspace import Workspace, open_workspace
from truegreen_core.errors import TruegreenError
from truegreen_core.planning.admission.decision import Answer, Ground
from truegreen_core.planning.admission.words import describe_decision
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

SUMMARY = "Run what a stage lacks, named checks or a command after `--`, and keep receipts."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    parser.add_argument(
        "--stage",
        choices=[stage.value for stage in Stage],
        help="with no check or command, run what this gate lacks (default: task)",
    )
    parser.add_argument(
        "--baseline", action="store_true", help="run each failure again on the base commit"
    )
    parser.add_argument(
        "--base-tests",
        action="store_true",
        help="run each pass again with the base's tests, and name those that had to change",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.stage and arguments.command:
        raise TruegreenError("A command after `--` counts for no gate, so it takes no `--stage`.")
    workspace = open_workspace(Path.cwd(), arguments.base)
    requests = requests_from(arguments, workspace, Path.cwd())
    progress = Progress(as_json=arguments.json)
    planner, is_enough = None, True
    if _is_plain(arguments) and workspace.repository:
        # Imported late, since a run of named checks or of a command mostly needs no plan.
        from truegreen_action.cli.lacking import choose_lacking

        planner, selection = choose_lacking(arguments, workspace, progress)
        requests = [each for each in requests if each.name in selection.checks]
        is_enough = selection.is_enough

    requests, decisions = admit_requests(
        workspace,
        requests,
        work_from(arguments),
        variant=arguments.variant or "",
        base_ref=arguments.base,
        stage=arguments.stage and Stage(arguments.stage),
        planner=planner,
    )
    for decision in decisions:
        if decision.ground not in (Ground.TARGETED, Ground.WITHIN_BUDGET):
            progress.warn(describe_decision(decision))
    if any(decision.answer is Answer.DENY for decision in decisions):
        if arguments.json:
            listed = [decision.model_dump(mode="json") for decision in decisions]
            print_json({"receipts": [], "admission": listed})
        return exit_codes.DENIED
    is_green = _execute(arguments, workspace, requests, progress)
    return exit_codes.GREEN if is_green and is_enough else exit_codes.NOT_GREEN


def _is_plain(arguments: argparse.Namespace) -> bool:
    return not (arguments.checks or arguments.command)


def _execute(
    arguments: argparse.Namespace,
    workspace: Workspace,
    requests: Sequence[RunRequest],
    progress: Progress,
) -> bool:
    def announce(request: RunRequest, on_base: bool) -> None:
        progress.announce(request, on_base)
        presence.running(request.name, options.work)

    with stop_on_signals() as stop, Presence.in_checkout("run", workspace.repository) as presence:
        options = replace(
            run_options_from(arguments, progress, stop), base_tests=arguments.base_tests
        )
        receipts, not_run = run_and_record(
            workspace,
            requests,
            options,
            baseline=arguments.baseline,
            is_whole_gate=_is_plain(arguments),
            announce=announce,
            conclude=progress.conclude,
        )
        is_lost = _loses_tests(arguments, workspace, receipts, options, progress)
    if len(receipts) > 1:
        progress.say(_summary(receipts))
    if not_run:
        names = ", ".join(request.name or "the command" for request in not_run)
        progress.say(f"Interrupted, so not run: {names}.")
    if arguments.json:
        print_json({"receipts": [receipt.model_dump(mode="json") for receipt in receipts]})
    is_enough = not (not_run or (is_lost and _is_plain(arguments)))
    return is_enough and all(receipt.is_green for receipt in receipts)


def _loses_tests(
    arguments: argparse.Namespace,
    workspace: Workspace,
    receipts: Sequence[RunReceipt],
    options: RunOptions,
    progress: Progress,
) -> bool:
    passed = [
        each
        for each in receipts
        if each.check and each.tests and each.outcome in (Outcome.PASS, Outcome.PASS_DIRTY)
        if each.base and (each.is_dirty or each.commit != each.base)
    ]
    if not passed:
        return False
    from truegreen_action.cli.lost_tests import tell_lost_tests

    return tell_lost_tests(arguments, workspace, passed, options, progress)


def _summary(receipts: list[RunReceipt]) -> str:
    others = [f"{each.check or 'tests'} ({each.outcome})" for each in receipts if not each.is_green]
    summary = f"{len(receipts) - len(others)} of {len(receipts)} green."
    return f"{summary} Not green: {', '.join(others)}." if others else summary
