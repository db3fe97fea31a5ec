"""`truegreen evidence`: the receipts that a stage's plan rests on."""

import argparse

from truegreen_action.cli import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.cli.plan_options import STAGES, add_base_option, planner_from
from truegreen_action.cli.plan_output import line_text
from truegreen_action.cli.receipt_text import receipt_text
from truegreen_action.planning.report import Report
from truegreen_action.runner.request import named_requests
from truegreen_core.policy.stages import Stage

SUMMARY = "Show the receipt behind each check: what proves it, failed or went stale."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="default: all")
    parser.add_argument(
        "--stage", choices=STAGES, default="completion", help="the gate (default: completion)"
    )
    add_base_option(parser)


def run(arguments: argparse.Namespace) -> int:
    planner = planner_from(arguments)
    named_requests(planner.policy, arguments.checks)  # refuses an unknown name
    report = Report(planner, planner.plan(Stage(arguments.stage)))
    found = [
        (report.line(check, standing), standing.evidence)
        for check in report.plan.checks
        if check.name in (arguments.checks or [check.name])
        for standing in check.standings
        if standing.evidence
    ]
    if arguments.json:
        entries = [
            {**vars(line), **evidence.model_dump(mode="json", include={"trust", "url", "receipt"})}
            for line, evidence in found
        ]
        print_json({"stage": arguments.stage, "evidence": entries})
    else:
        texts = [f"{line_text(line)}\n{receipt_text(each.receipt)}" for line, each in found]
        print_text("\n\n".join(texts) or "There is no receipt yet. `truegreen run` makes them.")
    return exit_codes.GREEN
