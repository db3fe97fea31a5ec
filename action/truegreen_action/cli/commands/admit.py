"""`truegreen admit`: say whether a shell command should run, without running it."""

import argparse
import os
import shlex
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.agents.admit import admit_command
from truegreen_action.cli.output import print_answer
from truegreen_action.cli.plan_options import add_base_option
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.work import WorkLabels
from truegreen_action.planning.admission import Admission
from truegreen_action.runner.workspace import open_workspace
from truegreen_core.errors import TruegreenError
from truegreen_core.planning.admission.decision import Answer

SUMMARY = "Match a command against the checks, and answer admit, deny (exit 12) or ad hoc."

_OPERATORS = ("&&", "||", ";", "|")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(takes_command=True)
    parser.usage = "%(prog)s [options] -- COMMAND ..."
    parser.add_argument(
        "--reason",
        default=os.environ.get("TRUEGREEN_REASON") or None,
        help="why a broad check should run; also $TRUEGREEN_REASON",
    )
    add_base_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.command:
        raise TruegreenError("Give the command after `--`.")
    workspace = open_workspace(Repository.open(Path.cwd()).root, arguments.base)
    work = WorkLabels(
        reason=arguments.reason,
        task_ref=os.environ.get("TRUEGREEN_TASK_REF") or None,
        session_id=os.environ.get("TRUEGREEN_SESSION_ID") or None,
    )
    admission = Admission(workspace, "admit", work, base_ref=arguments.base)
    ruling = admit_command(admission, _shell_text(arguments.command), Path.cwd().resolve())
    print_answer(ruling.json(), ruling.text, as_json=arguments.json)
    return exit_codes.DENIED if ruling.deciding.answer is Answer.DENY else exit_codes.GREEN


def _shell_text(words: list[str]) -> str:
    if len(words) == 1:
        return words[0]
    return " ".join(word if word in _OPERATORS else shlex.quote(word) for word in words)
