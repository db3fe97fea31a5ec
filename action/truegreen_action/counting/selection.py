"""Finds a choice of tests that is no part of a check's definition."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from truegreen_action.counting.command import Command, Invocation, find_invocation
from truegreen_action.counting.scripts import possible_commands, read_text
from truegreen_action.git.repository import GitError, run_git


@dataclass(frozen=True)
class _Variable:
    name: str
    # The runner that reads it; empty for a program that the output does not show.
    runner: str = ""
    # The flags in it that leave the same tests running. Anything else is taken to choose.
    harmless: str = "$^"

    def chooses(self, value: str) -> bool:
        flags = " ".join(value.split())
        return bool(re.sub(rf"(?<!\S)(?:{self.harmless})(?!\S)", "", flags).strip())


def _all_but(flags: str) -> str:
    return rf"(?!--?(?:{flags})\b)\S+"


_MAVEN = _all_but(r"D(?:it\.)?test|Dgroups|DexcludedGroups|Dskip\w*|Dmaven\.test|pl|projects")
_GO = _Variable("GOFLAGS", "go test", _all_but(r"(?:test\.)?(?:run|skip|short)|tags|exec|overlay"))
_VARIABLES = (
    # A path chooses tests too, as may any plugin's flag, so these two list what does not.
    _Variable(
        "PYTEST_ADDOPTS",
        "pytest",
        r"-[qvsxl]+|-r ?\w+|-[nW] ?\S+|-p ?no:(?:cacheprovider|randomly|sugar)|-o ?cache_dir=\S+"
        r"|-o ?junit_\w+=\S+"
        r"|--(?:verbose|quiet|exitfirst|showlocals|no-header|no-cov|ff|failed-first|strict[\w-]*)"
        r"|--(?:color|tb|durations|maxfail|numprocesses|dist|timeout|junit|basetemp|capture|cov"
        r"|log|import-mode|reruns|randomly|html)[\w-]*(?:=\S+| [^\s-]\S*)?",
    ),
    _Variable(
        "MOCHA_OPTIONS",
        "mocha",
        r"--(?:(?:no-)?colors?|bail|exit|parallel|full-trace|forbid-\w+|check-leaks)|-[cbp]"
        r"|(?:--(?:reporter[\w-]*|timeout|slow|jobs|retries)|-[ROtsj])[= ]\S+",
    ),
    _GO,
    _Variable("NODE_OPTIONS", "node", _all_but("test-(?:name-pattern|skip-pattern|only|shard)")),
    _Variable("MAVEN_ARGS", "maven", _MAVEN),
    _Variable("MAVEN_OPTS", "maven", _MAVEN),
    _Variable("VSTestTestCaseFilter", "dotnet"),
    _Variable("GTEST_FILTER", harmless=r"\*"),
    *map(_Variable, ("GTEST_TOTAL_SHARDS", "TESTBRIDGE_TEST_ONLY")),
    *map(_Variable, ("TOXENV", "TOX_SKIP_ENV", "NOXSESSION")),
)
# What some file must say for a runner to be started unseen.
_NAMED_AS = {
    "pytest": r"py\.?test",
    "mocha": "mocha",
    "go test": r"gotestsum|_test\.go|testing\.[TM]",
    "node": "node:test",
    "maven": "mvn|maven",
    "dotnet": "dotnet|vstest|Microsoft\\.NET",
}
# The files from which a runner takes its settings, and the settings that can choose tests.
_SETTINGS = {
    "pytest": ("pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "conftest.py"),
    "mocha": (".mocharc.*",),
    "jest": ("jest.config.*",),
    "vitest": ("vitest.config.*",),
}
_CHOOSING_SETTING = re.compile(
    r"addopts|python_(?:files|classes|functions)|norecursedirs|modifyitems|grep|spec|ignore"
    r"|test(?:paths|Match|Regex|NamePattern)|(?:in|ex)clude",
    re.IGNORECASE,
)
_GO_SECONDS = 30
_REFERENCE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_ONLY_A_REFERENCE = re.compile(r"\$\w+|\$\{[^}]*\}")

# Jest, Vitest and Node show what `.only` leaves out as skipped, or refuse it. These do not.
_HIDE_UNFOCUSED = {"mocha", "ava", "tape"}
_ONLY = r"^[[:space:]]*(describe|context|suite|it|specify|test|tape)(\.serial)?\.only[[:space:]]*\("
_TEST_FILE = re.compile(r"(?:^|[/._-])(?:tests?|specs?)[/._-]")
_OTHER_TESTS = re.compile(r"(?:^|/)(?:node_modules|_*fixtures?_*|cypress)/")
_FORBIDS_ONLY = re.compile(r"""--forbid-only|--no-only|forbid(?:-o|O)nly["']?\s*:\s*true""")


def outside_selection(
    text: str,
    command: Command,
    runners: Set[str],
    environment: Mapping[str, str],
    declared: Collection[str],
    directory: Path | None,
) -> str:
    """That a variable which the check does not list under `env` chose its tests, as a sentence."""
    found = possible_commands(text, directory, environment) if directory else ()
    behind = [words for place, words in found if place != "the command"]
    runs = [run for words in behind if (run := find_invocation(words, {}))]
    text = "\n".join((text, *map(" ".join, behind)))
    whole = replace(command, invocations=tuple(dict.fromkeys((*command.invocations, *runs))))
    for name in _choosing_variables(whole, runners, environment, directory):
        if name not in declared and not _is_set_by(text, name, len(command.invocations)):
            return (
                f"The variable {name} can choose which tests run, and is no part of the check. "
                "Unset it, or list it under the check's `env`."
            )
    return ""


def outside_settings(
    runners: Set[str], environment: Mapping[str, str], directory: Path | None
) -> str:
    """That settings which are no part of the tree chose the tests, as a sentence."""
    if directory is None:
        return ""
    patterns = (pattern for runner in sorted(runners) for pattern in _SETTINGS.get(runner, ()))
    for file in (each for pattern in patterns for each in directory.glob(pattern)):
        with suppress(GitError):  # a job with no checkout may have no git either
            chooses = _CHOOSING_SETTING.search(read_text(file))
            if chooses and run_git(directory, "check-ignore", "-q", file.name).returncode == 0:
                return f"{file.name} can choose tests, and git ignores it. Commit or remove it."
    go = _GO.runner in runners and shutil.which("go", path=environment.get("PATH", ""))
    if go and not environment.get(_GO.name):
        with suppress(OSError, subprocess.TimeoutExpired):
            asked = [go, "env", _GO.name]
            said = subprocess.run(asked, env=environment, capture_output=True, timeout=_GO_SECONDS)
            if _GO.chooses(said.stdout.decode(errors="replace")):
                return "Flags saved by `go env -w` can choose tests. Run `go env -u GOFLAGS`."
    return ""


def _choosing_variables(
    command: Command, runners: Set[str], environment: Mapping[str, str], directory: Path | None
) -> Iterator[str]:
    hides_programs = not command.sole or "ctest" in runners
    for variable in _VARIABLES:
        runner = variable.runner
        if variable.chooses(environment.get(variable.name, "")) and (
            runner in runners or (not runners and _may_be_hidden(runner, directory))
            if runner
            else hides_programs
        ):
            yield variable.name
    for run in command.invocations:
        filters = " ".join(run.filters)
        for previous, word in pairwise(("", *run.arguments)):
            stands_alone = bool(_ONLY_A_REFERENCE.fullmatch(word))
            for name in _REFERENCE.findall(word):
                words = tuple(environment.get(name, "").split())
                if words and (
                    shlex.quote(word) in filters
                    or (stands_alone and _chooses(run, previous, words))
                ):
                    yield name


def _may_be_hidden(runner: str, directory: Path | None) -> bool:
    """Whether a command that shows no runner may start this one: something has to name it."""
    search = ("grep", "--untracked", "-qIiE", _NAMED_AS[runner], "--", ":/")
    try:
        return directory is None or run_git(directory, *search).returncode != 1
    except GitError:  # a job with no checkout may have no git either
        return True


def _chooses(run: Invocation, previous: str, words: tuple[str, ...]) -> bool:
    """Whether a variable's words are a filter, or a path that is not the value of a flag."""
    is_value = previous.startswith("-") and not re.fullmatch(r"-[qvsx]+|--|.*=.*", previous)
    return bool(Invocation(run.runner, words).filters) or not (is_value or words[0][0] == "-")


def _is_set_by(text: str, name: str, runs: int) -> bool:
    """Whether the command replaces the value that it was given."""
    if re.search(rf"\b{name}=.*\$\{{?{name}\b", text):
        return False
    for_all = re.search(rf"(?m)(?:\bexport|\bunset|\bfor|-u) {name}\b|^{name}=\S*(?:;|$)", text)
    return bool(for_all) or len(re.findall(rf"\b{name}=", text)) >= max(1, runs)


def stray_only(command: Command, runners: Set[str], directory: Path | None) -> str:
    """That `.only` in a test file hid the other tests, as a sentence; empty if there is none."""
    if directory is None or not runners & _HIDE_UNFOCUSED:
        return ""
    settings = [" ".join(each.arguments) for each in command.invocations]
    settings += map(read_text, directory.glob(".mocharc.*"))
    if any(map(_FORBIDS_ONLY.search, settings)):
        return ""
    search = ("grep", "--no-index", "--exclude-standard", "-lzE", _ONLY, "--", "*js", "*ts", "*sx")
    try:
        paths = run_git(directory, *search).stdout.decode(errors="replace").split("\0")
    except GitError:  # a job with no checkout may have no git either
        return ""
    for path in paths:
        if _TEST_FILE.search(path) and not _OTHER_TESTS.search(path):
            return (
                f"{path} has `.only`, which hides the other tests. Remove it. If this check does "
                "not run that file, add --forbid-only for Mocha or --no-only for tape."
            )
    return ""
