"""The Test Anything Protocol on the console, as from tape, node-tap and Bats."""

from truegreen_action.counting.console.dialect import Dialect, Line, on
from truegreen_action.counting.reports.tap import TapReader


class Tap(Dialect):
    """Other output has lines that start with `ok`, so a run needs a version line or a plan."""

    RUNNER = "tap"
    STARTS = (
        "TAP version ",
        r"1\.\.\d",
        r"ok(?: \S|\n)",
        r"not ok\b",
        "Bail out!",
        r"---\n",
        r"\.\.\.\n",
        "# duration_ms ",
    )
    ONLY_BETWEEN_RUNS = True

    _reader: TapReader | None = None
    _announced = False

    @on(r"TAP version \d+")
    def _version(self, line: Line) -> None:
        self.finish()
        self._announced = True
        self._read(line)

    @on(r"1\.\.COUNT(?: *#.*)?")
    def _plan(self, line: Line) -> None:
        if self._reader and self._reader.has_plan:
            self.finish()
        self._announced = True
        self._read(line)

    @on(r"( *)(?:not )?ok(?: (COUNT|-)(?: .*)?| \S.*)?")
    def _point(self, line: Line) -> None:
        if line[2] == "1" and not line[1] and self._reader and self._reader.plan_is_met:
            self.finish()
        if line[2] or (self._announced and self._reader and not self._reader.plan_is_met):
            self._read(line)

    @on(r" *Bail out!.*| +(?:---|\.\.\.)")
    def _other(self, line: Line) -> None:
        if self._reader:
            self._read(line)

    @on(r"# duration_ms [\d.]+")
    def _from_node(self, line: Line) -> None:
        # Node's own totals tell more, and are counted already.
        self._reader, self._announced = None, False

    def finish(self) -> None:
        if self._reader and self._announced:
            self.emit(self._reader.finish())
        self._reader, self._announced = None, False

    def _read(self, line: Line) -> None:
        self._reader = self._reader or TapReader()
        text = line[0].lstrip()
        self._reader.take(text, indent=len(line[0]) - len(text))
