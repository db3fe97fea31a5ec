"""An edit that leaves a housekeeping job housekeeping is routine."""

from truegreen_core.governance.changes.differences import Difference
from truegreen_core.workflows.housekeeping import Excuse, Excuses

# Not `concurrency`, by which it could cancel another workflow's run.
_OF_ITS_OWN_JOBS = ("on", "env", "permissions", "defaults")


def touches_only_housekeeping(edit: Difference, excuses: Excuses) -> bool:
    """`excuses` hold in every version of the file."""
    if edit.job:
        is_kept = edit.place != "jobs.*"
        return is_kept and excuses.jobs.get((edit.job,)) is Excuse.HOUSEKEEPING
    is_all = excuses.leave_nothing and set(excuses.jobs.values()) == {Excuse.HOUSEKEEPING}
    return is_all and any(key in _OF_ITS_OWN_JOBS for key in edit.keys[:1])
