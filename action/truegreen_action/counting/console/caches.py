"""What build tools say when they restore a task's output and reports, and run nothing."""

from truegreen_action.counting.console.dialect import Dialect, Line, on
from truegreen_action.counting.console.summary import Replay

REMEDIES = {
    "Nx": "Add --skip-nx-cache.",
    "Turborepo": "Add --force.",
    "Gradle": "Add --no-build-cache, with `cleanTest` before the task, or add --rerun-tasks.",
    "Maven": "Add -Dmaven.build.cache.enabled=false.",
    "Bazel": "Add --nocache_test_results.",
}
# Gradle's word for a task whose outputs are still there. It says that of empty tasks too.
UP_TO_DATE = "Gradle, up to date"


def replay_note(tool: str, what: str) -> str:
    return f"{tool} replayed {what} from its cache, which is not a run of tests. {REMEDIES[tool]}"


class TaskCaches(Dialect):
    STARTS = (
        "Nx read ",
        "Cached: ",
        "Time: ",
        "> Task ",
        "> nx run ",
        "✔ +nx run ",
        "cache (?:hit|miss|bypass)",
        "::(?:end)?group::",
        "Skipping plugin execution ",
        r"Executed \d",
        r"//\S++ ++\([^)\n]*cached\)",
    )

    _group = ""
    _turborepo_total_seen = False

    @on(r"(?:::group::\S+ )? *[>✔] +nx run ([^\s:]+):(\S+)(.*)")
    def _nx_task(self, line: Line) -> None:
        self._begin_task("Nx", line[1], line[2], replayed="cache" in line[3].partition("[")[2])

    @on(r" *Nx read the output from the cache .* for (COUNT) out of COUNT tasks\.")
    def _nx_total(self, line: Line) -> None:
        self._end_tasks("Nx", int(line[1]))

    @on(r"::(?:end)?group::(.*)")
    def _github_group(self, line: Line) -> None:
        # In GitHub Actions, Turborepo puts each task in a group, and adds no prefix.
        self._group = line[1]
        self.log.replaying.pop((self.stream, self.prefix), None)

    @on(r"cache (hit|miss|bypass)(?: \(.*\))?, (?:replaying|suppressing|(?:force )?executing).*")
    def _turborepo_task(self, line: Line) -> None:
        project, _, task = (self.prefix or self._group).partition(":")
        self._begin_task("Turborepo", project, task, replayed=line[1] == "hit")

    @on(r" *Cached: +(COUNT) cached, COUNT total")
    def _turborepo_total(self, line: Line) -> None:
        self._turborepo_total_seen = True
        self._end_tasks("Turborepo", int(line[1]))

    @on(r" *Time: .* >>> FULL TURBO")
    def _full_turbo(self, line: Line) -> None:
        self._end_tasks("Turborepo", int(not self._turborepo_total_seen))

    @on(r"> Task (\S*):([^\s:]+) (FROM-CACHE|UP-TO-DATE)")
    def _gradle(self, line: Line) -> None:
        tool = "Gradle" if line[3] == "FROM-CACHE" else UP_TO_DATE
        self.log.add_replay(Replay(tool, line[1][:200], line[2][:200]))

    @on(r"Skipping plugin execution \(cached\): (\S+:(?:integration-)?test)")
    def _maven(self, line: Line) -> None:
        self.log.replayed = replay_note("Maven", line[1][:200])

    @on(r"(//\S+) +\([^)]*cached\) PASSED.*")
    def _bazel_test(self, line: Line) -> None:
        self.log.replayed = replay_note("Bazel", line[1][:200])

    @on(r"Executed (COUNT) out of COUNT tests?: (COUNT) tests? pass.*")
    def _bazel_total(self, line: Line) -> None:
        if int(line[1]) < int(line[2]):
            self.log.replayed = self.log.replayed or replay_note("Bazel", "results")

    def _begin_task(self, tool: str, project: str, task: str, *, replayed: bool) -> None:
        lines = (self.stream, self.prefix)
        self.log.replaying.pop(lines, None)
        if replayed:
            self.log.replaying[lines] = replay_note(tool, "a test runner's output")
        if replayed and task:
            self.log.add_replay(Replay(tool, project[:200], task[:200]))
            self.log.unnamed_replays[tool] -= 1

    def _end_tasks(self, tool: str, replayed: int) -> None:
        self.log.unnamed_replays[tool] += replayed
        self.log.replaying.clear()
