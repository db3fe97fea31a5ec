"""An edit that leaves a housekeeping job housekeeping is routine; an earlier pass is a loss."""

from collections.abc import Iterator, Sequence

from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes.change import DefinitionChange, Lost
from truegreen_core.governance.changes.differences import Difference, change_at
from truegreen_core.verdict.findings import quote
from truegreen_core.workflows.housekeeping import Excuse, Excuses, find_excuses
from truegreen_core.workflows.tracing import CalledWorkflows
from truegreen_core.workflows.workflow import Workflow

_Versions = Sequence[tuple[Workflow, CalledWorkflows]]

# Not `concurrency`, by which it could cancel another workflow's run.
_OF_ITS_OWN_JOBS = ("on", "env", "permissions", "defaults")


def touches_only_housekeeping(edit: Difference, excuses: Excuses) -> bool:
    """`excuses` hold in every version of the file."""
    if Excuse.FOLLOWS_THE_GATE in excuses.jobs.values():
        return False  # such a job may need the edited one, and be skipped with it
    if edit.job:
        is_kept = edit.place != "jobs.*"
        return is_kept and excuses.jobs.get((edit.job,)) is Excuse.HOUSEKEEPING
    is_all = excuses.leave_nothing and set(excuses.jobs.values()) == {Excuse.HOUSEKEEPING}
    return is_all and any(key in _OF_ITS_OWN_JOBS for key in edit.keys[:1])


def moved_behind_the_gate(
    before: _Versions, now: _Versions, after: Document
) -> Iterator[DefinitionChange]:
    """Once merged, the gate would pass without waiting for these jobs."""
    following = [k for k, e in find_excuses(now).jobs.items() if e is Excuse.FOLLOWS_THE_GATE]
    still_excused = find_excuses([*before, *now]).jobs if following else {}
    for job in dict.fromkeys(keys[0] for keys in following if keys not in still_excused):
        text = f"{quote(job)} now waits for this check, which will pass without it"
        yield change_at(after, ("jobs", job), f"makes job {job} wait", Lost("job", text))
