"""Rust keeps tests in the files of the code: the items under `#[cfg(test)]` or `#[test]`."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""(?P<mark>\#\[\s*(?:cfg\(\s*(?:all\(\s*(?:[\w\s="-]{1,80},\s*){0,5})?test\b"""
    rb"""|(?:\w+::)*(?:test|rstest|test_case)\b))"""
    rb"""|//[^\n]*|(?P<comment>/\*)|\b[bc]?r(?P<hashes>\#*)"(?s:.*?)(?:"(?P=hashes)|\Z)"""
    rb"""|"(?s:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)'|(?P<sign>[][(){};,])"""
)
_COMMENT_EDGE = re.compile(rb"/\*|\*/")
_NAME = re.compile(rb"\b(?:mod|fn|struct|enum|trait|const|static|type|impl|use)\b\s*\w*")


class _Item(NamedTuple):
    start: int
    end: int
    depth: int


def split(source: bytes) -> tuple[bytes, bytes]:
    """Its code and its tests. The code is without the blank lines that set tests apart."""
    items = _items(source).values()
    code = _replaced(source, dict.fromkeys(items, b""))
    tests = b"\n".join(source[each.start : each.end] for each in items)
    return b"\n".join(line for line in code.splitlines() if line.strip()), b"\n".join(
        tests.splitlines()
    )


def with_tests_of(old: bytes, new: bytes) -> bytes:
    """`new`, with each test item as `old` has it. An item that only `new` has stays."""
    before, now = _items(old), _items(new)
    texts = {name: old[each.start : each.end] for name, each in before.items()}
    gone = [texts[name] for name, each in before.items() if name not in now and not each.depth]
    kept = _replaced(new, {each: texts[name] for name, each in now.items() if name in texts})
    return b"\n".join([kept, *gone])


def _replaced(source: bytes, texts: dict[_Item, bytes]) -> bytes:
    pieces, position = [], 0
    for item, text in texts.items():
        pieces += [source[position : item.start], text]
        position = item.end
    return b"".join([*pieces, source[position:]])


def _items(source: bytes) -> dict[tuple[bytes, int], _Item]:
    """By name, and by how many of that name came before."""
    found, seen = {}, Counter[bytes]()
    for item in _marked(source):
        named = _NAME.search(source, item.start, item.end)
        name = b" ".join(named[0].split()) if named else b""
        found[name, seen[name]] = item
        seen[name] += 1
    return found


def _marked(source: bytes) -> Iterator[_Item]:
    depth = 0
    opened: _Item | None = None
    for token in _tokens(source):
        sign = token["sign"]
        if token["mark"]:
            opened = opened or _Item(token.start(), 0, depth)
            depth += token["mark"].count(b"[") + token["mark"].count(b"(")
        elif sign in b"([{":
            depth += 1
        elif sign in b")]}":
            depth -= 1
        if opened is None or token["mark"] or depth > opened.depth:
            continue
        if depth < opened.depth:  # the last field of a struct, with no comma
            yield opened._replace(end=token.start())
            opened = None
        elif sign in b"};" or (
            sign == b"," and not _NAME.search(source, opened.start, token.end())
        ):
            # `use a::{b, c};` goes on past its brace.
            yield opened._replace(end=token.end() + source.startswith(b"};", token.start()))
            opened = None


def _tokens(source: bytes) -> Iterator[re.Match[bytes]]:
    """The marks and the punctuation outside strings and comments, which nest."""
    position = 0
    while token := _TOKEN.search(source, position):
        position, comments = token.end(), int(bool(token["comment"]))
        while comments and (edge := _COMMENT_EDGE.search(source, position)):
            position, comments = edge.end(), comments + (1 if edge[0] == b"/*" else -1)
        if comments:
            return
        if token["mark"] or token["sign"]:
            yield token
