"""Splits shell text into its simple commands. It expands nothing, and runs nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_WORD = rf"""(?:[^\s'"\\;&|()<>]|\\.|'[^']*+'|{_DOUBLE_QUOTED})++"""
_TOKEN = re.compile(
    r"(?P<space>[^\S\n]+|\\\n|\#[^\n]*)"
    rf"|\d*<<(?!<)-?[ \t]*(?P<delimiter>{_WORD})"
    rf"|(?P<redirection>(?:\d*|&)(?:<<<|>>|[<>][&|]?)[ \t]*(?:{_WORD})?)"
    r"|(?P<operator>&&|\|[|&]?|[;&()\n])"
    rf"|(?P<word>{_WORD})",
    re.DOTALL,
)
_QUOTING = re.compile(rf"\\(.)|'([^']*)'|({_DOUBLE_QUOTED})", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\([\\"$`])')

OPEN, CLOSE = ("(",), (")",)


class SimpleCommand(NamedTuple):
    words: tuple[str, ...]  # without quotes and redirections
    after: str = ""  # the operators between it and the command before
    here_document: str = ""  # a body, in an entry of its own with no words
    # A quote is never closed, so the words are the rest of the text, split at spaces.
    is_unclosed: bool = False


def split_shell(text: str) -> Iterator[SimpleCommand]:
    """Each command in order, with the words `OPEN` and `CLOSE` around a subshell."""
    words: list[str] = []
    delimiters: list[str] = []
    after, position = ";", 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            yield SimpleCommand((*words, *text[position:].split()), after, is_unclosed=True)
            return
        position = token.end()
        if token["word"]:
            words.append(_unquoted(token["word"]))
        elif token["delimiter"]:
            delimiters.append(_unquoted(token["delimiter"]))
        elif operator := token["operator"]:
            if words:
                yield SimpleCommand(tuple(words), after)
                words, after = [], ""
            after += "" if operator in after else operator
            if operator in "()":
                yield SimpleCommand((operator,))
            while operator == "\n" and delimiters:
                last_line = re.compile(rf"(?m)^\t*{re.escape(delimiters.pop(0))}$|\Z")
                end = next(last_line.finditer(text, position))
                yield SimpleCommand((), after, here_document=text[position : end.start()])
                position = end.end()
    if words:
        yield SimpleCommand(tuple(words), after)


def _unquoted(word: str) -> str:
    def content(found: re.Match[str]) -> str:
        escaped, single, double = found.groups()
        if double:
            return _ESCAPE_IN_QUOTES.sub(r"\1", double[1:-1])
        return single or (escaped or "").replace("\n", "")

    return _QUOTING.sub(content, word)
