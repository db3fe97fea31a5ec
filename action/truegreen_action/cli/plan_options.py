"""The options of the commands that plan."""

import argparse
import os
from pathlib import Path

from truegreen_action.planning.planner import Planner
from truegreen_action.planning.remote import AppUse
from truegreen_core.errors import TruegreenError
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


def add_app_options(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--offline", action="store_true", help="leave the App out; also $TRUEGREEN_OFFLINE=1"
    )
    choice.add_argument(
        "--pull",
        type=int,
        metavar="N",
        help="the pull request on the App (default: the one of this branch or commit)",
    )


def add_stage_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stage", choices=STAGES, default="task", help="the gate to plan for (default: task)"
    )


def planner_from(arguments: argparse.Namespace) -> Planner:
    if arguments.pull is not None and arguments.pull < 1:
        raise TruegreenError("`--pull` takes a pull request's number.")
    planner = Planner.open(Path.cwd(), arguments.base, AppUse(arguments.offline, arguments.pull))
    if arguments.pull and planner.available.bundle is None and not planner.available.app_fault:
        raise TruegreenError("`--pull` needs an App. Connect one with `truegreen login`.")
    return planner
