"""`truegreen run`: execute checks or a command, and record a receipt for each."""

import argparse
from pathlib import Path

from truegreen_action.cli import exit_codes
from truegreen_action.cli.output import print_json
from truegreen_action.cli.progress import Progress
from truegreen_action.cli.run_options import add_run_options, requests_from, terms_from
from truegreen_action.runner.batch import record, run_requests
from truegreen_action.runner.run import no_tests_receipt
from truegreen_action.runner.signals import stop_on_signals
from truegreen_action.runner.workspace import open_workspace
from truegreen_core.receipts.receipt import RunReceipt

SUMMARY = "Run checks, or a command after `--`, and record what ran on which tree."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    parser.add_argument(
        "--baseline", action="store_true", help="run each failure again on the base commit"
    )


def run(arguments: argparse.Namespace) -> int:
    workspace = open_workspace(Path.cwd(), arguments.base)
    requests = requests_from(arguments, workspace, Path.cwd())
    progress = Progress(as_json=arguments.json)
    receipts: list[RunReceipt] = []

    def keep(receipt: RunReceipt) -> None:
        record(workspace, receipt)
        progress.conclude(receipt)
        receipts.append(receipt)

    with stop_on_signals() as stop:
        terms = terms_from(arguments, progress, stop)
        for receipt in run_requests(
            workspace, requests, terms, baseline=arguments.baseline, announce=progress.announce
        ):
            keep(receipt)
        not_run = [request.name or "the command" for request in requests[len(receipts) :]]
        if workspace.policy.tests == "none" and not (arguments.checks or arguments.command):
            keep(no_tests_receipt(workspace, terms))
    if len(receipts) > 1:
        progress.say(_summary(receipts))
    if not_run:
        progress.say(f"Interrupted, so not run: {', '.join(not_run)}.")
    if arguments.json:
        print_json({"receipts": [receipt.model_dump(mode="json") for receipt in receipts]})
    is_green = not not_run and all(receipt.is_green for receipt in receipts)
    return exit_codes.GREEN if is_green else exit_codes.NOT_GREEN


def _summary(receipts: list[RunReceipt]) -> str:
    others = [f"{each.check or 'tests'} ({each.outcome})" for each in receipts if not each.is_green]
    summary = f"{len(receipts) - len(others)} of {len(receipts)} green."
    return f"{summary} Not green: {', '.join(others)}." if others else summary
