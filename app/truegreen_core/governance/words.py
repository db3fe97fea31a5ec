"""Findings about the policy, changed definitions and people's decisions."""

from collections.abc import Sequence

from truegreen_core.errors import Problem
from truegreen_core.facts.decisions import Approval, Override, RefusedCommand, Team
from truegreen_core.governance.changes.change import DefinitionChange
from truegreen_core.policy.policy import Policy
from truegreen_core.verdict.findings import Effect, Finding, counted, quote, quote_some
from truegreen_core.verdict.loss import Loss

CHANGES_SHOWN = 8
_EXPLICITLY = "the comment `/truegreen approve`"
_REPAIR_TEAM = (
    "Correct it in a pull request of its own. If no other entry works, an admin approves that."
)
_TEAM_PROBLEMS = {
    "forbidden": (
        "The App lacks the organisation permission Members (read).",
        "Grant it under Permissions & events in the App's settings, have an owner accept it, and"
        " run this check again. Or list logins in place of the team.",
    ),
    "unknown": ("GitHub has no team with that name in its address.", _REPAIR_TEAM),
    "foreign": ("It is not a team of this repository's owner.", _REPAIR_TEAM),
}


def invalid_policy(problem: Problem, *, on_base: bool) -> Finding:
    where = "in a pull request of its own, as the fault is on the base" if on_base else "and push"
    fix = f" {quote(problem.fix)}" if problem.fix else ""
    return Finding(
        code="policy-invalid",
        effect=Effect.BLOCKS,
        headline=f"The policy is broken at {quote(problem.location)}",
        expected="A valid policy.",
        found=quote(problem.cause),
        remedy=f"Repair the file {where}.{fix} `truegreen validate` checks it locally.",
    )


def who_approves(approvers: Sequence[str]) -> str:
    if approvers:
        return f"one of the policy's `approvers` ({quote_some(approvers)}) who has write access"
    return "someone else with write access, or an admin,"


def how_to_approve(approvers: Sequence[str]) -> str:
    how = f"by an approving review of this commit, or {_EXPLICITLY}"
    return f"Ask {who_approves(approvers)} to approve: {how}."


def weakened(
    path: str,
    changes: Sequence[DefinitionChange],
    approvers: Sequence[str] = (),
    excused: str | None = None,
) -> Finding:
    who, remedy = who_approves(approvers), how_to_approve(approvers)
    if excused:
        remedy = (
            f"{excused} on this commit, and the change would excuse that, so a review is not"
            f" enough. Fix the failure, or ask {who} to approve by {_EXPLICITLY}."
        )
    return Finding(
        code="definition-weakened",
        effect=Effect.NEEDS_PERSON,
        headline=_first_loss(changes) or f"The change to {quote(path)} needs approval",
        expected="A second person consents when a change alters how it is verified.",
        found=_listed(changes),
        losses=losses_in(changes),
        remedy=remedy,
    )


def weakened_in_queue(path: str, changes: Sequence[DefinitionChange]) -> Finding:
    remedy = (
        "Have the pull request that makes this change approved, then queue it again."
        " An override does not carry into the queue."
    )
    return weakened(path, changes).model_copy(update={"remedy": remedy})


def team_unreadable(team: Team, place: str) -> Finding:
    cause, remedy = _TEAM_PROBLEMS[str(team.problem)]
    return Finding(
        code="approvers-unreadable",
        effect=Effect.INFORMS,
        headline=f"The team {quote(team.name)} at {quote(place)} matches nobody",
        found=cause,
        remedy=remedy,
    )


def no_approver(user: str) -> Finding:
    cause = "Only the policy's `approvers` can approve a loss."
    return _refused(user, "approve", cause)


def weakening_approved(path: str, changes: Sequence[DefinitionChange], user: str) -> Finding:
    return Finding(
        code="definition-approved",
        effect=Effect.INFORMS,
        headline=f"{quote(user)} approved the change to {quote(path)}",
        found=_listed(changes),
        losses=losses_in(changes),
    )


def weakening_reported(path: str, changes: Sequence[DefinitionChange]) -> Finding:
    return Finding(
        code="definition-changed",
        effect=Effect.INFORMS,
        headline=f"{quote(path)} is changed without approval, as the policy allows",
        found=_listed(changes),
        losses=losses_in(changes),
    )


def overridden(override: Override) -> Finding:
    return Finding(
        code="overridden",
        effect=Effect.INFORMS,
        headline=f"Overridden by {quote(override.user)}: {quote(override.reason)}",
        found="It holds for this commit alone, and not in the merge queue.",
    )


def approval_refused(approval: Approval) -> Finding:
    cause = (
        "An author who is no admin cannot approve their own change."
        if approval.by_writer
        else "Approving takes write access."
    )
    return _refused(approval.user, "approve", cause)


def override_refused(override: Override, policy: Policy) -> Finding:
    cause = {
        "admin": "Only an admin may override.",
        "write": "Overriding takes write access.",
        "none": "The policy allows no override.",
    }[policy.override]
    return _refused(override.user, "override", cause)


def command_refused(refused: RefusedCommand) -> Finding:
    return _refused(refused.user, refused.command, quote(refused.cause))


def ungated() -> Finding:
    return Finding(
        code="ungated",
        effect=Effect.INFORMS,
        headline="Ungated: no tests were executed",
        found="The policy says `tests: none`.",
    )


def shared_head(shown: str, others: Sequence[str]) -> Finding:
    return Finding(
        code="shared-head",
        effect=Effect.INFORMS,
        headline=f"This is the verdict of {quote(shown)}",
        found=f"{quote_some(others)} has the same head, and a commit shows the worse verdict.",
    )


def losses_in(changes: Sequence[DefinitionChange]) -> tuple[Loss, ...]:
    """Several edits may add up to one loss, which is told once."""
    losses: dict[str, Loss] = {}
    for loss in filter(None, (change.loss for change in changes)):
        losses.setdefault(loss.text, loss)
    return tuple(losses.values())


def _first_loss(changes: Sequence[DefinitionChange]) -> str | None:
    losses = losses_in(changes)
    others = f"1 of {len(losses)} losses; " if len(losses) > 1 else ""
    return f"{losses[0].text} ({others}needs approval)" if losses else None


def _refused(user: str, command: str, cause: str) -> Finding:
    return Finding(
        code="command-refused",
        effect=Effect.INFORMS,
        headline=f"{quote(command)} by {quote(user)} had no effect",
        found=cause,
    )


def _listed(changes: Sequence[DefinitionChange]) -> str:
    described = [
        quote(change.description) + (f" (line {change.line})" if change.line else "")
        for change in changes[:CHANGES_SHOWN]
    ]
    more = len(changes) - len(described)
    return f"In {quote(changes[0].path)}, it {', '.join(described)}" + (
        f", and {counted(more, 'other change')}." if more else "."
    )
