"""How the App itself could get a lacking check or receipt produced."""

from collections.abc import Sequence

from truegreen_core.errors import InvalidFileError
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.jobs import ExecutedJob
from truegreen_core.gates.completeness.starts import is_fork
from truegreen_core.gates.merge.checks import DISPATCH
from truegreen_core.gates.merge.receipts import rerun_of, sent_by
from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.verdict.findings import Dispatch, Start
from truegreen_core.workflows.paths import WORKFLOW_FOLDER

# A re-run repeats the same files in the same place, so it cannot mend these.
_BEYOND_A_RERUN = (Reason.DEFINITION, Reason.OTHER_WORKFLOW, Reason.CONFINEMENT)


def how_to_start(scope: Scope, executed: Sequence[ExecutedJob], standing: Standing) -> Start | None:
    """Re-run the job that sent the check's receipt on this commit, else dispatch its workflow."""
    need = standing.need
    if "ci" not in need.check.accept:
        return None
    for job in executed if standing.reason not in _BEYOND_A_RERUN else ():
        sent = [(e.receipt.check, e.receipt.variant) for e in sent_by(job, scope.facts.evidence)]
        sent += [(reuse.check, reuse.variant) for reuse in sent_by(job, scope.facts.reuses)]
        is_producer = any(name == need.name and need.variant in (None, v) for name, v in sent)
        if is_producer and (rerun := rerun_of(job)):
            return rerun
    if need.check.workflow is None or _failed_on_another_event(scope, standing):
        return None
    return _dispatch(scope, need.check.workflow)


def _failed_on_another_event(scope: Scope, standing: Standing) -> bool:
    """A dispatched pass replaces a dispatched failure on this commit, and no other."""
    failure = standing.evidence if standing.state is CheckState.FAILED else None
    if failure is None or failure.producer is None:
        return False
    return failure.head_sha == scope.facts.head_sha and failure.producer.event != DISPATCH


def _dispatch(scope: Scope, file: str) -> Dispatch | None:
    """GitHub dispatches only on a branch of this repository."""
    try:
        workflow = scope.revisions.head.workflow(WORKFLOW_FOLDER + file)
    except InvalidFileError:
        return None
    if is_fork(scope.facts, scope.subject) or not workflow or DISPATCH not in workflow.triggers:
        return None
    return Dispatch(workflow=file, ref=scope.subject.head_ref)
