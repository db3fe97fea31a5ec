"""Says which of the policy's checks a shell command would run.

The hook asks this before each of an agent's commands, so it imports nothing heavy.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from truegreen_action.agents.flags import WHOLE_SUITES, essential_words
from truegreen_core.workflows.shell import CLOSE, OPEN, split_shell
from truegreen_core.workflows.wrappers import (
    ASSIGNMENT,
    MAX_SHELL_DEPTH,
    Words,
    shell_script,
    unwrap,
)

if TYPE_CHECKING:
    from truegreen_core.policy.policy import Policy

# Each check's command and working directory.
Catalogue = Mapping[str, Sequence[str]]

# These prepare or show a run, and are not what a check consists of.
_INCIDENTAL = ("set", "export", "source", ".", "echo", "tee", "mkdir", "true", ":")


class Step(NamedTuple):
    folder: str
    words: Words
    assignments: Words = ()


def catalogue_of(policy: "Policy") -> Catalogue:
    return {name: (check.run, check.working_directory) for name, check in policy.checks.items()}


def matching_checks(catalogue: Catalogue, command: str, root: Path, folder: Path) -> list[str]:
    """The checks all of whose steps the command has, in the same folder and with the same words.

    Failing any with the very same, flags that select no tests are left out on both sides.
    """
    steps = list(steps_of(command, str(folder)))
    needed = {name: _own_steps(run, root / place) for name, (run, place) in catalogue.items()}
    exact = _contained(needed, steps)
    others = [step for step in steps if not _belongs_to(step, [needed[name] for name in exact])]
    loose = _contained({name: _essential(own) for name, own in needed.items()}, _essential(others))
    found = [name for name in needed if name in exact or name in loose]
    return found or _only_check_of_suite(needed, _essential(steps))


def _only_check_of_suite(needed: Mapping[str, Sequence[Step]], steps: Sequence[Step]) -> list[str]:
    """A bare `pytest` means the check `pytest tests`, if no other check in that folder uses it."""
    suites = [step for step in steps if step.words in WHOLE_SUITES]
    names = [
        name
        for name, own in needed.items()
        if any(
            (step.folder, step.words[0]) == (suite.folder, suite.words[0])
            and set(suite.words) <= set(step.words)
            for step in own
            for suite in suites
        )
    ]
    return names if len(names) == 1 and len(needed[names[0]]) == 1 else []


def _belongs_to(step: Step, checks: Sequence[Sequence[Step]]) -> bool:
    return any(_is_same(step, wanted) for own in checks for wanted in own)


def _essential(steps: Sequence[Step]) -> list[Step]:
    return [step._replace(words=essential_words(step.words)) for step in steps]


def _contained(needed: Mapping[str, Sequence[Step]], steps: Sequence[Step]) -> list[str]:
    found = {
        name: own
        for name, own in needed.items()
        if own and all(any(_is_same(step, wanted) for step in steps) for wanted in own)
    }
    # Of `make test` and `FULL=1 make test`, a command with the variable is only the second.
    return [
        name
        for name, own in found.items()
        if not any(_is_more_specific(other, own) for other in found.values())
    ]


def steps_of(command: str, folder: str, depth: int = 0) -> Iterator[Step]:
    """The programs that shell text starts, each with the folder that it would start in."""
    outer: list[str] = []
    exported: Words = ()
    previous = folder
    for written in (each.words for each in split_shell(command) if not each.is_unclosed):
        words, folders, assignments = unwrap(written)
        if written == OPEN:
            outer.append(folder)
        elif written == CLOSE or words == ("popd",):
            folder = outer.pop() if outer else folder
        elif words and words[0] in ("cd", "pushd"):
            outer += [folder] if words[0] == "pushd" else []
            target = words[-1] if words[1:] else "~"
            previous, folder = folder, previous if target == "-" else _entered(folder, target)
        elif words and words[0] == "export":
            exported += tuple(filter(ASSIGNMENT.fullmatch, words))
        elif (script := shell_script(words)) and depth < MAX_SHELL_DEPTH:
            for step in steps_of(script, _entered(folder, *folders), depth + 1):
                yield step._replace(assignments=exported + assignments + step.assignments)
        elif words:
            yield Step(_entered(folder, *folders), words, exported + assignments)


def _own_steps(run: str, folder: Path) -> list[Step]:
    steps = list(steps_of(run, str(folder)))
    return [step for step in steps if step.words[0] not in _INCIDENTAL]


def _is_same(step: Step, wanted: Step) -> bool:
    has_variables = set(wanted.assignments) <= set(step.assignments)
    return step.folder == wanted.folder and step.words == wanted.words and has_variables


def _is_more_specific(steps: Sequence[Step], other: Sequence[Step]) -> bool:
    if len(steps) != len(other) or steps == other:
        return False
    return all(map(_is_same, steps, other)) and not all(map(_is_same, other, steps))


def _entered(folder: str, *targets: str) -> str:
    for target in targets:
        folder = os.path.join(folder, os.path.expanduser(target))  # noqa: PTH111, PTH118
    return folder if "\0" in folder else os.path.realpath(folder)
