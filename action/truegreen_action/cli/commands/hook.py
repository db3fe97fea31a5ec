"""`truegreen hook`: a coding agent's pre-tool hook and stop hook."""

import argparse
import json
import os
import sys

from truegreen_action.agents.hook import Reply, answer_hook
from truegreen_action.cli.output import print_json, print_text

SUMMARY = "Answer an agent's pre-tool or stop hook, given as JSON on standard input."

_PROCEED, _DENY = 0, 2  # as agents read a hook's exit code


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stop", action="store_true", help="act as the stop hook, whatever the input says"
    )
    parser.add_argument(
        "--base",
        metavar="REF",
        default=os.environ.get("TRUEGREEN_BASE") or None,
        help="the trunk to compare with; also $TRUEGREEN_BASE",
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        reply = answer_hook(_payload(arguments), is_stop=arguments.stop, base_ref=arguments.base)
    except Exception as error:
        # The usual exit code of an error would deny every command. No gate rests on this hook.
        reply = Reply(message=f"truegreen hook judged nothing: {error}")
    if reply.denies or (reply.message and not reply.is_for_agent):
        print_text(reply.message, sys.stderr)
    if arguments.json:
        print_json({"denied": reply.denies, "message": reply.message})
    elif reply.is_for_agent and not reply.denies:
        # It carries no `permissionDecision`, so the agent's own permissions still apply.
        advice = {"hookEventName": "PreToolUse", "additionalContext": reply.message}
        print_json({"hookSpecificOutput": advice})
    elif reply.message and not reply.denies:
        # After exit 0, an agent shows standard error only in its debug log.
        print_json({"systemMessage": reply.message})
    return _DENY if reply.denies else _PROCEED


def _payload(arguments: argparse.Namespace) -> dict[str, object]:
    text = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    if arguments.stop and not text.strip():
        return {}
    try:
        payload = json.loads(text)
    except ValueError as error:
        raise ValueError(f"standard input is not JSON: {error}.") from None
    if not isinstance(payload, dict):
        raise ValueError("standard input must be one JSON object.")
    return payload
