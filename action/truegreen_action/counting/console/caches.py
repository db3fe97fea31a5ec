"""What build tools say when they restore a task's output and reports, and run nothing."""

from truegreen_action.counting.console.dialect import Dialect, Line, on


class TaskCaches(Dialect):
    STARTS = ("Nx read ", "Time: ", "> Task ")

    @on(r" *Nx read the output from the cache .* for (COUNT) out of \1 tasks\.")
    def _nx(self, line: Line) -> None:
        self._all_replayed("Nx replayed every task from its cache. Add --skip-nx-cache.")

    @on(r" *Time: .* >>> FULL TURBO")
    def _turborepo(self, line: Line) -> None:
        self._all_replayed("Turborepo replayed every task from its cache. Add --force.")

    @on(r"> Task \S*:(?:test|(?:test\w+|integration|functional|jvm)Test) FROM-CACHE")
    def _gradle(self, line: Line) -> None:
        self.log.replayed = "Gradle restored test results from its cache. Add --no-build-cache."

    def _all_replayed(self, reason: str) -> None:
        self.log.replayed, self.log.replayed_summaries = reason, len(self.log.summaries)
