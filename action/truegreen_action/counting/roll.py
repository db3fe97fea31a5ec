"""The tests that a report or a runner's output lists, as they are read."""

from collections import Counter, defaultdict

from truegreen_core.receipts.test_names import MAX_NAMED_TESTS, Ending, Listing

_MAX_TEXT = 1_000


class Roll:
    """Past `MAX_NAMED_TESTS` it only counts by file, so that its memory is bounded."""

    def __init__(self) -> None:
        self._named: dict[str, list[str]] = defaultdict(list)
        self._unnamed: dict[str, Counter[str]] = defaultdict(Counter)
        self._size = 0
        self.executed = 0

    def __bool__(self) -> bool:
        return bool(self._named or self._unnamed)

    def add(self, ending: Ending, file: str, name: str) -> None:
        if self._size >= MAX_NAMED_TESTS:
            self.add_unnamed(ending, file, 1)
            return
        self._size += 1
        self.executed += ending is not Ending.SKIPPED
        self._named[_line(file)].append(ending + _line(name))

    def add_unnamed(self, ending: Ending, file: str, number: int) -> None:
        self.executed += number * (ending is not Ending.SKIPPED)
        self._unnamed[_line(file) if len(self._unnamed) < MAX_NAMED_TESTS else ""][ending] += number

    def name_file(self, file: str) -> None:
        """For a runner that names the file only after its tests."""
        if "" in self._named:
            self._named[_line(file)] = self._named.pop("")

    def pass_retried(self) -> int:
        """Lists each failed test once, as passed. Returns how many repeats that removes."""
        repeats = 0
        for file, lines in self._named.items():
            skipped = [each for each in lines if each[0] == Ending.SKIPPED]
            ran = {each[1:] for each in lines if each[0] != Ending.SKIPPED}
            repeats += len(lines) - len(skipped) - len(ran)
            self._named[file] = [*skipped, *(Ending.PASSED + name for name in ran)]
        self._size, self.executed = self._size - repeats, self.executed - repeats
        return repeats

    def extend(self, other: "Roll") -> None:
        fits = self._size + other._size <= MAX_NAMED_TESTS
        for file, lines in other._named.items():
            if fits:
                self._named[file] += lines
            else:
                self._unnamed[file].update(line[0] for line in lines)
        for file, numbers in other._unnamed.items():
            self._unnamed[file].update(numbers)
        self._size += other._size * fits
        self.executed += other.executed

    def listing(self) -> Listing:
        if not self._unnamed:
            return Listing.of(self._named)
        counts = defaultdict(Counter[str], {file: +each for file, each in self._unnamed.items()})
        for file, lines in self._named.items():
            counts[file].update(line[0] for line in lines)
        return Listing.of_counts(counts)


def _line(text: str) -> str:
    return text[:_MAX_TEXT].replace("\n", " ")
