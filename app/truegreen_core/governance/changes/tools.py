"""The versions of the tools that a workflow sets up, and whether one is the lowest it supports."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from truegreen_core.governance.changes.differences import Difference
from truegreen_core.governance.changes.edited import Edited, jobs_of, listed, mapping, steps_of
from truegreen_core.governance.changes.versions import is_later, release, versioned
from truegreen_core.verdict.findings import quote

_SETS_UP = re.compile(r"setup|set-up|install|toolchain")
# These fetch the `version` of the tool that they are named after.
_IS_ITS_TOOL = re.compile(r"lint|releaser|ruff|black|biome")
_VERSION_INPUT = re.compile(r"(?:(.+)[-_])?version|toolchain|sdk")
_LOWEST = re.compile(r"(?<![a-z])(ms[a-z]v|min|minimum|minimal|old|oldest|lowest|legacy|compat)")
IMAGE = re.compile(r"jobs\.\*\.(container|services\.[^.]+)\.image")
_REFERENCE = re.compile(r"\$\{\{\s*(matrix|env)\.([\w-]+)\s*\}\}")
_NAMES = {
    name.lower(): name
    for name in (
        *("Python", "Node", "Go", "Rust", "Ruby", "Java", "JDK", "PHP", "Perl", "Elixir", "OTP"),
        *("Swift", "Xcode", "Scala", "Julia", "GHC", "Dart", "Deno", "Bun", "CMake", "Django"),
    )
} | {"py": "Python", "dotnet": ".NET"}


class ToolMove(NamedTuple):
    tool: str
    before: str
    after: str
    is_lowest: bool = False  # the version before was there to test an old release

    @property
    def is_routine(self) -> bool:
        # `3.x` is the latest release, so `3.6` in its place is an earlier one.
        was, now = release(self.before), release(self.after)
        is_pinned_down = len(was) < len(now) and now[:1] == was
        return not self.is_lowest and not is_pinned_down and is_later(self.before, self.after)


def sets_up(step: Any) -> bool:
    return bool(_SETS_UP.search(action_name(step)))


def action_name(step: Any) -> str:
    """Empty for a local action, which is the author's own code."""
    action = versioned(mapping(step).get("uses"))
    return action.target.lower() if action else ""


def is_tool(key: str) -> bool:
    return _tool(key) in _NAMES


def with_version(key: str, version: str) -> str:
    """Python 3.9, for the key `python-version`."""
    if not is_tool(key):
        return quote(f"{key}: {version}")
    is_plain = re.fullmatch(r"[0-9][0-9a-z.]{0,20}", version)
    return f"{_NAMES[_tool(key)]} {version if is_plain else quote(version)}"


def _tool(key: str) -> str:
    return re.sub(r"[-_]?versions?$", "", key.lower())


def tool_move(edit: Difference, edited: Edited) -> ToolMove | None:
    """The edit, if all it does is give a tool another version."""
    if edit.verb != "changes":
        return None
    if IMAGE.fullmatch(edit.place):
        return _lowest_image_move(edit, edited)
    if edit.steps and edit.tail[:1] in (("with",), ("uses",)):
        old, new = (dict(_versions(step)) for step in edit.steps)
        key = str(edit.tail[-1])
        if key not in old:
            return None
        tool, before = old[key]
        after = new[key][1] if key in new else str(edit.after)
    elif edit.keys[-2:-1] == ("env",) and (fed := _tool_fed_by(str(edit.keys[-1]), edited.old)):
        tool, before, after = fed, str(edit.before), str(edit.after)
    else:
        return None
    move = ToolMove(tool, before, after)
    return move._replace(is_lowest=_was_lowest(move, edit, edited))


def _lowest_image_move(edit: Difference, edited: Edited) -> ToolMove | None:
    old, new = (versioned(f"docker://{each}") for each in (edit.before, edit.after))
    if not (old and new and old.target == new.target and old.name and release(old.name)):
        return None
    if release(old.name) == release(new.name) or not _is_named_lowest(edit, edited):
        return None
    return ToolMove(old.target.rpartition("/")[2], old.name, str(new.name), is_lowest=True)


def _versions(step: Any) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each key of the step that chooses a version, with the tool and the version."""
    name = action_name(step).partition("/")[2]
    own = re.sub(r"(setup|install|toolchain|actions?)|[-/]", "", name) or name
    for key, value in mapping(step.get("with")).items():
        found = _VERSION_INPUT.fullmatch(key.lower())
        # Another version, such as `baseline-version`, may say what the action is to check.
        is_of_a_tool = found and (
            is_tool(found[1]) or found[1] in name if found[1] else _IS_ITS_TOOL.search(name)
        )
        if found and name and (is_of_a_tool or sets_up(step)):
            yield key, (found[1] or own, str(value))
    # Such an action has a branch for each release of its compiler.
    ref = str(step.get("uses")).partition("@")[2]
    if "toolchain" in name and re.fullmatch(r"[0-9]+(\.[0-9]+)+|stable|beta|nightly", ref):
        yield "uses", (own, ref)


def _tool_fed_by(variable: str, workflow: Any) -> str | None:
    """The tool, if version inputs are all that read this variable."""
    reads = rf"\$\{{\{{\s*env\.{re.escape(variable)}\s*\}}\}}"
    tools = [
        tool
        for job in jobs_of(workflow).values()
        for step in steps_of(job)
        for _, (tool, value) in _versions(step)
        if re.fullmatch(reads, value)
    ]
    mentions = re.findall(rf"(?:env\.|env:|\$\{{?){re.escape(variable)}\b", str(workflow))
    return tools[0] if tools and len(tools) == len(mentions) else None


def _was_lowest(move: ToolMove, edit: Difference, edited: Edited) -> bool:
    """Names say so, or the file also used a later release and now has nothing as early."""
    was = release(move.before)
    if not was or was == release(move.after):
        return False
    if _is_named_lowest(edit, edited):
        return True
    job = mapping(jobs_of(edited.written).get(edit.job or ""))
    if any(() < release(each)[: len(was)] <= was for each in _in_use(move.tool, edited.new)):
        return False
    used = set(_in_use(move.tool, edited.old)) - {move.before}
    # Beside a channel such as `stable`, a fixed release may only hold a linter still.
    tests = any("test" in str(step.get("run")) for step in steps_of(job))
    return any(is_later(move.before, each) if release(each) else tests for each in used)


def _is_named_lowest(edit: Difference, edited: Edited) -> bool:
    job = mapping(jobs_of(edited.written).get(edit.job or ""))
    names = f"{edited.path.rpartition('/')[2]} {edit.job} {job.get('name')} {edit.keys[-1]}"
    return bool(_LOWEST.search(names.lower()))


def _in_use(tool: str, workflow: Any) -> Iterator[str]:
    for job in map(mapping, jobs_of(workflow).values()):
        matrix = mapping(mapping(job.get("strategy")).get("matrix"))
        variables = mapping(mapping(workflow).get("env")) | mapping(job.get("env"))
        for value in {v for step in steps_of(job) for _, (t, v) in _versions(step) if t == tool}:
            if not (reference := _REFERENCE.fullmatch(value)):
                yield value
            elif reference[1] == "env":
                yield str(variables.get(reference[2]))
            else:
                included = (
                    mapping(each).get(reference[2]) for each in listed(matrix.get("include"))
                )
                yield from map(str, (*listed(matrix.get(reference[2])), *filter(None, included)))
