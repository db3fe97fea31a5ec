"""One runner's account of one run, and the log of those that a command printed."""

from dataclasses import dataclass, field
from typing import Literal

from truegreen_action.counting.tally import Tally

_MAX_SUMMARIES = 1_000
_MAX_SCRIPTS = 100


@dataclass
class Summary:
    runner: str
    tally: Tally
    # Whether the lines that the runner prints around a summary were there too.
    framed: bool = True
    # False when the runner reports success without saying that any test ran.
    counted: bool = True
    # How the runner says that no test ran, and the exit codes that it has for that.
    empty: Literal["no files", "no tests"] = "no tests"
    empty_codes: tuple[int, ...] = ()
    # What to tell the user if nothing else was executed.
    advice: str = ""
    # Where the run stands in its stream. What lies between was printed by its tests.
    stream: int = 1
    start: int | None = None
    end: int = 0
    nested: bool = False


@dataclass
class ConsoleLog:
    summaries: list[Summary] = field(default_factory=list)
    # Names stand apart from summaries because runners print the two on different streams.
    names: Tally = field(default_factory=Tally)
    # The scripts that npm, pnpm or Yarn said they were running.
    scripts: list[str] = field(default_factory=list)
    # Terse formats hide Go's `(cached)` with its package lines, and `no_run` with a test's name.
    shows_go_packages: bool = False
    names_cargo_tests: bool = False
    # That a build tool replayed results, as a sentence, and how many summaries it had shown then.
    replayed: str = ""
    replayed_summaries: int | None = None

    def add(self, summary: Summary) -> None:
        if summary.start is not None:
            for earlier in reversed(self.summaries):
                if earlier.stream == summary.stream:
                    if earlier.end < summary.start:
                        break
                    earlier.nested = True
        if len(self.summaries) >= _MAX_SUMMARIES:
            self._fold()
        self.summaries.append(summary)

    def add_script(self, script: str) -> None:
        if len(self.scripts) < _MAX_SCRIPTS:
            self.scripts.append(script)

    def _fold(self) -> None:
        """Merge summaries of one kind, to keep memory bounded."""
        kinds: dict[tuple[object, ...], Summary] = {}
        for each in self.summaries:
            kind = (each.runner, each.stream, each.framed, each.counted, each.nested, each.empty)
            if (merged := kinds.setdefault(kind, each)) is not each:
                merged.tally.add(each.tally)
                merged.end = each.end
        self.summaries = sorted(kinds.values(), key=lambda each: each.end)
