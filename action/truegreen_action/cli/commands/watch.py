"""`truegreen watch`: wait until the verdict no longer describes the checkout."""

import argparse
import math
import time

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.cli.run_options import duration
from truegreen_action.cli.standing_output import (
    exit_code,
    standing_here,
    standing_json,
    standing_text,
)
from truegreen_action.git.snapshot import paths_between
from truegreen_action.planning.status import Standing, State
from truegreen_action.runner.workspace import Workspace
from truegreen_core.receipts.bounds import FileList
from truegreen_core.receipts.describe import describe_files

SUMMARY = "Wait until HEAD moves or the working tree changes, then exit 11."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--interval", type=duration, default=1.0, metavar="TIME", help="between looks (default: 1s)"
    )
    parser.add_argument(
        "--timeout",
        type=duration,
        default=math.inf,
        metavar="TIME",
        help="give up after this long, and exit as `status` does",
    )


def run(arguments: argparse.Namespace) -> int:
    workspace, standing = standing_here()
    if not arguments.json:
        print_text(standing_text(standing))
    drift = None
    if standing.state is not State.STALE and any(
        check.state is not State.MISSING for check in standing.checks
    ):
        drift = _wait_for_drift(workspace, standing, arguments.interval, arguments.timeout)
        _, standing = standing_here()
    if arguments.json:
        print_json({**standing_json(standing), "drift": drift})
    elif drift:
        print_text(f"Drifted: {drift}")
    return exit_codes.STALE if drift else exit_code(standing)


def _wait_for_drift(
    workspace: Workspace, standing: Standing, interval: float, timeout: float
) -> str | None:
    deadline, start = time.monotonic() + timeout, standing.snapshot
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(interval, left))
        now = workspace.snapshot(standing.reports)
        assert now is not None and workspace.repository is not None, "a checkout is being watched"
        if now.commit != start.commit:
            return "HEAD moved."
        if changed := paths_between(workspace.repository, start, now):
            return f"{describe_files(FileList.of(changed))} changed."
    return None
