"""Recognises the commands that start a package script or a make target."""

import re
from typing import NamedTuple

from truegreen_core.governance.scripts.commands import Command, inside
from truegreen_core.workflows.wrappers import ASSIGNMENT, Words

MAKE = "make"
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_IN_TURN = ("npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently")
_OVER_PACKAGES = ("turbo", "lerna")
_FOLDER_OPTIONS = ("-C", "--prefix", "--dir", "--cwd", "--directory")
_FILE_OPTIONS = ("-f", "--file", "--makefile")
_SOME_PACKAGES = ("--filter", "-F", "--workspace", "--scope", "workspace")
_ALL_PACKAGES = ("-r", "--recursive", "--workspaces", "-ws", "--ws", "workspaces", "foreach")


class Call(NamedTuple):
    tool: str
    folder: str
    name: str  # a glob among package scripts; empty for make's default goal
    arguments: Words = ()
    file: str = ""  # the Makefile, where it is named
    in_packages: bool = False  # of a workspace, which are not told apart

    @property
    def script(self) -> tuple[bool, str, str]:
        """The same whichever package manager starts it, and with whatever arguments."""
        return self.tool == MAKE, self.folder, self.name

    def __str__(self) -> str:
        return f"make {self.name}".strip() if self.tool == MAKE else f"{self.tool} run {self.name}"


def calls_of(command: Command) -> list[Call]:
    program, *words = command.words
    if program in (MAKE, "gmake"):
        return _of_make(command.folder, words)
    if program in _IN_TURN:
        names = (word.removeprefix("npm:").split() for word in words if not word.startswith("-"))
        return [Call("npm", command.folder, each[0], tuple(each[1:])) for each in names if each]
    if program in _OVER_PACKAGES:
        names = ([word] for word in words if word != "run" and not word.startswith("-"))
        return [Call(program, command.folder, each[0], in_packages=True) for each in names]
    if program == "node" and words[:1] == ["--run"]:
        return _of_manager("npm", command.folder, ["run", *words[1:]])
    if program == "bun" and words[:1] == ["test"]:
        return []
    return _of_manager(program, command.folder, words) if program in _MANAGERS else []


def _of_make(folder: str, words: list[str]) -> list[Call]:
    targets, arguments, file, rest = [], [], "", iter(words)
    for word in rest:
        option, _, value = word.partition("=")
        if option in _FOLDER_OPTIONS:
            folder = inside(folder, value or next(rest, "."))
        elif option in _FILE_OPTIONS:
            file = value or next(rest, "")
        elif word.startswith("-") or word.isdecimal() or ASSIGNMENT.fullmatch(word):
            arguments.append(word)
        else:
            targets.append(word)
    return [Call(MAKE, folder, name, tuple(arguments), file) for name in targets or [""]]


def _of_manager(tool: str, folder: str, words: list[str]) -> list[Call]:
    named: list[str] = []
    in_packages, says_run, rest = False, False, iter(words)
    for word in rest:
        option, _, value = word.partition("=")
        is_own = tool == "npm" or not named  # the others hand on what follows the script's name
        if word == "--":
            named += rest
        elif is_own and option in _FOLDER_OPTIONS:
            folder = inside(folder, value or next(rest, "."))
        elif is_own and (option in _SOME_PACKAGES or (tool, option) == ("npm", "-w")):
            in_packages = bool(value or next(rest, ""))
        elif is_own and word in _ALL_PACKAGES:
            in_packages = True
        elif word in ("run", "run-script") and not named:
            says_run = True
        elif not (is_own and word.startswith("-")):
            named.append(word)
    if not named or (tool == "npm" and not says_run and not re.fullmatch(r"t|c?it|test", named[0])):
        return []
    name = "test" if tool == "npm" and not says_run else named[0]
    return [Call(tool, folder, name, tuple(named[1:]), in_packages=in_packages)]
