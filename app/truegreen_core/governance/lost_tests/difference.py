"""Compares two listings of tests."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from truegreen_core.receipts.test_names import Ending, Listing

EXECUTED = (Ending.PASSED, Ending.FAILED)
Tests = Counter[tuple[str, str]]  # by file and name

_SOURCE_FILE = re.compile(r"\S+\.(?:py|[cm]?[jt]sx?)")


def alike(*listings: Listing) -> list[Listing]:
    """Each with no more detail than all of them have."""
    if all(each.is_named for each in listings):
        return list(listings)
    coarse = [each.by_file() for each in listings]
    if any(each.blocks.keys() <= {""} for each in coarse):
        return [Listing({"": "\n".join(each.blocks.values())}, False) for each in coarse]
    return coarse


def joined(listings: Sequence[Listing]) -> Listing:
    if len(listings) == 1:
        return listings[0]
    blocks: dict[str, list[str]] = {}
    for listing in (listings := alike(*listings)):
        for file, block in listing.blocks.items():
            blocks.setdefault(file, []).append(block)
    return Listing({file: "\n".join(each) for file, each in blocks.items()}, listings[0].is_named)


@dataclass(frozen=True)
class Difference:
    """Between listings that are `alike`."""

    base: Listing
    head: Listing

    @cached_property
    def _gone_and_new(self) -> tuple[Tests, Tests]:
        gone, new = Tests(), Tests()
        for file in self._differing_files:
            before, after = self.base.tests(file, *EXECUTED), self.head.tests(file, *EXECUTED)
            gone.update({(file, name): n for name, n in (before - after).items()})
            new.update({(file, name): n for name, n in (after - before).items()})
        return gone, new

    @cached_property
    def _differing_files(self) -> list[str]:
        base, head = self.base.blocks, self.head.blocks
        return [file for file in {**base, **head} if base.get(file) != head.get(file)]

    @cached_property
    def skipped(self) -> Tests:
        """Executed on the base and now skipped, in the same file or, by name, in another."""
        newly = Tests()
        for file in (e for e in self._differing_files if self.head.number(e, Ending.SKIPPED)):
            more = self.head.tests(file, Ending.SKIPPED) - self.base.tests(file, Ending.SKIPPED)
            newly.update({(file, name): n for name, n in more.items()})
        in_place = self._gone_and_new[0] & newly
        if not self.base.is_named:
            # A new test keeps the number of executed ones level, so any further skip counts.
            is_more = self.head.total(Ending.SKIPPED) > self.base.total(Ending.SKIPPED)
            return newly if is_more else in_place
        return in_place + _matched(self.unmoved[0] - in_place, newly - in_place)

    @cached_property
    def unmoved(self) -> tuple[Tests, Tests]:
        """A test that moved to another file is the same test."""
        gone, new = self._gone_and_new
        if not self.base.is_named:
            return (gone if gone.total() > new.total() else Tests()), new
        return gone - _matched(gone, new), new - _matched(new, gone)

    @cached_property
    def falls(self) -> dict[str, tuple[int, list[str]]]:
        """For each file that executes fewer tests: how many fewer, and the names that are gone."""
        gone, new = self.unmoved
        net, names = Counter[str](), dict[str, list[str]]()
        for (file, name), number in gone.items():
            net[file] += number
            names.setdefault(file, []).append(name)
        for (file, _), number in new.items() if self.base.is_named else ():
            net[file] -= number
        return {file: (number, names[file]) for file, number in net.most_common() if number > 0}

    def left_out(self, changed: Collection[str]) -> Tests:
        """Gone from a file that is unchanged: a setting or a hook dropped them, and no edit."""
        touched = {PurePosixPath(path).name for path in changed}
        # A class inherits tests from another file, and loses them when that file is edited.
        edited_out = {
            _function(name).rpartition("::")[2]
            for file, name in self.unmoved[0]
            if name and PurePosixPath(file).name in touched
        }
        found = Tests()
        for file, (number, names) in self.falls.items():
            if _SOURCE_FILE.fullmatch(file) and PurePosixPath(file).name not in touched:
                # Cases come and go with their data, so only a whole function counts.
                still = _functions(self.head, file)
                whole = (
                    name
                    for name, function in zip(names, map(_function, names), strict=True)
                    if function not in still
                    and not ("::" in function and function.rpartition("::")[2] in edited_out)
                )
                found.update({(file, name): 1 if name else number for name in whole})
        return found


def no_longer_executed(failed: Listing, later: Sequence[Listing]) -> Iterator[tuple[str, str]]:
    """The tests that failed in one listing, and that no later one executed."""
    pending = list(failed.each(Ending.FAILED))
    for listing in later:
        if not pending:
            return
        then, now = alike(failed, listing)
        if then.is_named:
            pending = _absent_by_name(pending, Difference(then, now))
        elif now.total(*EXECUTED) >= then.total(*EXECUTED):
            return
        elif now.blocks.keys() - {""}:
            fewer = Difference(then, now).falls
            pending = [(file, name) for file, name in pending if file in fewer]
    yield from pending


def _absent_by_name(tests: list[tuple[str, str]], since: Difference) -> list[tuple[str, str]]:
    gone = since.unmoved[0]
    files = {file for file, name in tests if (file, name) in gone}
    # Correcting a case's expected value changes its name, and leaves as many cases.
    fewer = {file: _functions(since.base, file) - _functions(since.head, file) for file in files}
    return [
        (file, name)
        for file, name in tests
        if (file, name) in gone
        and (_function(name) in fewer[file] if name else not since.head.tests(file, *EXECUTED))
    ]


def _matched(tests: Tests, others: Tests) -> Tests:
    """Those of `tests` that have a partner of the same name among `others`."""
    partners, found = Counter[str](), Tests()
    for (_, name), number in others.items():
        partners[name] += number
    for test, number in tests.items():
        if taken := min(number, partners[test[1]]):
            found[test] = taken
            partners[test[1]] -= taken
    return found


def _functions(listing: Listing, file: str) -> Counter[str]:
    tests = listing.tests(file, *EXECUTED)
    return Counter(map(_function, tests.elements())) if listing.is_named else tests


def _function(name: str) -> str:
    """Without its parameters or, in Go, its subtest."""
    if name.endswith(("]", ")")):
        return name.partition("[")[0].partition("(")[0]
    return name.partition("/")[0] if name.startswith(("Test", "Fuzz")) else name
