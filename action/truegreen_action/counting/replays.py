"""Decides whether the tasks that a build tool replayed may have been tests."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from truegreen_action.counting.command import Command
from truegreen_action.counting.console.caches import UP_TO_DATE, replay_note
from truegreen_action.counting.console.summary import ConsoleLog, Replay

# A test task may have any name, so the list is of the words that begin other tasks' names.
_NO_TESTS = re.compile(
    r"(?:(?:pre|post)?build|compile|transpile|bundle|assemble|package|generate|gen|codegen|prepare"
    r"|process|merge|extract|parse|map|transform|desugar|dex|dataBinding|javaPreCompile|kapt|ksp"
    r"|jar|shadowJar|javadoc|dokka|docs|clean|copy|install|format|prettier|spotless|lint|eslint"
    r"|ktlint|runKtlint|detekt|checkstyle|pmd|spotbugs|jacoco|types|typecheck|type-check|tsc"
    r"|check-types|check\w*(?:AarMetadata|DuplicateClasses))(?![a-z])"
)
_QUIET_GRADLE = (
    "With --quiet or --warn, Gradle does not show whether it replayed test results. "
    "Remove the flag, or add --rerun-tasks."
)


def replayed_tests(
    log: ConsoleLog, command: Command, reports: Collection[str], directory: Path | None
) -> str:
    """That some results were replayed, as a sentence; empty if nothing suggests it."""
    if log.replayed:
        return log.replayed
    folders = {part for name in reports for part in Path(name).parent.parts[-1:]}
    for replay in log.replays:
        name = f"{replay.project}:{replay.task}"
        if replay.tool == UP_TO_DATE:
            if _has_gradle_results(replay, directory):
                return replay_note("Gradle", name)
        elif not _NO_TESTS.match(replay.task) or (
            replay.tool == "Gradle" and replay.task in folders
        ):
            return replay_note(replay.tool, name)
    only_builds = command.tasks and all(_NO_TESTS.match(task) for task in command.tasks)
    for tool, unnamed in log.unnamed_replays.items():
        if unnamed > 0 and not only_builds:
            return replay_note(tool, "tasks that the output does not name")
    for each in command.invocations:
        flags = set(each.arguments) if each.runner.name == "gradle" else set()
        if flags & {"-q", "--quiet", "-w", "--warn"} and "--rerun-tasks" not in flags:
            return _QUIET_GRADLE
    return ""


def _has_gradle_results(replay: Replay, directory: Path | None) -> bool:
    folder = Path(*replay.project.split(":"), "build", "test-results", replay.task)
    # Unlike `Path`, `os.path` raises nothing for a name that no file can have.
    return directory is not None and os.path.isdir(directory / folder)  # noqa: PTH112
