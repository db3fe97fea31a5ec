"""Follows a package script or make target to the commands that it ends up running."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from truegreen_core.governance.scripts.calls import MAKE, Call, calls_of
from truegreen_core.governance.scripts.commands import Command, commands_of, inside
from truegreen_core.governance.scripts.files import MAKEFILES, PACKAGE, is_script_file
from truegreen_core.governance.scripts.makefile import Makefile, drops_failures
from truegreen_core.workflows.wrappers import ASSIGNMENT

Read = Callable[[str], bytes | None]

# For one script. What lies beyond counts as not run.
MAX_DEPTH = 30
MAX_CALLS = 2_000
_CHECKS = re.compile(r"test|spec|lint|check|verif|valid|cover|unit|e2e|\bvet|audit|\bci\b", re.I)


class Scripts:
    """Those of one commit. `packages` gives the manifests that a call over a workspace reaches."""

    def __init__(self, read: Read, packages: Callable[[], Sequence[str]]) -> None:
        self._read, self._packages = read, packages
        self._package, self._makefile = cache(self._read_package), cache(self._read_makefile)
        self._seen: set[tuple[Call, Command]] = set()
        self.files: set[str] = set()  # all that were looked for

    def commands(self, call: Call) -> list[Command]:
        self._seen = set()
        return list(dict.fromkeys(self._follow(call, Command(), 0)))

    def _follow(self, call: Call, outer: Command, depth: int) -> Iterator[Command]:
        is_in_a_check = outer.is_in_a_check or bool(_CHECKS.search(call.name))
        outer = outer._replace(words=(), folder=call.folder, is_in_a_check=is_in_a_check)
        if (call, outer) in self._seen or depth > MAX_DEPTH or len(self._seen) > MAX_CALLS:
            return
        self._seen.add((call, outer))
        own = self._of_target if call.tool == MAKE else self._of_script
        for command in own(call, outer):
            calls = calls_of(command)
            if not calls or calls[0].in_packages:  # there the command says which packages
                yield command
            for inner in calls:
                yield from self._follow(inner, command, depth + 1)

    def _of_script(self, call: Call, outer: Command) -> Iterator[Command]:
        paths = self._packages() if call.in_packages else [inside(call.folder, PACKAGE)]
        for path in paths:
            scripts, here = self._package(path), outer._replace(folder=inside(path, ".."))
            names = [name for name in scripts if fnmatchcase(name, call.name)]
            if not names and call.tool != "npm" and not call.in_packages:  # as `yarn jest` does
                yield outer._replace(words=(call.name, *call.arguments))
            for name in names:
                given = f"{scripts[name]} {shlex.join(call.arguments)}"
                for text in (scripts.get(f"pre{name}", ""), given, scripts.get(f"post{name}", "")):
                    yield from commands_of(text, here)

    def _of_target(self, call: Call, outer: Command) -> Iterator[Command]:
        makefile = self._makefile(call.folder, call.file)
        target = call.name or makefile.default_goal
        rule, stem = makefile.rule_for(target)
        assigned = [each for each in call.arguments if ASSIGNMENT.fullmatch(each)]
        given = rule.variables | dict(each.split("=", 1) for each in assigned)
        exported = (f"{name}={makefile.expand(f'$({name})', given)}" for name in makefile.exported)
        outer = outer._replace(
            is_masked=outer.is_masked or drops_failures(list(call.arguments)),
            is_in_a_check=outer.is_in_a_check or bool(_CHECKS.search(target)),
        )
        again = (MAKE, *(("-f", call.file) if call.file else ()), *assigned)
        for text, is_conditional in rule.prerequisites:
            guarded = outer._replace(is_guarded=outer.is_guarded or is_conditional)
            for name in text.replace("%", stem).replace("|", " ").split():
                yield guarded._replace(words=(*again, name))
        outer = outer._replace(assignments=(*outer.assignments, *sorted(exported)))
        for text, is_conditional in rule.recipe:
            for line in makefile.expand(text.replace("$*", stem), given).splitlines():
                command = line.lstrip("@+- \t")
                is_ignored = "-" in line.removesuffix(command) or makefile.ignores_failures(target)
                here = outer._replace(
                    is_masked=outer.is_masked or is_ignored,
                    is_guarded=outer.is_guarded or is_conditional,
                )
                yield from commands_of(command, here)

    def _text(self, path: str) -> str:
        if not is_script_file(path) or path.startswith(("/", "../")):
            return ""
        self.files.add(path)
        return (self._read(path) or b"").decode("utf-8-sig", errors="replace")

    def _read_package(self, path: str) -> dict[str, str]:
        try:
            scripts = json.loads(self._text(path))["scripts"].items()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return {}
        return {name: text for name, text in scripts if isinstance(text, str)}

    def _read_makefile(self, folder: str, file: str) -> Makefile:
        def text_of(name: str) -> str:
            return self._text(inside(folder, name))

        return Makefile(
            next(filter(None, map(text_of, [file] if file else MAKEFILES)), ""), text_of
        )
