"""The `truegreen-app` command. Each module of `commands` is a sub-command of its name.

A sub-command has `SUMMARY`, `add_arguments(parser)` and `run(arguments) -> int`.
"""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from truegreen_core.errors import TruegreenError

EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser(words[0] if words else None).parse_args(words)
    try:
        return int(arguments.run(arguments))
    except TruegreenError as error:
        print(f"truegreen-app: {error}", file=sys.stderr)
        return EXIT_ERROR
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _parser(wanted: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="truegreen-app", description="Run and look after the Truegreen GitHub App."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('truegreen')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = _command_names()
    # Only help needs them all, so a command does not pay for the others' imports.
    for name in [wanted] if wanted in names else names:
        module = import_module(f"{__package__}.commands.{name}")
        command = commands.add_parser(str(name), help=module.SUMMARY, description=module.SUMMARY)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _command_names() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("commands"))])
    return sorted(found.name for found in modules)
