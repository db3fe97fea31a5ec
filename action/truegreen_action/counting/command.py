"""What a shell command gives away about the tests that it runs."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from truegreen_action.counting.runners import RUNNERS, Runner
from truegreen_core.workflows.shell import CLOSE, OPEN, SimpleCommand, split_shell
from truegreen_core.workflows.wrappers import (
    ASSIGNMENT,
    MAX_SHELL_DEPTH,
    PYTHON,
    WRAPPER_WORDS,
    shell_script,
)

# What may stand before a runner that starts once. After `npm`, a name is a script's.
_WRAPPERS = (WRAPPER_WORDS - {"npm"}) | {"coverage", "c8", "nyc", "node"}
_WRAPPER_OPTION = re.compile(r"-(?!r$|-recursive|-filter|-workspace).*|\d+[smh]?")
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
# Programs that run no tests.
_INERT = frozenset(
    ("cd", "export", "set", "true", ":", "exit", "echo", "tee", "tail", "head", "mkdir", "rm")
)
_CARGO_VALUE_FLAG = re.compile(
    r"-[pjFEPZ]|--(?:package|exclude|features|target(?:-dir)?|(?:cargo-)?profile|jobs|test|bin"
    r"|example|bench|manifest-path|color|skip|test-threads|format|config|message-format"
    r"|retries|partition|filterset|filter-expr|no-tests)"
)
_OPENS_BLOCK = ("if", "case", "for", "while", "until", "function", "{")
_CLOSES_BLOCK = ("fi", "esac", "done", "}")
_TASK_RUNNERS = ("turbo", "nx")


@dataclass(frozen=True)
class Invocation:
    """One start of a known runner."""

    runner: Runner
    arguments: tuple[str, ...]

    @property
    def idle_flag(self) -> str | None:
        """The flag, if any, with which it executes nothing."""
        joined = [f"{flag}={value}" for flag, value in pairwise(self.arguments)]
        names = [word.partition("=")[0] for word in self.arguments if not word.endswith("=false")]
        given = {*self.arguments, *joined, *names}
        return next((flag for flag in self.runner.idle.split() if flag in given), None)

    @property
    def filters(self) -> list[str]:
        with_value, without = self.runner.filters.split(), self.runner.switches.split()
        found = []
        for previous, word in pairwise(("", *self.arguments)):
            if previous in with_value:
                found.append(shlex.join((previous, word)))
            elif (
                ("=" in word and word.partition("=")[0] in with_value + without)
                or word in without
                or self._names_tests(previous, word)
            ):
                found.append(shlex.quote(word))
        return found

    def _names_tests(self, previous: str, word: str) -> bool:
        if self.runner.name in ("cargo test", "nextest"):
            is_name = re.fullmatch(r"[A-Za-z_][\w:]*", word) and word != "run"
            return bool(is_name) and not _CARGO_VALUE_FLAG.fullmatch(previous)
        return self.runner.name == "pytest" and "::" in word and not previous.startswith("-W")


@dataclass(frozen=True)
class Command:
    invocations: tuple[Invocation, ...]
    # How many of its parts are programs that might run tests unseen, such as `make`.
    opaque_parts: int
    # The tasks that it asks of Turborepo or Nx.
    tasks: tuple[str, ...] = ()

    @property
    def sole(self) -> Invocation | None:
        """The runner, if the command starts one runner once and nothing else."""
        only = self.invocations[0] if len(self.invocations) == 1 else None
        return only if only and only.runner.reads_console and not self.opaque_parts else None

    @property
    def filter(self) -> str | None:
        found = (each for invocation in self.invocations for each in invocation.filters)
        return " ".join(dict.fromkeys(found)) or None


def read_command(command: str, scripts: Sequence[str], environment: Mapping[str, str]) -> Command:
    """Read a command, and the `scripts` that a package manager ran for it."""
    variables = dict(environment)
    invocations = []
    tasks: list[str] = []
    opaque_parts = managers = 0
    for words in (part for text in (command, *scripts) for part in simple_commands(text)):
        assignments = [found for word in words if (found := ASSIGNMENT.fullmatch(word))]
        own = {found[1]: found[2] for found in assignments}
        program = next((_program(word) for word in words if not ASSIGNMENT.fullmatch(word)), "")
        tasks += _tasks(words)
        if program in ("export", ""):
            variables |= own
        elif invocation := find_invocation(words, variables | own):
            invocations.append(invocation)
        elif program in PACKAGE_MANAGERS:
            managers += 1
        elif program not in _INERT:
            opaque_parts += 1
    # A package manager that did not show its script may have run anything.
    opaque_parts += max(0, managers - len(scripts))
    return Command(tuple(invocations), opaque_parts, tuple(tasks))


def _tasks(words: list[str]) -> list[str]:
    after = list(dropwhile(lambda word: _program(word) not in _TASK_RUNNERS, words))[1:]
    names = (word for word in after if word not in ("run", "run-many", "affected"))
    return [task for word in names if not word.startswith("-") for task in word.split(",")]


def simple_commands(text: str) -> Iterator[list[str]]:
    """The words of each command in a script, those inside `sh -c` included."""
    return (list(each.words) for each in _commands(text) if each.words)


def unconditional_commands(text: str) -> Iterator[list[str]]:
    """The commands that a script starts whenever all goes well."""
    depth, is_fallback = 0, False
    for words, operator, _, _ in _commands(text):
        is_fallback = "||" in operator or (is_fallback and not {";", "\n"} & set(operator))
        first = next((word for word in words if word not in ("then", "else", "do")), "")
        depth = max(0, depth + (first in _OPENS_BLOCK) - (first in _CLOSES_BLOCK))
        ends_well = first in ("exit", "return") and words[-1] in (first, "0")
        if ends_well or (first == "exec" and depth) or not words:
            return
        if first in ("[", "[[", "test"):
            is_fallback = True
        elif not (depth or is_fallback):
            yield list(words)


def _commands(text: str, depth: int = 0) -> Iterator[SimpleCommand]:
    """A here-document may be a script, so its lines follow its entry."""
    for each in split_shell(text):
        words = each.words
        script = shell_script((_program(words[0]), *words[1:])) if words else None
        if each.is_unclosed or (depth == MAX_SHELL_DEPTH and not words):
            # A shell stands for what cannot be read.
            yield from (each._replace(words=("sh",)), each)
        elif script is not None and script == words[-1] and depth < MAX_SHELL_DEPTH:
            for index, inner in enumerate(_commands(script, depth + 1)):
                yield inner if index else inner._replace(after=each.after)
        elif words not in (OPEN, CLOSE):
            yield each
            yield from _commands(each.here_document, depth + 1)


def find_invocation(words: Sequence[str], variables: Mapping[str, str]) -> Invocation | None:
    """The runner that one simple command starts, behind any wrappers such as `uv run`."""
    for index, word in enumerate(words):
        program = _program(word)
        rest = [each for each in words[index + 1 :] if not each.startswith("+")]
        for runner in RUNNERS:
            arguments = _arguments(runner, program, rest)
            if arguments is not None:
                options = variables.get(runner.options_variable, "")
                extra = next(simple_commands(options), [])
                return Invocation(runner, (*extra, *arguments))
        is_wrapper = program in _WRAPPERS or PYTHON.fullmatch(program)
        if not (is_wrapper or _WRAPPER_OPTION.fullmatch(program) or ASSIGNMENT.fullmatch(word)):
            break
    return None


def _arguments(runner: Runner, program: str, rest: list[str]) -> list[str] | None:
    for name, _, subcommand in (each.partition(" ") for each in runner.programs):
        if name != program:
            continue
        if not subcommand or (subcommand.startswith("-") and subcommand in rest):
            return rest
        if rest[:1] == [subcommand]:
            return rest[1:]
    return None


def _program(word: str) -> str:
    return re.sub(r"\.(?:exe|cmd|bat|js)$", "", re.split(r"[/\\]", word)[-1])
