"""The options of the commands that plan."""

import argparse
import os
from pathlib import Path

from truegreen_action.planning.planner import Planner
from truegreen_core.policy.stages import Stage

STAGES = [stage.value for stage in Stage]


def add_base_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base",
        metavar="REF",
        default=os.environ.get("TRUEGREEN_BASE") or None,
        help="the trunk to compare with (default: origin's default branch, else main); "
        "also $TRUEGREEN_BASE",
    )


def add_stage_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stage", choices=STAGES, default="task", help="the gate to plan for (default: task)"
    )


def planner_from(arguments: argparse.Namespace) -> Planner:
    return Planner.open(Path.cwd(), arguments.base)
