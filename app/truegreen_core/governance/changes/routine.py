"""Routine edits: those known to leave the same commands running at least as often.

Each kind is one rule. An edit that fits none needs approval. Triggers and matrices are compared
as a whole, in `triggers` and `legs`.
"""

import re
from typing import Any

from truegreen_core.governance.changes.differences import Difference
from truegreen_core.governance.changes.edited import Edited, jobs_of, listed, mapping, steps_of
from truegreen_core.governance.changes.losses import STATUS, loss_of
from truegreen_core.governance.changes.tools import IMAGE, action_name, sets_up, tool_move
from truegreen_core.governance.changes.versions import is_bump, is_later_runner
from truegreen_core.workflows.housekeeping_steps import Purpose, purpose_by_name

_LEVELS = {"none": 0, "read": 1, "write": 2}
_CACHES = re.compile(r"actions/cache(/restore|/save)?|swatinem/rust-cache")
_CACHE_KEYS = ("key", "restore-keys", "shared-key", "prefix-key")
_SET_UP_CACHE_KEYS = ("cache", "enable-cache", "cache-dependency-path", "cache-dependency-glob")
_TAKES_LATER_RELEASES = (("with", "allow-prereleases"), ("with", "check-latest"))
# Plain names only: a path, a tap or an option could bring the author's own code.
_FLAG = r"-[yq]+|--yes|--no-install-recommends"
_PACKAGE = r"[a-z]([\w+@-]*\.[0-9])*[\w+@-]*(?<!-)"  # to apt, a final `-` means "remove"
_INSTALLS = re.compile(
    rf"(sudo )?(apt|apt-get|brew)( ({_FLAG}))* (update|install)( ({_FLAG}|{_PACKAGE}))*"
)
_DISPLAY_VARIABLES = re.compile(
    r"(FORCE|NO|CARGO_TERM)_COLOR|CLICOLOR(_FORCE)?|PY_COLORS|PYTHONUNBUFFERED|RUST_BACKTRACE"
    r"|PIP_DISABLE_PIP_VERSION_CHECK|DOTNET_NOLOGO"
)


def is_routine(edit: Difference, edited: Edited) -> bool:
    return not _hides_an_idle_job(edit, edited) and any(rule(edit, edited) for rule in _RULES)


def _hides_an_idle_job(edit: Difference, edited: Edited) -> bool:
    """A job whose every step was skipped proves nothing, and a new step would hide that."""
    is_new = (edit.verb, edit.place) == ("adds", "jobs.*.steps.*")
    return is_new and all("if" in step for step in steps_of(edited.jobs(edit)[0]))


def _adds_a_job(edit: Difference, _: Edited) -> bool:
    return edit.verb == "adds" and edit.place == "jobs.*"


def _bumps_a_version(edit: Difference, edited: Edited) -> bool:
    move = tool_move(edit, edited)
    if move and (move.is_lowest or edit.tail != ("uses",)):
        return move.is_routine
    if IMAGE.fullmatch(edit.place):
        return is_bump(f"docker://{edit.before}", f"docker://{edit.after}")
    if edit.steps and sets_up(edit.steps[1]) and edit.tail in _TAKES_LATER_RELEASES:
        return bool(edit.after == "true")
    if edit.place == "jobs.*.runs-on":
        old, new = listed(edit.before), listed(edit.after)
        return len(old) == len(new) == 1 and is_later_runner(old[0], new[0])
    places = ("jobs.*.uses", "jobs.*.steps.*.uses", "runs.steps.*.uses", "runs.image")
    # A version of the repository itself is the author's own code.
    is_own = str(edit.after).lower().replace("@", "/").startswith(f"{edited.repository}/".lower())
    return edit.place in places and not is_own and is_bump(edit.before, edit.after)


def _sets_a_timeout(edit: Difference, edited: Edited) -> bool:
    """Where failing is allowed, a short timeout would cut the work off unnoticed."""
    if edit.job is None or edit.tail != ("timeout-minutes",):
        return False
    holders = (edited.jobs(edit)[1], *(edit.steps or ()))
    return edit.verb == "removes" or not any(each.get("continue-on-error") for each in holders)


def _narrows_permissions(edit: Difference, edited: Edited) -> bool:
    if edit.steps:
        is_checkout = action_name(edit.steps[1]) == "actions/checkout"
        return (
            is_checkout and edit.tail == ("with", "persist-credentials") and edit.after == "false"
        )
    if edit.tail[:1] != ("permissions",):
        return False
    old, new = jobs_of(edited.old), jobs_of(edited.new)
    return all(
        _grants_no_more(_permissions(edited.old, key), _permissions(edited.new, key))
        for key in ([edit.job] if edit.job else old.keys() & new.keys())
    )


def _permissions(workflow: Any, job: str) -> Any:
    return mapping(jobs_of(workflow)[job]).get("permissions", workflow.get("permissions"))


def _grants_no_more(old: Any, new: Any) -> bool:
    if old == new or (old == "write-all" and new is not None):
        return True
    # The repository's default is not known, and may be to read only.
    reads_all = old in (None, "read-all")
    if not isinstance(new, dict):
        return reads_all and new == "read-all"
    had = dict.fromkeys(new, "read") if reads_all else mapping(old)
    return all(_LEVELS.get(str(new[key]), 3) <= _LEVELS.get(str(had.get(key)), 0) for key in new)


def _changes_a_cache_key(edit: Difference, edited: Edited) -> bool:
    if not edit.steps or edit.tail[:1] != ("with",):
        return False
    step = edit.steps[1]
    keys = _CACHE_KEYS if _CACHES.fullmatch(action_name(step)) else ()
    is_key = edit.tail[-1] in (_SET_UP_CACHE_KEYS if sets_up(step) else keys)
    return is_key and not _reads_step(edited.jobs(edit)[1], step.get("id"))


def _drops_a_cache(edit: Difference, edited: Edited) -> bool:
    """Not one that saves, or that must hit: it may carry files from job to job."""
    step = mapping(edit.before)
    return (
        (edit.verb, edit.place) == ("removes", "jobs.*.steps.*")
        and action_name(step) in ("actions/cache", "swatinem/rust-cache")
        and "fail-on-cache-miss" not in mapping(step.get("with"))
        and not _reads_step(edited.jobs(edit)[1], step.get("id"))
    )


def _keeps_house_after_the_work(edit: Difference, edited: Edited) -> bool:
    """Such as a coverage upload: no step that could verify something comes after it."""
    is_new = (edit.verb, edit.place) == ("adds", "jobs.*.steps.*")
    is_setting = bool(edit.job and edit.steps) and edit.tail[:1] in (("with",), ("env",))
    if not (is_new or is_setting) or loss_of(edit, edited):
        return False
    job = edited.jobs(edit)[1]
    return all(
        purpose_by_name(action_name(step), mapping(step.get("with"))) is Purpose.HOUSEKEEPING
        and not _reads_step(job, step.get("id"))
        for step in (*(edit.steps or ()), *steps_of(job)[int(edit.keys[3]) :])
    )


def _changes_only_the_pace(edit: Difference, _: Edited) -> bool:
    return edit.place == "jobs.*.strategy.max-parallel"


def _names_a_step(edit: Difference, edited: Edited) -> bool:
    """Whatever begins to read the id is an edit of its own."""
    job = edited.jobs(edit)[0]
    is_id = bool(edit.steps) and edit.tail == ("id",)
    return is_id and not (_reads_step(job, edit.before) or _reads_step(job, edit.after))


def _reads_step(job: Any, step_id: Any) -> bool:
    pattern = rf"steps\s*(\.\s*({re.escape(str(step_id))}(?![\w-])|\*)|[\[)])"
    return step_id is not None and bool(re.search(pattern, str(job), re.IGNORECASE))


def _lets_more_count(edit: Difference, _: Edited) -> bool:
    """A job runs more often, every leg runs to its end, or a failure is no longer allowed."""
    if edit.place == "jobs.*.strategy.fail-fast":
        return edit.after is False
    if edit.place == "jobs.*.if":
        runs_anyway = edit.after in ("always()", "!cancelled()") and edit.verb == "adds"
        return runs_anyway or (edit.verb == "removes" and not STATUS.search(str(edit.before)))
    is_switch = edit.tail == ("continue-on-error",) and bool(edit.job or edit.steps)
    return is_switch and (edit.verb == "removes" or edit.after is False)


def _installs_system_packages(edit: Difference, _: Edited) -> bool:
    """A new step, or more packages in one, that does nothing else."""
    if edit.verb == "adds" and edit.place.endswith("steps.*"):
        step = mapping(edit.after)
        return step.keys() <= {"run", "if", "id"} and _only_installs(step.get("run"))
    is_command = bool(edit.steps) and edit.tail == ("run",)
    keeps_all = set(str(edit.before).split()) <= set(str(edit.after).split())
    return is_command and keeps_all and _only_installs(edit.before) and _only_installs(edit.after)


def _only_installs(run: Any) -> bool:
    commands = re.split(r"\n|&&", str(run).replace("\\\n", " ").strip())
    return all(_INSTALLS.fullmatch(" ".join(each.split())) for each in commands)


def _changes_only_the_log(edit: Difference, edited: Edited) -> bool:
    name = str(edit.keys[-1]) if len(edit.tail) == 2 and edit.tail[0] == "env" else ""
    if not _DISPLAY_VARIABLES.fullmatch(name):
        return False
    return not re.search(rf"(env\.|\$\{{?){name}", str(edited.new), re.IGNORECASE)


_RULES = (
    _adds_a_job,
    _bumps_a_version,
    _sets_a_timeout,
    _narrows_permissions,
    _changes_a_cache_key,
    _drops_a_cache,
    _keeps_house_after_the_work,
    _changes_only_the_pace,
    _names_a_step,
    _lets_more_count,
    _installs_system_packages,
    _changes_only_the_log,
)
