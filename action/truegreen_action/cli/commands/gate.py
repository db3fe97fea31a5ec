"""`truegreen gate`: whether a stage has all the evidence that it needs."""

import argparse

from truegreen_action.cli.plan_options import STAGES, add_app_options, add_base_option, planner_from
from truegreen_action.cli.plan_output import gate_exit_code, print_report
from truegreen_action.planning.report import Report
from truegreen_core.policy.stages import Stage

SUMMARY = "Judge a stage's gate: exit 0 if it is met, 11 if it is only stale, else 10."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stage", choices=STAGES, metavar="STAGE", help=", ".join(STAGES))
    add_base_option(parser)
    add_app_options(parser)


def run(arguments: argparse.Namespace) -> int:
    planner = planner_from(arguments)
    report = Report(planner, planner.plan(Stage(arguments.stage)))
    print_report(report, as_json=arguments.json)
    return gate_exit_code(report.verdict)
