"""What an edit of shell text can be seen to give up."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from truegreen_core.governance.changes.change import Lost
from truegreen_core.verdict.findings import quote
from truegreen_core.workflows.shell import SimpleCommand, split_shell

Words = tuple[str, ...]

_SHOWN = 80
_EXPRESSION = re.compile(r"\$\{\{[^{}]*\}\}")
_OPERATORS = " '\"()|&;<>"
_STAND_INS = "".join(chr(0xE000 + index) for index in range(len(_OPERATORS)))
_HIDE, _REVEAL = str.maketrans(_OPERATORS, _STAND_INS), str.maketrans(_STAND_INS, _OPERATORS)
_VERIFIES_NOTHING = re.compile(
    r"(sudo )?(echo|printf|ls|cat|pwd|mkdir|rm|true|:|fi|done|esac|[(){}]|(el)?if \[+|\w+=[^\s$]*$"
    r"|apt|apt-get|brew|choco|(\S+ -m |uv )?pip3? install|npm (ci|install))( |$)"
)
_LEAVES_OUT = re.compile(
    r"(?-i:-[kmtgERL])|--(co|lf|lib|help|version)|-(run|short)(=.*)?|-Dtest=.*"
    r"|-[\w.-]*(skip|ignore|exclude|deselect|filter|grep|only|no-run|dry-run|list|last-failed"
    r"|changed|shard|pattern|disable).*",
    re.IGNORECASE,
)
_SWALLOWS = re.compile(
    r"^(set \+\w*e|set \+o (errexit|pipefail)|exit( 0)?$|trap )"
    r"|--exit-zero|--passWithNoTests|--if-present|failure\.ignore"
)
_ENDINGS = ((":",), ("fi",), ("done",))
_BRANCHES = ("if", "case", "while", "until")


def command_loss(owner: str, before: str, after: str, elsewhere: str = "") -> Lost | None:
    """`elsewhere` is the other shell text of the job, to which a command may have moved."""
    old, new = _commands(before), _commands(after)
    had, has = ({each.words for each in commands} for commands in (old, new))
    added = [each.words for each in new if each.words not in had]
    if masked := [each for each in _masked(new) if each in had - set(_masked(old))]:
        return Lost("failure", f"{owner} now passes even if {_shown(masked[0])} fails")
    if swallowing := [each for each in added if _SWALLOWS.search(" ".join(each))]:
        text = f"{owner} can now pass despite a failure, through {_shown(swallowing[0])}"
        return Lost("failure", text)
    has |= {each.words for each in _commands(elsewhere)}
    gone = [each.words for each in old if each.words not in has and _verifies(each.words)]
    for words in gone:
        if lost := _replaced(owner, words, added):
            return lost
    guards = [each for each in added if each[0] in _BRANCHES]
    guards += [a.words for a, b in pairwise(new) if a.words in added and _is_chained(b, had)]
    if guards and old:
        return Lost("condition", f"{owner} now makes commands depend on {_shown(guards[0])}")
    return None


def left_out(before: str, after: str) -> str | None:
    """The new option, with what follows it, by which a runner would leave tests out."""
    had, words = set(before.split()), after.split()
    for index, word in enumerate(words):
        if word not in had and _LEAVES_OUT.fullmatch(word):
            return shortened(" ".join(words[index:]))
    return None


def main_command(text: str) -> str:
    """What to call a script: by its last command that may verify something."""
    commands = [each.words for each in _commands(text) if each.words not in _ENDINGS]
    return _shown(([each for each in commands if _verifies(each)] or commands or [()])[-1])


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return quote(line if len(line) <= _SHOWN else f"{line[: _SHOWN - 1]}…")


def _replaced(owner: str, words: Words, added: list[Words]) -> Lost | None:
    alike = (each for each in added if each[0] == words[0])
    successor = max(alike, key=lambda each: len(set(each) & set(words)), default=None)
    if successor is None:
        return Lost("command", f"{owner} no longer runs {_shown(words)}")
    more = tuple(word for word in successor if word not in words)
    fewer = tuple(word for word in words if word not in successor)
    if any(map(_LEAVES_OUT.fullmatch, more)):
        return Lost("tests", f"{owner} now leaves part of {_shown(words)} out, with {_shown(more)}")
    if more and not fewer and all(word.startswith("-") for word in more):
        return None
    shared = _shown(tuple(takewhile(successor.__contains__, words))[:4])
    if not more:
        how = f"without {_shown(fewer)}" if fewer else "with its arguments in another order"
    else:
        how = f"with {_shown(more)}" + (f" in place of {_shown(fewer)}" if fewer else " added")
    return Lost("command", f"{owner} now runs {shared} {how}")


def _commands(text: str) -> list[SimpleCommand]:
    # An expression is one word, whatever operators it holds.
    hidden = _EXPRESSION.sub(lambda found: found[0].translate(_HIDE), text)
    commands = (
        each._replace(words=_without_keyword(each.words) or tuple(each.here_document.split()))
        for each in split_shell(f"{hidden}\n:")  # so that a final `&` has a command after it
    )
    return [each for each in commands if each.words]


def _without_keyword(words: Words) -> Words:
    return words[1:] if words[:1] in (("then",), ("else",), ("do",), ("{",)) else words


def _masked(commands: list[SimpleCommand]) -> Iterator[Words]:
    """Those whose exit code the shell drops."""
    for command, following in pairwise(commands):
        operator = following.after.strip("\n;()")
        still_fails = following.words[0] in ("exit", "false") and following.words[-1] != "0"
        if operator in ("|", "||", "&") and not still_fails and _verifies(command.words):
            yield command.words


def _is_chained(command: SimpleCommand, had: set[Words]) -> bool:
    return command.words in had and "||" in command.after


def _verifies(words: Words) -> bool:
    return not _VERIFIES_NOTHING.match(" ".join(words))


def _shown(words: Words) -> str:
    text = " ".join(f'"{word}"' if " " in word else word for word in words)
    return shortened(text.translate(_REVEAL))
