"""The commands of a script's shell text, each with whether its failure still counts."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truegreen_core.workflows.shell import CLOSE, OPEN, SimpleCommand, split_shell
from truegreen_core.workflows.wrappers import MAX_SHELL_DEPTH, Words, shell_script, unwrap

_OPENS, _CLOSES = ("if", "case", "while", "until"), ("fi", "esac", "done", "}")
_ERREXIT = re.compile(r"\bset -\w*e|\$\?")


class Command(NamedTuple):
    words: Words = ()
    folder: str = "."
    assignments: Words = ()
    is_masked: bool = False  # the script succeeds even if it fails
    is_guarded: bool = False  # it runs only under some condition
    is_in_a_check: bool = False  # a script on the way to it is named as tests and linters are


def commands_of(text: str, outer: Command, depth: int = 0) -> Iterator[Command]:
    """`outer` is what started the text. As under npm and make, the shell has no `-e`."""
    simple = [each for each in split_shell(f"{text}\n") if each.words not in ((), OPEN, CLOSE)]
    masks = _masks(simple, text)
    branches, previous = 0, ""
    for each, is_masked in zip(simple, masks, strict=True):
        words, folders, assignments = unwrap(each.words)
        first, operator = words[0] if words else "", _operator(each)
        is_tested = operator == "||" or (operator == "&&" and previous in ("[", "[[", "test"))
        command = outer._replace(
            words=words,
            folder=inside(outer.folder, *folders),
            assignments=(*outer.assignments, *assignments),
            is_masked=outer.is_masked or is_masked,
            is_guarded=outer.is_guarded or is_tested or branches > 0,
        )
        branches = max(0, branches + (each.words[0] in _OPENS) - (first in _CLOSES[:3]))
        previous = first
        if first == "cd" and words[1:]:
            outer = outer._replace(folder=inside(outer.folder, words[-1]))
        elif first == "export":
            outer = outer._replace(assignments=(*outer.assignments, *words[1:]))
        elif words in (("exit",), ("exit", "0")):
            if not (is_tested or branches):
                return
            outer = outer._replace(is_guarded=True)
        elif (inner := shell_script(words)) and depth < MAX_SHELL_DEPTH:
            yield from commands_of(inner, command, depth + 1)
        elif words:
            yield command


def inside(folder: str, *names: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *names))


def _masks(commands: Sequence[SimpleCommand], text: str) -> list[bool]:
    """From the last command to the first, since what follows one decides."""
    stops_on_failure, has_pipefail = bool(_ERREXIT.search(text)), "pipefail" in text
    masks, fails_later = [bool(re.search(r"(?<!&)&\s*$", text))] if commands else [], False
    for following in reversed(commands[1:]):
        words, operator = following.words, _operator(following)
        fails_later = fails_later or (
            words[0] in ("exit", "false") and words[-1] not in ("0", "exit")
        )
        if operator == "&&" or words[0] in (*_CLOSES, "then", "else"):
            masks.append(masks[-1])
        elif operator == "||":
            masks.append(not fails_later)
        elif operator.startswith("|"):
            masks.append(masks[-1] or not has_pipefail)
        else:
            masks.append(operator == "&" or not stops_on_failure)
    return masks[::-1]


def _operator(command: SimpleCommand) -> str:
    return command.after.strip("\n;()")
