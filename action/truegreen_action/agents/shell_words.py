"""Splits shell text into its simple commands. It expands nothing, and runs nothing."""

import re
from collections.abc import Iterator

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


def simple_commands(text: str) -> Iterator[tuple[str, ...]]:
    """Each command's words without redirections, and `OPEN` and `CLOSE` around a subshell.

    Comments and here-documents are left out. It ends at a quote that is never closed.
    """
    words: list[str] = []
    delimiters: list[str] = []
    position = 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            return
        position = token.end()
        if token["word"]:
            words.append(_unquoted(token["word"]))
        elif token["delimiter"]:
            delimiters.append(_unquoted(token["delimiter"]))
        elif operator := token["operator"]:
            if words:
                yield tuple(words)
            words = []
            if operator in "()":
                yield (operator,)
            while operator == "\n" and delimiters:
                position = _after_here_document(text, position, delimiters.pop(0))
    if words:
        yield tuple(words)


def _after_here_document(text: str, start: int, delimiter: str) -> int:
    end = re.compile(rf"^\t*{re.escape(delimiter)}$", re.MULTILINE).search(text, start)
    return end.end() if end else len(text)


def _unquoted(word: str) -> str:
    def content(found: re.Match[str]) -> str:
        escaped, single, double = found.groups()
        if double:
            return _ESCAPE_IN_QUOTES.sub(r"\1", double[1:-1])
        return single or (escaped or "").replace("\n", "")

    return _QUOTING.sub(content, word)
