"""`truegreen status`: read the local verdict back."""

import argparse

from truegreen_action.cli.output import print_json, print_text
from truegreen_action.cli.standing_output import (
    exit_code,
    standing_here,
    standing_json,
    standing_text,
)

SUMMARY = "Show the verdict for this commit and working tree; exit 0 only if fresh and green."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no options of its own."""


def run(arguments: argparse.Namespace) -> int:
    _, standing = standing_here()
    if arguments.json:
        print_json(standing_json(standing))
    else:
        print_text(standing_text(standing))
    return exit_code(standing)
