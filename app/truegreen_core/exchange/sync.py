"""How a clone's ledger reaches the App, and which entries an App can take."""

import json
from typing import Annotated, Any

from pydantic import AwareDatetime, BeforeValidator, Field, TypeAdapter, ValidationError

from truegreen_core.exchange.refusal import Refusal, Reply
from truegreen_core.history.catalogue import VERIFICATION, declaration
from truegreen_core.history.chain import GENESIS, ChainHead, Entry
from truegreen_core.model import Frozen
from truegreen_core.verdict.findings import quote

# Both lie under a repository's route.
LEASE_ROUTE = "/sync/{clone}/lease"
ENTRIES_ROUTE = "/sync/{clone}/entries"
ID_PATTERN = r"[0-9a-f]{32}"
MAX_BATCH_ENTRIES = 50  # a batch is one transaction, and on SQLite webhooks wait for it
MAX_BATCH_BYTES = 16 * 1024 * 1024

_UPGRADE = "Upgrade the App, then run `truegreen sync` again."
START_AFRESH = "Move the ledger's folder away, run the checks again, and sync."
NEW_CHAIN = "If the clone was copied or restored from a backup, run `truegreen sync --new-chain`."


def _version_or_first(value: Any) -> int:
    return value if type(value) is int and value >= VERIFICATION else VERIFICATION


class Position(Reply):
    """The last entry of this clone's chain that the App has."""

    sequence: int = Field(ge=0)
    hash: str

    @property
    def head(self) -> ChainHead:
        return ChainHead(sequence=self.sequence, hash=self.hash)


class Lease(Reply):
    """The limits of one sync. It locks nothing: a batch is taken only where the chain ends."""

    interface_version: Annotated[int, BeforeValidator(_version_or_first)] = VERIFICATION
    position: Position = Position(sequence=0, hash=GENESIS)
    max_entries: int = Field(MAX_BATCH_ENTRIES, ge=1)
    max_bytes: int = MAX_BATCH_BYTES


class Batch(Frozen):
    entries: tuple[Entry, ...] = Field(min_length=1, max_length=MAX_BATCH_ENTRIES)


class Remark(Refusal):
    """Why one entry was held, or why its receipt is not evidence."""

    sequence: int


class Acknowledgement(Reply):
    position: Position
    stored: int = 0  # entries that the App did not have
    held: Remark | None = None
    remarks: tuple[Remark, ...] = ()


def hold_for_version(entry: Entry, interface_version: int) -> Remark | None:
    """What a client can tell before it sends. An unknown type is for the App to judge."""
    declared = declaration(entry.event.get("type"))
    if declared is None or declared.interface_version <= interface_version:
        return None
    cause = (
        f"`{declared.type}` needs interface version {declared.interface_version}, "
        f"and the App has version {interface_version}."
    )
    return Remark(sequence=entry.sequence, code="interface-too-old", cause=cause, remedy=_UPGRADE)


def reason_to_hold(entry: Entry, interface_version: int) -> Remark | None:
    """None if an App of this version can take the entry exactly as it is."""

    def held(code: str, cause: str, remedy: str) -> Remark:
        return Remark(sequence=entry.sequence, code=code, cause=cause, remedy=remedy)

    name = entry.event.get("type")
    declared = declaration(name)
    if declared is None:
        return held("event-unknown", f"The App does not know {quote(str(name))}.", _UPGRADE)
    if not declared.may_be_sent:
        return held("event-reserved", f"Only the App writes `{name}`.", START_AFRESH)
    if too_new := hold_for_version(entry, interface_version):
        return too_new
    if not _is_a_time(entry.recorded_at):
        return held("entry-invalid", "Its `recorded_at` is not a time.", START_AFRESH)
    try:
        declared.shape.model_validate_json(json.dumps(entry.event), strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        place = quote(".".join(map(str, fault["loc"])))
        cause = f"The App cannot read {place} of `{name}`: {quote(fault['msg'])}."
        return held("event-unreadable", cause, _UPGRADE)
    return None


_TIME = TypeAdapter(AwareDatetime)


def _is_a_time(text: str) -> bool:
    try:
        _TIME.validate_python(text)
    except ValidationError:
        return False
    return "T" in text and text.endswith("Z")
