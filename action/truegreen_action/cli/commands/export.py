"""`truegreen export`: write a ledger as JSON Lines, or verify such a file offline."""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_answer
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import DamagedLedgerError, Ledger
from truegreen_action.remote.connection import connect
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.ledger import LEDGER_ROUTE, LedgerPage, read_head
from truegreen_core.history.chain import BrokenChainError, ChainHead, Entry, verify_chain
from truegreen_core.history.in_toto import statement_of

SUMMARY = "Write the ledger as JSON Lines or in-toto statements, or verify an exported file."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--remote", action="store_true", help="the App's ledger of this repository, not the clone's"
    )
    source.add_argument("--verify", type=Path, metavar="FILE", help="check an exported file")
    parser.add_argument(
        "--format", choices=("jsonl", "in-toto"), default="jsonl", help="default: jsonl"
    )
    parser.add_argument(
        "--head",
        metavar="N:HASH",
        help="with --verify: a head, as from a published check, that the file must pass through",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.verify:
        anchor = None if arguments.head is None else read_head(arguments.head)
        return _verify(arguments.verify, anchor, as_json=arguments.json)
    if arguments.head is not None:
        raise TruegreenError("--head goes with --verify FILE.")
    repository = Repository.open(Path.cwd())
    entries = _remote(repository) if arguments.remote else _local(repository)
    try:
        for entry in entries:
            line = statement_of(entry) if arguments.format == "in-toto" else entry.model_dump()
            if line:
                print(json.dumps(line, separators=(",", ":")))
    except (BrokenChainError, DamagedLedgerError) as error:
        raise _NotIntactError(f"{error} The export is incomplete.") from None
    return exit_codes.GREEN


class _NotIntactError(TruegreenError):
    exit_code = exit_codes.NOT_GREEN


def _local(repository: Repository) -> Iterator[Entry]:
    ledger = Ledger.of(repository)
    ledger.verify()
    yield from ledger.entries()


def _remote(repository: Repository) -> Iterator[Entry]:
    connection = connect(repository)
    if connection is None:
        raise TruegreenError("No App is set. Run `truegreen login --app-url URL`.")
    head, end = ChainHead(), None
    while end is None or head.sequence < end.sequence:
        reply = connection.client.get(connection.route(LEDGER_ROUTE), {"after": head.sequence})
        page = reply.read(LedgerPage)
        end = end or page.head.head  # what is added meanwhile is left for the next export
        entries = [entry for entry in page.entries if entry.sequence <= end.sequence]
        if not entries and head != end:
            raise BrokenChainError(head.sequence + 1, "it was removed")
        head = verify_chain(entries, after=head)
        yield from entries
    if head != end:
        raise BrokenChainError(head.sequence, "it is not the App's recorded head")


def _verify(file: Path, anchor: ChainHead | None, *, as_json: bool) -> int:
    try:
        with file.open("rb") as lines:
            head = _verified_head(_entries_in(lines), anchor)
    except BrokenChainError as broken:
        text = str(broken)
        answer = {"intact": False, "broken_at": broken.sequence, "message": text}
    else:
        text = f"The file is intact. Entries: {head.sequence}. Head: {head.sequence}:{head.hash}"
        if anchor is None:
            text += "\nOnly --head can show that it was cut short, or rewritten as a whole."
        answer = {"intact": True, "entries": head.sequence, "head": head.hash}
    print_answer(answer, text, as_json=as_json)
    return exit_codes.GREEN if answer["intact"] else exit_codes.NOT_GREEN


def _entries_in(lines: Iterable[bytes]) -> Iterator[Entry]:
    for number, line in enumerate(filter(bytes.strip, lines), start=1):
        try:
            yield Entry.model_validate_json(line)
        except ValidationError:
            raise BrokenChainError(number, "its line is not a ledger entry in UTF-8") from None


def _verified_head(entries: Iterable[Entry], anchor: ChainHead | None) -> ChainHead:
    head = ChainHead()
    for entry in entries:
        head = verify_chain([entry], after=head)
        if anchor and anchor.sequence == head.sequence and anchor != head:
            raise BrokenChainError(head.sequence, "--head has another hash, so it was rewritten")
    if anchor and anchor.sequence > head.sequence:
        raise BrokenChainError(head.sequence + 1, "the file ends before the entry of --head")
    if head.sequence == 0:
        raise BrokenChainError(1, "the file has no entries")
    return head
