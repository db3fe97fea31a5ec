"""The `truegreen` command: finds the named command's module, and is the boundary for errors.

Only that module is imported, so a command starts as fast as its own imports allow. A command that
sets the default `takes_command=True` receives the words after `--`, untouched, as `command`.
"""

import argparse
import atexit
import gc
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from truegreen_action import exit_codes
from truegreen_action.cli import commands
from truegreen_action.cli.output import print_answer, print_json, print_text
from truegreen_core.errors import InvalidFileError, TruegreenError

_DESCRIPTION = "Run checks, and keep receipts of what really ran on which tree."
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
# These begin with a snapshot, for which git can read the tree while their modules are imported.
_READ_AHEAD = ("run", "plan", "gate", "status")


class UsageError(TruegreenError):
    """The words on the command line make no sense."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Most objects come from imports and live to the end. Scanning them slows a short run.
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        _leave_out_pydantic_plugins()
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        code = _run_guarded(words)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again on its way out, and would complain once more.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return exit_codes.PIPE_CLOSED
    return code


def _leave_out_pydantic_plugins() -> None:
    """Pydantic would search every installed package for them, and load the project's own.

    Its variable for this would reach the checks, and still costs the import of the search.
    """
    loader = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple
    sys.modules.setdefault(loader.__name__, loader)


def _run_guarded(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    own, passed_on = words[:split], words[split:]
    try:
        return _dispatch(own, passed_on)
    except BrokenPipeError:
        raise
    except (TruegreenError, OSError) as error:
        if os.environ.get("TRUEGREEN_TRACEBACK"):
            raise
        _report(error, as_json="--json" in own)
        return int(getattr(error, "exit_code", exit_codes.REFUSED))
    except KeyboardInterrupt:
        _report(TruegreenError("Interrupted."), as_json="--json" in own)
        return exit_codes.INTERRUPTED


def _dispatch(own: list[str], passed_on: list[str]) -> int:
    name = next((word for word in own if word != "--json"), None)
    if name is None or name not in _command_modules():
        return _run_without_command(own)
    if name not in _READ_AHEAD:
        return _run_command(name, own, passed_on)
    from truegreen_action.git.reading import read_ahead

    with read_ahead(Path()):
        return _run_command(name, own, passed_on)


def _run_command(name: str, own: list[str], passed_on: list[str]) -> int:
    module = import_module(_command_modules()[name])
    parser = _Parser(prog=f"truegreen {name}", description=module.SUMMARY, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print JSON, and only that, on stdout")
    module.add_arguments(parser)
    rest = list(own)
    rest.remove(name)
    return int(module.run(_parse(parser, rest, passed_on)))


def _parse(parser: _Parser, own: list[str], passed_on: list[str]) -> argparse.Namespace:
    # argparse would mix the words after `--` with other positionals, and drop a second `--`.
    if parser.get_default("takes_command"):
        arguments, unknown = parser.parse_known_intermixed_args(own)
        if unknown:
            hint = "" if passed_on else ". To run a command, put `--` before it"
            parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
        arguments.command = passed_on[1:]
        if passed_on and not arguments.command:
            parser.error("a command must follow `--`")
        return arguments
    return parser.parse_args([*own, *passed_on])


def _command_modules() -> dict[str, str]:
    return {
        module.name.replace("_", "-"): f"{commands.__name__}.{module.name}"
        for module in pkgutil.iter_modules(commands.__path__)
    }


def _run_without_command(words: list[str]) -> int:
    parser = _Parser(prog="truegreen", description=_DESCRIPTION, allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.add_argument("--json", action="store_true", help=argparse.SUPPRESS)
    listed = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, module in _command_modules().items():
        listed.add_parser(name, help=import_module(module).SUMMARY)
    arguments = parser.parse_args(words)
    if not arguments.version:
        parser.error(f"name a command: {', '.join(_command_modules())}")
    version = import_module("importlib.metadata").version("truegreen")
    print_answer({"version": version}, f"truegreen {version}", as_json=arguments.json)
    return exit_codes.GREEN


def _report(error: Exception, *, as_json: bool) -> None:
    print_text(f"truegreen: {error}", sys.stderr)
    if as_json:
        problems = error.problems if isinstance(error, InvalidFileError) else ()
        print_json({"error": {"message": str(error), "problems": [vars(p) for p in problems]}})
