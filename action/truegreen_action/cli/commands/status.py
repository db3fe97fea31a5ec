"""`truegreen status`: read the local verdict back."""

import argparse

from truegreen_action.cli.output import print_answer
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
    print_answer(standing_json(standing), standing_text(standing), as_json=arguments.json)
    return exit_code(standing)
