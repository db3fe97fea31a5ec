"""How a repository's ledger is read from the App, and how a head is written down."""

import re

from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.refusal import Reply
from truegreen_core.exchange.sync import Position
from truegreen_core.history.chain import ChainHead, Entry

LEDGER_ROUTE = "/ledger"  # under a repository's route

# Also as a check's last line has it, with a space and backticks.
_HEAD = re.compile(r"([0-9]{1,18}): ?`?([0-9a-f]{64})`?")


class LedgerPage(Reply):
    entries: tuple[Entry, ...]  # oldest first
    head: Position  # of the whole ledger, when this page was read


def read_head(text: str) -> ChainHead:
    if found := _HEAD.fullmatch(text.strip()):
        return ChainHead(sequence=int(found[1]), hash=found[2])
    raise TruegreenError(
        "--head must be N:HASH, an entry's number and its 64 digits, as at the end of a check."
    )
