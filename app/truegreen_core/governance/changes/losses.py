"""Losses: the edits of a job or an action that can be seen to verify less, in plain words."""

import re
from typing import Any

from truegreen_core.governance.changes.alignment import same
from truegreen_core.governance.changes.change import Lost
from truegreen_core.governance.changes.commands import (
    command_loss,
    left_out,
    main_command,
    shortened,
)
from truegreen_core.governance.changes.differences import Difference, dotted
from truegreen_core.governance.changes.edited import Edited, jobs_of, listed, mapping, steps_of
from truegreen_core.governance.changes.tools import action_name, tool_move, with_version
from truegreen_core.verdict.findings import quote, quote_some

_MOVES_FILES = re.compile(r"actions/(cache(/.*)?|(up|down)load-artifact)|swatinem/rust-cache")
_COMMAND_INPUTS = ("run", "command", "script")
STATUS = re.compile(r"\b(always|failure|cancelled)\s*\(", re.IGNORECASE)
_FAILS = re.compile(r"fail[-_](on|if|ci)|strict", re.IGNORECASE)
_SKIPS = re.compile(r"skip|soft[-_]fail|continue[-_]on|allow[-_]fail", re.IGNORECASE)


def loss_of(edit: Difference, edited: Edited) -> Lost | None:
    return next(filter(None, (rule(edit, edited) for rule in _RULES)), None)


def _work_gone(edit: Difference, edited: Edited) -> Lost | None:
    owner = edited.owner(edit)
    if edit.verb == "adds":
        return None
    if edit.place == "jobs.*":
        old, new = jobs_of(edited.old), jobs_of(edited.new)
        twins = [key for key in new if key not in old and same(new[key], edit.before)]
        renamed = f" under that key, but as {quote(twins[0])}" if twins else ""
        return Lost("job", f"{owner} no longer runs{renamed}")
    if edit.place in ("", "jobs", "runs", "runs.steps", "jobs.*.steps"):
        called = edited.jobs(edit)[1].get("uses")
        instead = f", and calls {quote(called)} instead" if called else ""
        return Lost("job", f"{owner} no longer runs its steps{instead}")
    if edit.place in ("jobs.*.strategy", "jobs.*.strategy.matrix"):
        return Lost("leg", f"{owner} no longer runs the legs of its matrix")
    return None


def _version_given_up(edit: Difference, edited: Edited) -> Lost | None:
    if (move := tool_move(edit, edited)) and move.is_lowest:
        lowest = with_version(move.tool, move.before)
        return Lost("leg", f"{edited.owner(edit)} no longer runs on {lowest}, its lowest version")
    return None


def _command_gone(edit: Difference, edited: Edited) -> Lost | None:
    owner, steps = edited.owner(edit), steps_of(edited.jobs(edit)[1])
    is_step = edit.place.endswith("steps.*")
    if edit.verb == "adds" or not (is_step or edit.job or edit.steps):
        return None
    old = mapping(edit.before) if is_step else {str(edit.tail[-1:] and edit.tail[-1]): edit.before}
    if not is_step and edit.tail[:-1] not in ((), ("with",)):
        return None
    for key in old.keys() & _COMMAND_INPUTS:
        others = "\n".join(str(step.get("run", "")) for step in steps if "if" not in step)
        return command_loss(owner, str(old[key]), str(edit.after or ""), others)
    if "parallel" in old:
        return Lost("command", f"{owner} no longer runs the same parallel steps")
    if "uses" not in old or _MOVES_FILES.fullmatch(action_name(old)):
        return None
    if is_step and any(same(step, old) for step in steps):
        return None
    if isinstance(edit.after, str):
        return Lost(
            "command", f"{owner} now uses {_used(edit.after)} in place of {_used(old['uses'])}"
        )
    return Lost("command", f"{owner} no longer runs {_step_name(old)}")


def _new_condition(edit: Difference, edited: Edited) -> Lost | None:
    owner = edited.owner(edit)
    runs = f"runs {_step_name(edit.steps[1])}" if edit.steps else "runs"
    if edit.tail == ("if",):
        if edit.steps and _MOVES_FILES.fullmatch(action_name(edit.steps[1])):
            return None
        if edit.verb == "removes":
            lost = Lost("condition", f"{owner} no longer {runs} after a failure")
            return lost if STATUS.search(str(edit.before)) else None
        if str(edit.after).lower() == "false":
            return Lost("condition", f"{owner} no longer {runs}: its condition is `false`")
        if edit.verb == "adds" and edit.after in ("always()", "!cancelled()"):
            return None
        return Lost("condition", f"{owner} now {runs} only if {quote(edit.after)}")
    if edit.place == "jobs.*.needs":
        jobs = jobs_of(edited.new)
        added = [str(key) for key in listed(edit.after) if key not in listed(edit.before)]
        if skippable := [
            k for k in added if k not in jobs or {"if", "needs"} & {*mapping(jobs[k])}
        ]:
            return Lost("condition", f"{owner} is now skipped whenever {quote_some(skippable)} is")
    return None


def _failure_allowed(edit: Difference, edited: Edited) -> Lost | None:
    if edit.tail != ("continue-on-error",):
        return None
    owner = edited.owner(edit)
    when = "" if edit.after is True else f", when {shortened(str(edit.after))}"
    if edit.steps:
        return Lost(
            "failure", f"{owner} now passes even if {_step_name(edit.steps[1])} fails{when}"
        )
    return Lost("failure", f"{owner} may now fail without failing its workflow{when}")


def _setting_changed(edit: Difference, edited: Edited) -> Lost | None:
    owner, name = edited.owner(edit), str(edit.keys[-1]) if edit.keys else ""
    if edit.tail[:1] in (("env",), ("with",)):
        before, after = (str(each).lower() for each in (edit.before, edit.after))
        if option := left_out(str(edit.before or ""), str(edit.after or "")):
            return Lost("tests", f"{owner} now leaves work out, with {option} in {quote(name)}")
        if _FAILS.search(name) and before in ("true", "1"):
            return Lost("failure", f"{owner} no longer runs with {quote(name)} turned on")
        if _SKIPS.search(name) and after in ("true", "1"):
            return Lost("tests", f"{owner} now runs with {quote(name)} turned on")
    # These decide which program a command is given to, and where.
    elif edit.tail[:1] in (("shell",), ("working-directory",), ("defaults",)):
        what = _step_name(edit.steps[1]) if edit.steps else "its commands"
        how = f"without {quote(name)}"
        if edit.verb != "removes":
            how = f"with {shortened(f'{dotted(edit.tail)}: {edit.after}')}"
        return Lost("command", f"{owner} now runs {what} {how}")
    return None


def _step_name(step: Any) -> str:
    command = step.get("run") or mapping(step.get("with")).get("run")
    if command:
        return main_command(str(command))
    return quote(str(step.get("uses", "a step")).partition("@")[0])


def _used(uses: Any) -> str:
    return quote(re.sub(r"(@[0-9a-f]{7})[0-9a-f]{33,}$", r"\1", str(uses)))


_RULES = (
    _work_gone,
    _version_given_up,
    _command_gone,
    _new_condition,
    _failure_allowed,
    _setting_changed,
)
