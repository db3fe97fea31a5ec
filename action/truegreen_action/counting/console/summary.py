"""One runner's account of one run, and the log of those that a command printed."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from truegreen_action.counting.tally import Tally

_MAX_SUMMARIES = 1_000
_MAX_SCRIPTS = 100
_MAX_TASKS = 50_000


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
    # That a cache replayed it, as a sentence.
    replayed: str = ""
    # Where the runner keeps its log, if it says.
    folder: str = ""
    # Where the run stands among the lines with its stream and prefix. What lies between was
    # printed by its tests.
    stream: int = 1
    prefix: str = ""
    start: int | None = None
    end: int = 0
    nested: bool = False


@dataclass(frozen=True)
class Replay:
    """A task that a build tool did not run, because it had its result."""

    tool: str
    project: str
    task: str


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
    # How many summaries each runner printed.
    runs: Counter[str] = field(default_factory=Counter)
    # How many tests never ran, by the reason that a warning gave.
    never_ran: Counter[str] = field(default_factory=Counter)
    # How many failures gotestsum reported of tests that all passed when it ran them again.
    failed_attempts: int = 0
    # What the check's `count` pattern found, if it has one.
    by_pattern: Tally | None = None
    # That a build tool replayed test results, as a sentence.
    replayed: str = ""
    # Replayed tasks, which may or may not be tests, and how many more each tool did not name.
    replays: list[Replay] = field(default_factory=list)
    unnamed_replays: Counter[str] = field(default_factory=Counter)
    # The sentence for each stream and prefix on which a task's old output is being shown.
    replaying: dict[tuple[int, str], str] = field(default_factory=dict)

    def add(self, summary: Summary) -> None:
        self.runs[summary.runner] += 1
        self.replayed = self.replayed or self.replaying.get((summary.stream, summary.prefix), "")
        if summary.start is not None:
            for earlier in reversed(self.summaries):
                if (earlier.stream, earlier.prefix) == (summary.stream, summary.prefix):
                    if earlier.end < summary.start:
                        break
                    earlier.nested = True
        if len(self.summaries) >= _MAX_SUMMARIES:
            self._fold()
        self.summaries.append(summary)

    def add_script(self, script: str) -> None:
        if len(self.scripts) < _MAX_SCRIPTS:
            self.scripts.append(script)

    def add_replay(self, replay: Replay) -> None:
        if len(self.replays) < _MAX_TASKS:
            self.replays.append(replay)
        else:
            self.replayed = f"{replay.tool} replayed too many tasks to judge. Turn its cache off."

    def _fold(self) -> None:
        """Merge summaries of one kind, to keep memory bounded."""
        kinds: dict[tuple[object, ...], Summary] = {}
        for each in self.summaries:
            kind = (each.runner, each.stream, each.framed, each.counted, each.nested, each.empty)
            if (merged := kinds.setdefault(kind, each)) is not each:
                merged.tally.add(each.tally)
                merged.end, merged.replayed = each.end, merged.replayed or each.replayed
        self.summaries = sorted(kinds.values(), key=lambda each: each.end)
