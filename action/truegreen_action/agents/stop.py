"""Refuses an agent's "done" while the task gate is unmet, but never for ever."""

from contextlib import suppress

from truegreen_action.agents.session_start import start_of
from truegreen_action.agents.state import SESSIONS_REMEMBERED, read_state, write_state
from truegreen_action.git.base import current_branch
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.planning.lost_tests import finding_text
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.report import Report
from truegreen_core.errors import InvalidFileError, TruegreenError
from truegreen_core.history.admission_events import StoppedUnproven
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.bounds import MAX_NOTE, fit, fit_name
from truegreen_core.verdict.findings import quote_some

# For an agent that does not say whether it has been refused already.
MOST_REFUSALS_IN_A_ROW = 3
_STATE = "refusals-1"


def judge_stop(
    repository: Repository, base_ref: str | None, session: str, *, was_refused: bool
) -> tuple[bool, str]:
    """Whether to refuse, and what to tell the agent or else its user."""
    unmet, notes = _standing(repository, base_ref, session)
    refusals = read_state(repository, _STATE)
    count = refusals.pop(session, 0)
    refuses = bool(unmet) and not was_refused and count < MOST_REFUSALS_IN_A_ROW
    if refuses:
        refusals[session] = count + 1
    if refuses or count:
        kept = dict(list(refusals.items())[-SESSIONS_REMEMBERED:])
        # A refusal that cannot be counted could be repeated without end.
        refuses = write_state(repository, _STATE, kept) and refuses
    said = "\n".join([*unmet, *notes])
    if refuses:
        return True, f"Not done. {said}\nIf you cannot meet the gate, say so, and why."
    if unmet:
        _record(repository, session, said)
        return False, f"The agent stopped with its work unproven. {said}"
    return False, said


def _standing(
    repository: Repository, base_ref: str | None, session: str
) -> tuple[list[str], list[str]]:
    """What is unmet, and what else should be known of the tests."""
    try:
        planner = Planner.open(repository.root, base_ref)
    except InvalidFileError as error:
        return ["The task gate cannot be judged until the policy is corrected.", str(error)], []
    if _is_untouched_trunk(planner, session):
        return [], []
    report = Report(planner, planner.plan(Stage.TASK))
    lines = [f"{line.check}: {line.reason} {line.next}" for line in report.lines() if line.next]
    lines += [*report.lost_tests, *report.lost_in_scripts]
    lines = [report.summary(), *lines] if lines else []
    earlier = planner.workspace.earlier
    if earlier and (lost := sorted(planner.redefined.intersection(earlier.gate(Stage.TASK)))):
        lines.append(
            f"This work changes or removes the task gate's checks {quote_some(lost)}, which needs "
            "a person's approval. Restore the policy, or say that you changed it, and why."
        )
    told = (each for each in report.test_findings if "compared" not in each.code)
    return lines, [finding_text(each) for each in told if not each.blocks]


def _is_untouched_trunk(planner: Planner, session: str) -> bool:
    start = start_of(planner.repository, session) or planner.workspace.base
    snapshot = planner.snapshot
    return planner.change.base is None and not snapshot.is_dirty and snapshot.commit == start


def _record(repository: Repository, session: str, unmet: str) -> None:
    branch = current_branch(repository)
    event = StoppedUnproven(
        unmet=fit(unmet, MAX_NOTE),
        commit=repository.head(),
        branch=fit_name(branch) if branch else None,
        session_id=fit_name(session) or None,
    )
    with suppress(TruegreenError):  # the user must still be told
        Ledger.of(repository).append(event)
