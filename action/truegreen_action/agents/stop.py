"""Refuses an agent's "done" while the task gate is unmet, but never for ever."""

from truegreen_action.agents.state import read_state, write_state
from truegreen_action.git.repository import Repository
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.report import Report
from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote_some

# For an agent that does not say whether it has been refused already.
MOST_REFUSALS_IN_A_ROW = 3
_SESSIONS_REMEMBERED = 100
_STATE = "refusals-1"


def judge_stop(
    repository: Repository, base_ref: str | None, session: str, *, was_refused: bool
) -> tuple[bool, str]:
    """Whether to refuse, and what is unmet."""
    unmet = _unmet(repository, base_ref)
    refusals = read_state(repository, _STATE)
    count = refusals.pop(session, 0)
    refuses = bool(unmet) and not was_refused and count < MOST_REFUSALS_IN_A_ROW
    if refuses:
        refusals[session] = count + 1
    if refuses or count:
        kept = dict(list(refusals.items())[-_SESSIONS_REMEMBERED:])
        # A refusal that cannot be counted could be repeated without end.
        refuses = write_state(repository, _STATE, kept) and refuses
    if refuses:
        return True, f"Not done. {unmet}\nIf you cannot meet the gate, say so, and why."
    return False, unmet and f"The agent stopped with its work unproven. {unmet}"


def _unmet(repository: Repository, base_ref: str | None) -> str:
    try:
        planner = Planner.open(repository.root, base_ref)
    except InvalidFileError as error:
        return f"The task gate cannot be judged until the policy is corrected.\n{error}"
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
    return "\n".join(lines)
