"""Finds passes that the output cannot tell from cached or merely compiled tests."""

import re
from pathlib import Path

from truegreen_action.counting.command import Command
from truegreen_action.counting.console.summary import ConsoleLog
from truegreen_action.counting.tally import Tally
from truegreen_action.git.repository import GitError, run_git

_QUIET_CARGO = "With --quiet, a doc-test that is only compiled looks like one that ran. Remove it."
_HIDDEN_GO_CACHE = (
    "The output does not show whether Go replayed results from its cache. "
    "Add -count=1 to the command, after `--` for gotestsum, or set it in GOFLAGS."
)
_HIDDEN_SUBTESTS = (
    "The -run pattern selects subtests and none is shown, so only their parent may have "
    "run. With gotestsum, add --format standard-verbose or declare its --junitfile."
)
_WITHOUT_DOC_TESTS = {"--lib", "--bins", "--bin", "--tests", "--test", "--all-targets"}


def why_indistinguishable(
    tally: Tally, command: Command, log: ConsoleLog, go_flags: str, directory: Path | None
) -> str:
    """Why the passes in `tally` may be none; empty if nothing suggests it."""
    if not tally.truly_passed:
        return ""
    if _hides_subtests(tally, command):
        return _HIDDEN_SUBTESTS
    if _hides_go_cache(command, log, go_flags):
        return _HIDDEN_GO_CACHE
    return _QUIET_CARGO if _hides_doc_tests(tally, command, log, directory) else ""


def _hides_subtests(tally: Tally, command: Command) -> bool:
    filters = command.sole.filters if command.sole else []
    return any(re.match(r"--?run\W.*/", each) for each in filters) and not tally.subtests_seen


def _hides_go_cache(command: Command, log: ConsoleLog, go_flags: str) -> bool:
    runs = [each for each in command.invocations if each.runner.name == "go test"]
    if log.shows_go_packages or not (runs or any(s.runner == "go test" for s in log.summaries)):
        return False
    flags = [" ".join(each.arguments) for each in runs if not each.idle_flag]
    return not all(re.search(r"-count\b", each) for each in (flags if runs else [go_flags]))


def _hides_doc_tests(
    tally: Tally, command: Command, log: ConsoleLog, directory: Path | None
) -> bool:
    if log.names_cargo_tests or any(each.runner != "cargo test" for each in log.summaries):
        return False
    flags = set(command.sole.arguments) if command.sole else set()
    if not log.summaries or flags & _WITHOUT_DOC_TESTS:
        return False
    if "--doc" in flags and flags & {"-q", "--quiet"}:
        return True
    return directory is not None and tally.truly_passed <= _no_run_examples(directory)


def _no_run_examples(directory: Path) -> int:
    search = ("grep", "--no-index", "--exclude-standard", "-hE", "(```|~~~).*no_run")
    try:
        return len(run_git(directory, *search, "--", "*.rs", "*.md").stdout.splitlines())
    except GitError:  # a job with no checkout may have no git either
        return 0
