"""`truegreen plan`: what a stage needs for this change, and how each check stands."""

import argparse

from truegreen_action import exit_codes
from truegreen_action.cli.plan_options import (
    add_app_options,
    add_base_option,
    add_stage_option,
    planner_from,
)
from truegreen_action.cli.plan_output import print_report
from truegreen_action.planning.report import Report
from truegreen_core.policy.stages import Stage

SUMMARY = "Show what is proven, what is missing and what an edit invalidated."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_stage_option(parser)
    add_base_option(parser)
    add_app_options(parser)


def run(arguments: argparse.Namespace) -> int:
    planner = planner_from(arguments)
    print_report(Report(planner, planner.plan(Stage(arguments.stage))), as_json=arguments.json)
    return exit_codes.GREEN
