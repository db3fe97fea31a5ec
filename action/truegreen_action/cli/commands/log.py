"""`truegreen log`: list the local ledger's events, or verify its chain."""

import argparse
from collections import deque
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_answer, print_json, print_text
from truegreen_action.cli.run_options import whole_number
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.events import event_of
from truegreen_action.ledger.ledger import DamagedLedgerError, Ledger
from truegreen_action.runner.receipt_text import receipt_headline
from truegreen_core.history.admission_events import (
    AdmissionDecided,
    StoppedUnproven,
    VerificationPlanned,
    VerificationRequested,
)
from truegreen_core.history.chain import Entry
from truegreen_core.history.run_events import UnionVerified, VerificationExecuted
from truegreen_core.receipts.describe import (
    describe_confinement,
    describe_reference,
    describe_set,
    short,
)

SUMMARY = "List the events in the local ledger, or verify its hash chain."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verify", action="store_true", help="find an edited, removed or reordered event"
    )
    parser.add_argument(
        "-n", "--limit", type=whole_number, metavar="N", help="show only the last N events"
    )


def run(arguments: argparse.Namespace) -> int:
    ledger = Ledger.of(Repository.open(Path.cwd()))
    if arguments.verify:
        return _verify(ledger, as_json=arguments.json)
    entries = ledger.entries()
    if arguments.limit is not None:
        entries = iter(deque(entries, maxlen=arguments.limit))
    if arguments.json:
        print_json({"entries": [entry.model_dump(mode="json") for entry in entries]})
        return exit_codes.GREEN
    shown = False
    for entry in entries:
        print_text(f"{entry.sequence:>4}  {entry.recorded_at}  {_summary(entry)}")
        shown = True
    if not shown:
        print_text("No events. `truegreen run` records one for each check.")
    return exit_codes.GREEN


def _verify(ledger: Ledger, *, as_json: bool) -> int:
    try:
        head = ledger.verify()
    except DamagedLedgerError as error:
        text, answer = str(error), {"broken_at": error.sequence, "message": str(error)}
        code = exit_codes.NOT_GREEN
    else:
        text = f"The ledger is intact. Entries: {head.sequence}. Head: {head.hash}"
        answer, code = {"entries": head.sequence, "head": head.hash}, exit_codes.GREEN
    print_answer({"intact": code == exit_codes.GREEN, **answer}, text, as_json=as_json)
    return code


def _summary(entry: Entry) -> str:
    name = str(entry.event.get("type"))
    if executed := event_of(entry, VerificationExecuted):
        words = (receipt_headline, describe_set, describe_reference, describe_confinement)
        return f"{name}  {'; '.join(describe(executed.receipt) for describe in words)}"
    if union := event_of(entry, UnionVerified):
        pair = f"{short(union.head_sha)} onto {union.trunk} at {short(union.trunk_sha)}"
        return f"{name}  {union.verdict}: {pair}"
    if admitted := event_of(entry, AdmissionDecided):
        return f"{name}  {admitted.decision.answer}: {admitted.decision.why}"
    if stopped := event_of(entry, StoppedUnproven):
        return f"{name}  {' '.join(stopped.unmet.split())}"
    if planned := event_of(entry, VerificationPlanned):
        states = (f"{line.check} {line.state} ({line.reason})" for line in planned.checks)
        return f"{name}  {planned.stage}: {', '.join(states)}"
    if requested := event_of(entry, VerificationRequested):
        request = requested.request
        verb = "withdraws" if request.withdrawn else "requires"
        return f"{name}  {request.user} {verb} {request.target}: {request.reason}".rstrip(": ")
    return name
