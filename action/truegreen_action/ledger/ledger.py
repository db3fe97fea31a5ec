"""An append-only file of chained entries, one JSON object a line.

A second file holds the chain's head, which is what shows that the last entries were removed. It is
written after the entry, so a crash can leave it behind the ledger but never ahead.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

from filelock import FileLock, Timeout
from pydantic import ValidationError

from truegreen_action.git.repository import Repository
from truegreen_action.ledger.lines import lines_backwards, lines_forwards, unended_line
from truegreen_core.errors import TruegreenError
from truegreen_core.history.chain import (
    BrokenChainError,
    ChainHead,
    Entry,
    Event,
    next_entry,
    verify_chain,
)

_LOCK_SECONDS = 60


class DamagedLedgerError(TruegreenError):
    def __init__(self, broken: BrokenChainError, folder: Path) -> None:
        super().__init__(
            f"{broken} Restore {folder} from a backup, or move it away and run the checks again."
        )
        self.sequence = broken.sequence


class UnwritableLedgerError(TruegreenError):
    def __init__(self, error: OSError, folder: Path) -> None:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        fix = "Free some space" if is_full else "Allow writing to that folder"
        super().__init__(
            f"Nothing can be recorded in {folder}: {error.strerror}. {fix}, then try again."
        )


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @classmethod
    def of(cls, repository: Repository) -> Self:
        return cls(repository.common_directory / "truegreen")

    @property
    def path(self) -> Path:
        return self.folder / "ledger.jsonl"

    @property
    def head_path(self) -> Path:
        return self.folder / "head.json"

    def append(self, event: Event) -> Entry:
        """Durable when it returns. It reads only the ledger's last line."""
        with self.writing() as file:
            size = _mend(file)
            last = _parse(next(lines_backwards(file, size), b""))
            recorded = self._recorded_head()
            # Follow the recorded head past any damage, so that new entries never cover it up.
            is_ahead = last is not None and last.sequence > recorded.sequence
            head = last.head if last and is_ahead else recorded
            entry = next_entry(head, event, datetime.now(UTC))
            file.write(entry.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
            self._record_head(entry.head)
        return entry

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """The locked file. Raises UnwritableLedgerError."""
        try:
            with self._locked(), self.path.open("a+b") as file:
                yield file
        except OSError as error:
            raise UnwritableLedgerError(error, self.folder) from None

    def entries(self) -> Iterator[Entry]:
        """Oldest first and unverified. Raises DamagedLedgerError at a line that is no entry."""
        with self._explained():
            yield from self._entries(self._extent()[0])

    def newest_first(self) -> Iterator[Entry]:
        """Read from the end, each entry checked against the one after it.

        Raises DamagedLedgerError, so that nobody acts on an edited entry or misses a removed one.
        """
        with self._explained():
            size, recorded = self._extent()
            expected: ChainHead | None = None
            for line in self._lines(size, backwards=True):
                entry = _parse(line)
                if entry is None:
                    raise BrokenChainError((expected or recorded).sequence, "it cannot be read")
                if expected is None:
                    _refuse_if_shortened(entry.head, recorded)
                elif entry.head != expected:
                    raise BrokenChainError(expected.sequence, "it was removed, moved or replaced")
                expected = ChainHead(sequence=entry.sequence - 1, hash=entry.previous)
                verify_chain([entry], after=expected)
                _refuse_if_replaced(entry, recorded)
                yield entry
            if (expected or recorded) != ChainHead():
                raise BrokenChainError(1, "it was removed")

    def verify(self) -> ChainHead:
        """Check the whole chain in constant memory. Raises DamagedLedgerError."""
        with self._explained():
            size, recorded = self._extent()
            head = ChainHead()
            for entry in self._entries(size):
                head = verify_chain([entry], after=head)
                _refuse_if_replaced(entry, recorded)
            _refuse_if_shortened(head, recorded)
            # Only a crash during the very first append leaves an entry with no head.
            if head.sequence > 1 and recorded.sequence == 0:
                raise BrokenChainError(head.sequence, "the record of the chain's head is gone")
            return head

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenChainError as broken:
            raise DamagedLedgerError(broken, self.folder) from None

    def _entries(self, size: int) -> Iterator[Entry]:
        for number, line in enumerate(self._lines(size, backwards=False), start=1):
            entry = _parse(line)
            if entry is None:
                raise BrokenChainError(number, "it cannot be read")
            yield entry

    def _lines(self, size: int, *, backwards: bool) -> Iterator[bytes]:
        if size:
            with self.path.open("rb") as file:
                yield from (lines_backwards if backwards else lines_forwards)(file, size)

    def _extent(self) -> tuple[int, ChainHead]:
        """The size and head at one moment. Bytes before that size never change."""
        if not self.folder.exists():
            return 0, ChainHead()
        with suppress(UnwritableLedgerError), self.writing() as file:
            return _mend(file), self._recorded_head()
        # With no lock the head is read first, as it must never be ahead of the entries.
        recorded = self._recorded_head()
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            unended, size = unended_line(file), file.seek(0, os.SEEK_END)
            return size + 1 if _parse(unended) else size - len(unended), recorded
        return 0, recorded

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        try:
            with FileLock(self.folder / "lock", timeout=_LOCK_SECONDS):
                yield
        except Timeout:
            raise TruegreenError(
                f"Another process has held the ledger in {self.folder} for {_LOCK_SECONDS} s. "
                "Resume or end it, then try again."
            ) from None

    def _recorded_head(self) -> ChainHead:
        try:
            return ChainHead.model_validate_json(self.head_path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return ChainHead()

    def _record_head(self, head: ChainHead) -> None:
        draft = self.head_path.with_suffix(".new")
        with draft.open("wb") as file:
            file.write(head.model_dump_json().encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.head_path)


def _mend(file: BinaryIO) -> int:
    """End a whole entry that lacks its line break, drop a torn one, and return the size."""
    if unended := unended_line(file):
        size = file.seek(0, os.SEEK_END)
        if _parse(unended):
            file.write(b"\n")
        else:
            file.truncate(size - len(unended))
    return file.seek(0, os.SEEK_END)


def _parse(line: bytes) -> Entry | None:
    try:
        return Entry.model_validate_json(line)
    except ValidationError:
        return None


def _refuse_if_shortened(last: ChainHead, recorded: ChainHead) -> None:
    if last.sequence < recorded.sequence:
        raise BrokenChainError(last.sequence + 1, "it was removed, with any that followed it")


def _refuse_if_replaced(entry: Entry, recorded: ChainHead) -> None:
    if entry.sequence == recorded.sequence and entry.hash != recorded.hash:
        raise BrokenChainError(entry.sequence, "it is not the entry that was recorded there")
