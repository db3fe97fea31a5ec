"""`truegreen sync`: send the local ledger to the App."""

import argparse
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_answer
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.remote.clone import clone_id
from truegreen_action.remote.connection import connect
from truegreen_action.remote.send import Synced, sync_ledger
from truegreen_core.errors import TruegreenError

SUMMARY = "Send this clone's receipts and work history to the App."
_REMARKS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--new-chain",
        action="store_true",
        help="send this ledger as a clone of its own, after the App refused it as a fork",
    )


def run(arguments: argparse.Namespace) -> int:
    repository = Repository.open(Path.cwd())
    connection = connect(repository)
    if connection is None:
        raise TruegreenError("Sync is off: no App is set. Run `truegreen login --app-url URL`.")
    ledger = Ledger.of(repository)
    if arguments.new_chain:
        clone_id(ledger, renew=True)
    synced = sync_ledger(ledger, connection)
    held = synced.held and synced.held.model_dump()
    answer = vars(synced) | {"held": held, "remarks": [r.model_dump() for r in synced.remarks]}
    print_answer(answer, "\n".join(_lines(synced, connection.repository)), as_json=arguments.json)
    return exit_codes.NOT_GREEN if synced.held else exit_codes.GREEN


def _lines(synced: Synced, repository: str) -> list[str]:
    lines = [
        f"Sent {synced.sent}. The App has {synced.position} of this clone's "
        f"{synced.entries} entries for {repository}."
    ]
    if (unshown := len(synced.remarks) - _REMARKS_SHOWN) > 0:
        lines.append(f"Earlier receipts that are not evidence: {unshown}.")
    for remark in synced.remarks[-_REMARKS_SHOWN:]:
        lines.append(f"Entry {remark.sequence}: {remark.cause} {remark.remedy} ({remark.code})")
    if held := synced.held:
        lines.append(
            f"Entry {held.sequence} and all after it are held. "
            f"{held.cause} {held.remedy} ({held.code})"
        )
    return lines
