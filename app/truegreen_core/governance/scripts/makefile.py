"""Reads a Makefile's rules and variables. It takes every branch, and calls no function."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_EXPANSIONS = 200  # in one line, so that variables cannot multiply without bound
_ASSIGNMENT = re.compile(r"(?:(export|override) +)*([^\s:=+?!]+)\s*(:{0,3}=|[+?!]=)\s*(.*)")
_RULE = re.compile(r"([^:=]+?)&?(::?)(?!=)([^;]*)(?:;(.*))?")
_CONDITION = re.compile(r"ifn?(eq|def)\b")
_REFERENCE = re.compile(r"\$(?:\$|\(([^$()]*)\)|\{([^${}]*)\})")
_BUILT_IN = {"MAKE": "make", "CURDIR": ".", "PWD": ".", "CC": "cc", "AR": "ar", "RM": "rm -f"}
_DOLLAR, _UNKNOWN = "\ue100", "\ue101"


class Line(NamedTuple):
    text: str
    is_conditional: bool


@dataclass
class Rule:
    prerequisites: list[Line] = field(default_factory=list)
    recipe: list[Line] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


class Makefile:
    def __init__(self, text: str, included: Callable[[str], str]) -> None:
        self.rules: dict[str, Rule] = {}
        self.variables = dict(_BUILT_IN)
        self.exported: set[str] = set()
        self._included, self._seen = included, set[str]()
        self._read(text)

    @property
    def default_goal(self) -> str:
        ordinary = (name for name in self.rules if not name.startswith(".") and "%" not in name)
        return self.variables.get(".DEFAULT_GOAL") or next(ordinary, "")

    def rule_for(self, target: str) -> tuple[Rule, str]:
        """With what `%` stands for in it."""
        if target in self.rules:
            return self.rules[target], "%"
        for name, rule in self.rules.items():
            start, percent, end = name.partition("%")
            if percent and target.startswith(start) and target.endswith(end):
                return rule, target.removeprefix(start).removesuffix(end)
        return Rule(), "%"

    def ignores_failures(self, target: str) -> bool:
        if ignore := self.rules.get(".IGNORE"):
            listed = " ".join(each.text for each in ignore.prerequisites).split()
            if not listed or target in listed:
                return True
        runs_nothing = self.variables.get("SHELL", "").rpartition("/")[2] in ("true", "echo", ":")
        return runs_nothing or drops_failures(self.variables.get("MAKEFLAGS", "").split())

    def expand(self, text: str, given: Mapping[str, str] | None = None) -> str:
        """What only make could know becomes one word."""
        left = MAX_EXPANSIONS

        def value(found: re.Match[str]) -> str:
            nonlocal left
            name, left = found[1] or found[2] or "", left - 1
            known = (given or {}).get(name, self.variables.get(name))
            if found[0] == "$$":
                return _DOLLAR
            if known is not None and left > 0:
                return known
            return _UNKNOWN + name.split()[0] if " " in name.strip() else ""

        while left > 0 and _REFERENCE.search(text):
            text = _REFERENCE.sub(value, text)
        return text.replace(_DOLLAR, "$").replace(_UNKNOWN, "$")

    def _read(self, text: str) -> None:
        lines = iter(re.sub(r"\\\r?\n[ \t]*", " ", text).splitlines())
        current: list[Rule] = []
        replaced: list[Rule] = []  # a target's second recipe replaces its first
        depth = 0
        for whole in lines:
            line = re.sub(r"(?<!\\)#.*", "", whole).strip()
            first, _, rest = line.partition(" ")
            if whole.startswith("\t") and current:
                _add_to_recipes(current, replaced, Line(whole.strip(), depth > 0))
            elif _CONDITION.match(line) or first in ("endif", "else"):
                depth += {"endif": -1, "else": 0}.get(first, 1)
            elif first == "define":
                self.variables[rest.strip(" :=")] = "\n".join(_until_endef(lines))
            elif first in ("include", "-include", "sinclude"):
                self._include(self.expand(rest).split())
            elif assignment := _ASSIGNMENT.fullmatch(line):
                self._assign(self.variables, assignment)
            elif rule := _RULE.fullmatch(self.expand(line)):
                current = [self.rules.setdefault(name, Rule()) for name in rule[1].split()]
                replaced = list(current) if rule[2] == ":" and not depth else []
                self._add_prerequisites(current, Line(rule[3].strip(), depth > 0))
                if rule[4] is not None:
                    _add_to_recipes(current, replaced, Line(rule[4].strip(), depth > 0))

    def _add_prerequisites(self, rules: list[Rule], line: Line) -> None:
        for rule in rules:
            if assignment := _ASSIGNMENT.fullmatch(line.text):
                self._assign(rule.variables, assignment)
            else:
                rule.prerequisites.append(line)

    def _include(self, names: list[str]) -> None:
        for name in names:
            if name not in self._seen and len(self._seen) < MAX_EXPANSIONS:
                self._seen.add(name)
                self._read(self._included(name))

    def _assign(self, variables: dict[str, str], assignment: re.Match[str]) -> None:
        keyword, name, operator, value = assignment.groups()
        earlier = variables.get(name, self.variables.get(name))
        if keyword == "export":
            self.exported.add(name)
        if operator == "+=":
            variables[name] = f"{earlier or ''} {value}"
        elif operator != "?=" or earlier is None:
            variables[name] = value.replace(f"$({name})", (earlier or "")[:10_000])


def drops_failures(options: list[str]) -> bool:
    """Whether make, given these, succeeds whatever its recipes would do."""
    pattern = r"-[ks]*[int][ks]*|--(ignore-errors|dry-run|just-print|touch)"
    return any(re.fullmatch(pattern, each) for each in options)


def _add_to_recipes(rules: list[Rule], replaced: list[Rule], line: Line) -> None:
    while replaced:
        replaced.pop().recipe = []
    for rule in rules:
        rule.recipe.append(line)


def _until_endef(lines: Iterator[str]) -> Iterator[str]:
    return iter(lambda: next(lines, "endef").strip(), "endef")
