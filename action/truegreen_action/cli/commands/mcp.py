"""`truegreen mcp`: serve the planner's tools to an agent."""

import argparse
from pathlib import Path

from truegreen_action import exit_codes

SUMMARY = "Serve plan, run, request, explain, evidence, gate and record over MCP on stdio."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--directory",
        type=Path,
        default=Path(),
        metavar="PATH",
        help="a folder of the checkout to serve (default: the current one)",
    )


def run(arguments: argparse.Namespace) -> int:
    # The SDK takes long to import, and `truegreen --help` imports every command.
    from truegreen_action.agents.mcp_server import serve

    serve(arguments.directory.resolve(strict=True))
    return exit_codes.GREEN
