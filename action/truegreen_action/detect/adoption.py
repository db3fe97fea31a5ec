"""Decides which checks are required untried: those that the project's own CI runs."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from itertools import pairwise

from truegreen_action.counting.command import find_invocation
from truegreen_action.counting.scripts import possible_commands
from truegreen_action.detect.candidate import Candidate
from truegreen_action.detect.countable import FORMATTERS, LINTERS
from truegreen_action.detect.ecosystems.node import DELEGATES
from truegreen_action.detect.own_ci import CHOOSES_PACKAGES, STARTS_SCRIPTS, CiCommand, OwnCi
from truegreen_action.detect.rewriting import rewrites, without_fixing
from truegreen_action.manifests.project import Project
from truegreen_action.manifests.workspaces import Member, PackageWorkspace
from truegreen_core.policy.policy import CheckKind

NOT_IN_CI = "the project's own CI does not run it"
UNTRIED_TESTS = "No workflow was seen to run the tests, so they are required without having passed."

# What these check depends on their arguments, so CI's are taken.
_FOLLOWED = ("ruff check", "ruff format", "mypy", "black", "go vet")
_PLAIN = re.compile(r"[\w ./=:,@+-]+")
_NEEDS_INSTALLING = re.compile(
    rf"(?:python3? -m )?({LINTERS}|{FORMATTERS}|staticcheck|clang-\w+)\b"
)
# A runner builds what it tests.
_BUILT_BY = {"go build": "go test", "cargo build": "cargo test"}


def adopted(
    found: Sequence[Candidate], root: Project, workspaces: Sequence[PackageWorkspace], ci: OwnCi
) -> tuple[list[Candidate], list[str]]:
    """Each check with the reason, if any, not to require it; and what the user should know."""
    runs = [[e for e in ci.commands if _runs(e, check, workspaces)] for check in found]
    # A gate that requires no test would pass anything.
    keeps_tests = not any(seen for check, seen in zip(found, runs, strict=True) if check.is_test)
    checks = []
    for check, seen in zip(found, runs, strict=True):
        is_kept = keeps_tests and (check.is_test or check.tool in _BUILT_BY)
        checks.append(_judged(_as_in_ci(check, seen, root), seen, root, is_kept=is_kept))
    is_untried = keeps_tests and any(each.is_test and each.is_required for each in checks)
    return checks, [UNTRIED_TESTS] if is_untried else []


def _judged(check: Candidate, seen: list[CiCommand], root: Project, *, is_kept: bool) -> Candidate:
    folder = root.at(check.prefix)
    check = replace(check, run=without_fixing(check.run, folder))
    if check.obstacle:
        return check
    if check.kind is not CheckKind.BUILD and rewrites(check.run, folder):
        return replace(check, obstacle="it fixes what it finds: give it a command that only checks")
    if check.is_test and seen and all(each.has_services for each in seen):
        obstacle = f"it may need the services of the job {seen[0].job}: use the Action in that job"
        return replace(check, obstacle=obstacle)
    if not (seen or is_kept):
        return replace(check, doubt=check.doubt or NOT_IN_CI)
    return replace(check, doubt=check.doubt or _missing_program(check, root))


def _as_in_ci(check: Candidate, seen: list[CiCommand], root: Project) -> Candidate:
    if not (seen and check.family and check.tool in _FOLLOWED) or check.member is not None:
        return check
    lines = (" ".join(each.words) for each in seen if each.directory == check.directory)
    folder = root.at(check.prefix)
    fit = (
        e for e in lines if _PLAIN.fullmatch(e) and not rewrites(without_fixing(e, folder), folder)
    )
    if line := next(fit, None):
        return replace(check, run=check.run[: check.run.rindex(check.tool)] + line)
    return replace(check, doubt="the project's own CI runs it in a way that cannot be copied")


def _missing_program(check: Candidate, root: Project) -> str:
    # A package manager brings the tools of its scripts.
    commands = () if check.script else possible_commands(check.run, root.root / check.directory)
    tools = (_NEEDS_INSTALLING.match(" ".join(words)) for _, words in commands)
    programs = [each[1].replace("cargo ", "cargo-").split()[0] for each in tools if each]
    missing = next((each for each in programs if not shutil.which(each)), None)
    return f"`{missing}` is not installed here" if missing else ""


def _runs(command: CiCommand, check: Candidate, workspaces: Sequence[PackageWorkspace]) -> bool:
    if not _does_the_same(command, check):
        return False
    home = check.directory if check.member is None else check.member.rstrip("/") or "."
    if command.directory == home:
        return True
    for workspace in workspaces:
        member = None if check.member is None else workspace.members.get(check.member)
        if member and command.directory == workspace.root.directory:
            return _chooses(command, member)
    return home != "." and bool(re.search(rf"(?<![\w-]){re.escape(home)}(?![\w-])", command.step))


def _does_the_same(command: CiCommand, check: Candidate) -> bool:
    program, *rest = command.words
    if check.script and STARTS_SCRIPTS.fullmatch(program):
        names = [name for word in rest for name in word.removeprefix("--target=").split(",")]
        if any(name != "*" and fnmatch(check.script, name) for name in names):
            return True
    if check.run.startswith("make ") and program == "make":
        goals = [word for word in rest if not word.startswith("-") and "=" not in word]
        return check.run.removeprefix("make ") in (goals or ["all"])
    tools = [each for each in (check.tool, _BUILT_BY.get(check.tool)) if each]
    if invocation := find_invocation(command.written, {}):
        return invocation.runner.name.replace("nextest", "cargo test") in tools
    line = " ".join(command.words) + " "
    return check.run == command.step.strip() or any(line.startswith(f"{e} ") for e in tools)


def _chooses(command: CiCommand, member: Member) -> bool:
    """Whether a command at a workspace's root takes in this package."""
    line = " ".join(command.words)
    is_roots_script = STARTS_SCRIPTS.fullmatch(command.words[0]) and not DELEGATES.search(line)
    if is_roots_script and not find_invocation(command.written, {}):
        return False
    words = [part for word in command.words for part in word.split("=", 1)]
    names = (member.name, member.name.rpartition("/")[2], member.folder.directory)

    def matches(pattern: str) -> bool:
        bare = re.sub(r"^\./|[{}^]|\.\.\.|/$", "", pattern.lstrip("!"))
        return "$" in bare or "[" in bare or any(fnmatch(name, bare) for name in names)

    is_go = command.words[0] == "go"  # its -p is a number of processes
    chosen = [
        value for flag, value in pairwise(words) if flag in CHOOSES_PACKAGES and value[:1] != "-"
    ]
    chosen = [] if is_go else chosen
    left_out = [value for flag, value in pairwise(words) if flag in ("--exclude", "--ignore")]
    left_out += [each for each in chosen if each.startswith("!")]
    wanted = [each for each in chosen if each not in left_out]
    return (not wanted or any(map(matches, wanted))) and not any(map(matches, left_out))
