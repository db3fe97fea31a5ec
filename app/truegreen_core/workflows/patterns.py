"""GitHub's filter patterns for branches, tags and paths. They are neither globs nor gitignore.

A list of patterns becomes one automaton whose states are the bits of an integer. Each character
of a name costs a few integer operations, and nothing is ever tried twice.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

MAX_FILTER_LENGTH = 65_536

_TOKEN = re.compile(r"\\.|\*\*+/?|\[[^\[\]]+\]|.", re.DOTALL)
_RANGE = re.compile(r"(.)(?:-(.))?", re.DOTALL)

_Ranges = tuple[tuple[str, str], ...]
_ANYTHING: _Ranges = (("\0", "\U0010ffff"),)
_ALL_BUT_SLASH: _Ranges = (("\0", "."), ("0", "\U0010ffff"))


@dataclass(frozen=True)
class _Step:
    characters: _Ranges
    optional: bool = False
    repeats: bool = False
    whole_folders: bool = False


_SLASH = _Step((("/", "/"),))
_STAR = _Step(_ALL_BUT_SLASH, optional=True, repeats=True)
_DOUBLE_STAR = _Step(_ANYTHING, optional=True, repeats=True)
_FOLDERS = _Step(_ANYTHING, optional=True, repeats=True, whole_folders=True)


class PatternList:
    """Patterns in order: the last one that matches decides, and a leading `!` negates."""

    def __init__(self, patterns: Sequence[str]) -> None:
        # Bit n means "about to take step n". Each pattern ends in a bit that accepts.
        self._size = 0
        self._start = self._included = self._excluded = 0
        self._optional = self._optional_after_slash = self._loops = 0
        self._steps_taking: defaultdict[_Ranges, int] = defaultdict(int)
        self._moves: dict[str, tuple[int, int, int]] = {}
        for pattern in patterns:
            self._add(pattern)

    def matches(self, name: str) -> bool:
        states = _skip(self._start, self._optional_after_slash)
        for character in name:
            advancing, staying, optional = self._moves.get(character) or self._learn(character)
            states = _skip((states & advancing) << 1 | states & staying, optional)
            if not states:
                return False
        # A later pattern has higher bits.
        return states & self._included > states & self._excluded

    def _add(self, pattern: str) -> None:
        self._start |= 1 << self._size
        for step in _steps(pattern.removeprefix("!")):
            if step.repeats and not step.optional:
                self._add_step(_Step(step.characters))
                step = replace(step, optional=True)
            self._add_step(step)
        if pattern.startswith("!"):
            self._excluded |= 1 << self._size
        else:
            self._included |= 1 << self._size
        self._size += 1

    def _add_step(self, step: _Step) -> None:
        bit = 1 << self._size
        self._size += 1
        self._steps_taking[step.characters] |= bit
        if step.repeats:
            self._loops |= bit
        if step.optional:
            self._optional_after_slash |= bit
            if not step.whole_folders:
                self._optional |= bit

    def _learn(self, character: str) -> tuple[int, int, int]:
        taking = 0
        for ranges, bits in self._steps_taking.items():
            if any(low <= character <= high for low, high in ranges):
                taking |= bits
        optional = self._optional_after_slash if character == "/" else self._optional
        self._moves[character] = (taking & ~self._loops, taking & self._loops, optional)
        return self._moves[character]


def _skip(states: int, optional: int) -> int:
    """Add the states behind optional steps. The addition's carry crosses a whole run of them."""
    return states | ((states & optional) + optional) ^ optional


def _steps(pattern: str) -> list[_Step]:
    steps: list[_Step] = []
    for token in _TOKEN.findall(pattern):
        if token == "?" and steps:
            steps[-1] = replace(steps[-1], optional=True)
        elif token == "+" and steps:
            steps[-1] = replace(steps[-1], repeats=True)
        else:
            steps += _token_steps(token, not steps or steps[-1] in (_SLASH, _FOLDERS))
    return steps


def _token_steps(token: str, starts_segment: bool) -> Iterator[_Step]:
    if token == "*":
        yield _STAR
    elif token.startswith("**") and token.endswith("/"):
        yield from [_FOLDERS] if starts_segment else [_DOUBLE_STAR, _SLASH]
    elif token.startswith("**"):
        yield _DOUBLE_STAR
    elif token.startswith("[") and len(token) > 1:
        yield _Step(tuple((low, high or low) for low, high in _RANGE.findall(token[1:-1])))
    else:
        yield _Step(((token[-1], token[-1]),))
