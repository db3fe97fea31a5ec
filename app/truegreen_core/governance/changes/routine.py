"""Routine edits: those known to leave the same commands running at least as often.

Each kind is one rule. An edit that fits none needs approval.
"""

from truegreen_core.governance.changes.differences import Difference
from truegreen_core.governance.changes.versions import is_bump


def is_routine(edit: Difference, repository: str | None) -> bool:
    """`repository` is the `owner/name` that is being changed."""
    return _adds_a_job(edit) or _bumps_a_version(edit, repository)


def _adds_a_job(edit: Difference) -> bool:
    return edit.verb == "adds" and edit.place == "jobs.*"


def _bumps_a_version(edit: Difference, repository: str | None) -> bool:
    places = ("jobs.*.uses", "jobs.*.steps.*.uses", "runs.steps.*.uses", "runs.image")
    # A version of the repository itself is the author's own code.
    is_own = str(edit.after).lower().replace("@", "/").startswith(f"{repository}/".lower())
    return edit.place in places and not is_own and is_bump(edit.before, edit.after)
