"""Which tests a run had, and how each ended.

Unpacked, it is text. A line `#FILE` opens each file or suite. Each line after it is one letter for
the ending, then a test's name or, in a listing by file, a number of tests.
"""

import hashlib
import re
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints

from truegreen_core.model import Frozen
from truegreen_core.receipts.bounds import Sha256

# Past any of these, tests are listed by file.
MAX_NAMED_TESTS = 200_000
MAX_PACKED_LENGTH = 2_000_000
MAX_UNPACKED_BYTES = 32 << 20

_MAX_LINES = 2 * MAX_NAMED_TESTS
_COUNT = re.compile(r"[0-9]{1,9}")


class Ending(StrEnum):
    PASSED = "p"
    FAILED = "f"  # or errored. With no name, its file did not load
    SKIPPED = "s"  # or an expected failure


class TestNames(Frozen):
    """A listing as a receipt holds it."""

    __test__ = False  # Its name would make pytest collect it.

    by: Literal["test", "file"]
    digest: Sha256  # of the unpacked text
    # That text through zlib and Base64. Facts and the local ledger carry only the digest.
    packed: Annotated[
        str, StringConstraints(max_length=MAX_PACKED_LENGTH, pattern=r"^[A-Za-z0-9+/=]*$")
    ] = Field("", exclude_if=lambda text: not text)

    def unpacked(self) -> "Listing | None":
        """None if only the digest is here, or the sender's text is not what it claims."""
        try:
            raw = zlib.decompressobj().decompress(b64decode(self.packed), MAX_UNPACKED_BYTES)
        except (ValueError, zlib.error):
            return None
        if hashlib.sha256(raw).hexdigest() != self.digest or raw.count(b"\n") > _MAX_LINES:
            return None
        blocks = (each.partition("\n") for each in raw.decode(errors="replace").split("\n#")[1:])
        return Listing({file: lines for file, _, lines in blocks}, is_named=self.by == "test")

    def masked(self, mask: Callable[[str], str]) -> "TestNames | None":
        listing = self.unpacked()
        if listing is None or (hidden := listing.masked(mask)) == listing:
            return self
        return hidden.packed()


@dataclass(frozen=True)
class Listing:
    """Each file's lines stay one string, so that equal files are compared without being read."""

    blocks: Mapping[str, str]
    is_named: bool = True

    @classmethod
    def of(cls, lines: Mapping[str, Iterable[str]], *, is_named: bool = True) -> Self:
        return cls({file: "\n".join(sorted(lines[file])) for file in sorted(lines)}, is_named)

    @classmethod
    def of_counts(cls, counts: Mapping[str, Mapping[str, int]]) -> Self:
        """From each file's number of tests by `Ending`."""
        lines = {
            file: [f"{ending}{number}" for ending, number in numbers.items() if number]
            for file, numbers in counts.items()
        }
        return cls.of(lines, is_named=False)

    def tests(self, file: str, *endings: Ending) -> Counter[str]:
        """Those of one file that ended so, by name. In a listing by file every name is empty."""
        found = [each[1:] for each in self.blocks.get(file, "").split("\n") if each[:1] in endings]
        if self.is_named:
            return Counter(found)
        return +Counter({"": sum(int(each) for each in found if _COUNT.fullmatch(each))})

    def number(self, file: str, ending: Ending) -> int:
        if self.is_named:
            return f"\n{self.blocks.get(file, '')}".count(f"\n{ending}")
        return self.tests(file, ending).total()

    def total(self, *endings: Ending) -> int:
        return sum(self.number(file, ending) for file in self.blocks for ending in endings)

    def each(self, *endings: Ending) -> Iterator[tuple[str, str]]:
        """The file and name of each test that ended so."""
        for file in self.blocks:
            if any(self.number(file, ending) for ending in endings):
                yield from ((file, name) for name in self.tests(file, *endings))

    def by_file(self) -> "Listing":
        if not self.is_named:
            return self
        return Listing.of_counts(
            {file: {each: self.number(file, each) for each in Ending} for file in self.blocks}
        )

    def masked(self, mask: Callable[[str], str]) -> "Listing":
        # Few listings hold a secret, and one pass over the whole text is far quicker.
        if mask(text := self._text()) == text:
            return self
        lines: dict[str, list[str]] = {}
        for file, block in self.blocks.items():
            hidden = (each[:1] + mask(each[1:]) for each in block.split("\n"))
            lines.setdefault(mask(file), []).extend(hidden if self.is_named else [block])
        return Listing.of(lines, is_named=self.is_named)

    def packed(self) -> TestNames | None:
        """By file if the names do not fit, and None if the files do not."""
        raw = self._text().encode(errors="replace")
        if len(raw) < MAX_UNPACKED_BYTES and raw.count(b"\n") <= _MAX_LINES:
            packed = b64encode(zlib.compress(raw, 3)).decode()
            if len(packed) <= MAX_PACKED_LENGTH:
                digest = hashlib.sha256(raw).hexdigest()
                return TestNames(
                    by="test" if self.is_named else "file", digest=digest, packed=packed
                )
        return self.by_file().packed() if self.is_named else None

    def _text(self) -> str:
        return "".join(f"\n#{file}\n{block}" for file, block in self.blocks.items())
