"""`truegreen record`: add an agent's or a tool's account of its work to the local ledger."""

import argparse
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.remote.record import record_work
from truegreen_core.errors import TruegreenError
from truegreen_core.history.catalogue import RECORDABLE
from truegreen_core.history.recording import recordable_shape

SUMMARY = "Record a plan, a task's progress or an investigation. None of it is evidence."

_NUMBERS = ("plan_wave", "agents_succeeded", "agents_failed", "duration_ms")
_LISTS = {"validators": "validator", "paths": "path", "agents": "agent", "models": "model"}
_FROM_ENVIRONMENT = ("task_ref", "session_id", "plan_name", "plan_wave")
_MEANINGS = {
    "wave": "one wave's task refs, with commas between; repeat it for each wave",
    "usage": "one model's usage, as a JSON object; may be repeated",
}


def _flag(field: str) -> str:
    return {**_LISTS, "waves": "wave"}.get(field, field).replace("_", "-")


def _flags() -> dict[str, list[str]]:
    """Each flag, with the event types that take it."""
    flags: dict[str, list[str]] = {}
    for name, shape in RECORDABLE.items():
        for field in shape.model_fields.keys() - {"type"}:
            flags.setdefault(_flag(field), []).append(name)
    return dict(sorted(flags.items()))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [TYPE] [--stdin] [--FIELD VALUE ...]"
    parser.add_argument("type", nargs="?", metavar="TYPE", help=", ".join(RECORDABLE))
    parser.add_argument(
        "--stdin",
        action="store_true",
        help="read the fields from a JSON object on standard input; implied without TYPE",
    )
    for flag, types in _flags().items():
        takers = "any type" if len(types) == len(RECORDABLE) else ", ".join(types)
        meaning = f"{_MEANINGS[flag]}. For {takers}" if flag in _MEANINGS else f"for {takers}"
        parser.add_argument(f"--{flag}", dest=flag, action="append", metavar="VALUE", help=meaning)


def run(arguments: argparse.Namespace) -> int:
    ledger = Ledger.of(Repository.open(Path.cwd()))
    entry = record_work(ledger, _fields(arguments))
    if arguments.json:
        print_json({"entry": entry.model_dump(mode="json")})
    else:
        recon_id = entry.event.get("recon_id")
        named = f", with --recon-id {recon_id}" if recon_id else ""
        print_text(f"Recorded {entry.event['type']} as entry {entry.sequence}{named}.")
    return exit_codes.GREEN


def _fields(arguments: argparse.Namespace) -> dict[str, Any]:
    """A flag beats standard input, which beats the environment."""
    wants_stdin = arguments.stdin or not (arguments.type or sys.stdin.isatty())
    fields = _object(sys.stdin.buffer.read() or b"{}", "Standard input") if wants_stdin else {}
    if arguments.type and fields.setdefault("type", arguments.type) != arguments.type:
        raise TruegreenError("The command and standard input name different types. Give one.")
    shape = recordable_shape(fields.get("type"))
    own = {_flag(field): field for field in shape.model_fields}
    for flag in _flags():
        if texts := getattr(arguments, flag):
            if flag not in own:
                offered = ", ".join(f"--{each}" for each in own if each != "type")
                raise TruegreenError(f"`{fields['type']}` has no --{flag}. It takes {offered}.")
            fields[own[flag]] = _value(own[flag], texts)
    for field in _FROM_ENVIRONMENT:
        text = os.environ.get(f"TRUEGREEN_{field.upper()}")
        if text and field in shape.model_fields and field not in fields:
            fields[field] = _value(field, [text])
    if fields["type"] == "plan_run":
        fields.setdefault("trigger", "cli")
    return fields


def _value(field: str, texts: list[str]) -> Any:
    if field == "waves":
        return [[ref.strip() for ref in text.split(",") if ref.strip()] for text in texts]
    if field == "usage":
        return [_object(text, "--usage") for text in texts]
    if field in _LISTS:
        return texts
    if len(texts) > 1:
        raise TruegreenError(f"Give --{_flag(field)} only once.")
    whole = field in _NUMBERS and re.fullmatch(r"(\d{1,19})(?:\.0+)?", texts[0])
    return int(whole[1]) if whole else texts[0]


def _object(text: str | bytes, source: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TruegreenError(f"{source} is not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise TruegreenError(f"{source} must be one JSON object.")
    return value
