"""`truegreen evidence`: the receipts that a stage's plan rests on."""

import argparse
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.cli.plan_options import STAGES, add_app_options, add_base_option, planner_from
from truegreen_action.cli.plan_output import line_text
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.report import Report
from truegreen_action.runner.receipt_text import receipt_text
from truegreen_action.runner.request import named_requests
from truegreen_core.errors import TruegreenError
from truegreen_core.planning.requests import open_requests
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote

SUMMARY = "Show the receipt behind each check: what proves it, failed or went stale."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="default: all")
    parser.add_argument(
        "--stage", choices=STAGES, default="completion", help="the gate (default: completion)"
    )
    add_base_option(parser)
    add_app_options(parser)
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="save the App's whole bundle there, as JSON"
    )


def run(arguments: argparse.Namespace) -> int:
    planner = planner_from(arguments)
    named_requests(planner.policy, arguments.checks)  # refuses an unknown name
    if arguments.pull or arguments.output:
        return _show_bundle(planner, arguments)
    fault = planner.available.app_fault
    notes = [f"The App's evidence is left out. {fault}"] if fault else []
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
        print_json({"stage": arguments.stage, "evidence": entries, "notes": notes})
    else:
        texts = [f"{line_text(line)}\n{receipt_text(each.receipt)}" for line, each in found]
        texts = texts or ["There is no receipt yet. `truegreen run` makes them."]
        print_text("\n\n".join([*texts, *notes]))
    return exit_codes.GREEN


def _show_bundle(planner: Planner, arguments: argparse.Namespace) -> int:
    """All that the App has, whatever is checked out here."""
    bundle = planner.available.bundle
    if bundle is None:
        why = planner.available.app_fault or "It takes `truegreen login`, and no `--offline`."
        raise TruegreenError(f"The App's bundle could not be fetched. {why}")
    if arguments.output:
        arguments.output.write_text(bundle.model_dump_json(indent=2) + "\n", encoding="utf-8")
    shown = [
        e for e in bundle.evidence if e.receipt.check in (arguments.checks or [e.receipt.check])
    ]
    if arguments.json:
        print_json(bundle.model_copy(update={"evidence": tuple(shown)}).model_dump(mode="json"))
        return exit_codes.GREEN
    texts = [
        *(f"#{pull.number}: {pull.title or 'no check is published yet'}" for pull in bundle.pulls),
        *(f"{receipt_text(e.receipt)}\nFrom {e.user or e.trust}. {e.url}".strip() for e in shown),
        *(
            f"{quote(each.user)} requires {quote(each.target)}: {quote(each.reason)}"
            for each in open_requests(bundle.requests)
        ),
    ]
    print_text("\n\n".join(texts) or "The App has nothing that could serve this commit.")
    return exit_codes.GREEN
