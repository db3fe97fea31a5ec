"""Carries out a person's command, and records who asked with what permission."""

from collections.abc import Callable

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.background.triggers import enqueue_merge_groups, evaluation, note_pull_request
from truegreen_app.gates.commands import consent, requirements, runs
from truegreen_app.gates.commands import release as buttons
from truegreen_app.gates.commands.authorised import AuthorisedCommand, Outcome, RefusedError, refuse
from truegreen_app.github.client import RepositoryClient
from truegreen_app.store.subjects.decisions import CommandRow, add_decision
from truegreen_app.store.subjects.subjects import (
    PullRequestRow,
    PullRequestState,
    open_pull_requests,
)
from truegreen_core.facts.decisions import Approval

# By how the command came, and its name.
COMMANDS: dict[tuple[str, str], Callable[[AuthorisedCommand], list[Outcome]]] = {
    ("comment", "approve"): consent.approve,
    ("comment", "override"): consent.override,
    ("comment", "require"): requirements.require,
    ("comment", "withdraw"): requirements.withdraw,
    ("comment", "run"): runs.run_missing,
    ("button", "approve"): consent.approve,
    ("button", "rerun"): runs.rerun,
    ("button", "run"): runs.run_missing,
    ("button", "recheck"): runs.recheck,
    ("button", "release-run"): buttons.run_missing,
    ("button", "release-rerun"): buttons.rerun,
    ("button", "release-recheck"): buttons.recheck,
    ("page", "require"): requirements.require,
    ("page", "withdraw"): requirements.withdraw,
    ("page", "run"): runs.run_missing,
    ("page", "rerun"): runs.rerun,
    ("api", "require"): requirements.require,
    ("api", "withdraw"): requirements.withdraw,
}
# These let a commit through, so they count only for a head that their sender can have seen.
_BOUND_TO_A_HEAD = ("approve", "override")


def handle_command(context: Context, background_run: BackgroundRun) -> None:
    if client := context.client(background_run.job.owner_id):
        carry_out(context, client, background_run.job.subject)


def carry_out(context: Context, client: RepositoryClient, source: str) -> None:
    key = (client.id, source)
    with context.database.reading() as session:
        command = session.get_one(CommandRow, key)
    if command.handled:
        return
    head_sha, numbers, is_bound = _target(context, client, command)
    permission = client.access.permission(command.sender)
    authorised = AuthorisedCommand(context, client, command, head_sha, numbers, permission)
    try:
        outcomes = _perform(authorised, is_bound)
    except RefusedError as refusal:
        outcomes = refuse(authorised, str(refusal))
    with context.queue.transaction() as transaction:
        stored = transaction.session.get_one(CommandRow, key, with_for_update=True)
        for decision, event in [] if stored.handled else outcomes:
            number = event.pull_request
            if decision and number:
                add_decision(transaction.session, command, number, decision)
            transaction.append_event(client.id, event, head_sha, number)
        stored.handled = True
        transaction.enqueue(evaluation(client.id, head_sha))
        if any(isinstance(decision, Approval) for decision, _ in outcomes):
            enqueue_merge_groups(transaction, client.id)


def _target(
    context: Context, client: RepositoryClient, command: CommandRow
) -> tuple[str, tuple[int, ...], bool]:
    """The commit, its pull requests, and whether the sender can have meant that commit."""
    if command.number is None:
        head_sha = command.head_sha or ""
        with context.database.reading() as session:
            pulls = open_pull_requests(session, client.id, head_sha=head_sha)
        return head_sha, tuple(pull.number for pull in pulls), True
    seen = PullRequestState.of(client.pulls.get(command.number))
    with context.queue.transaction() as transaction:
        note_pull_request(transaction, client.id, seen)
        row = transaction.session.get_one(PullRequestRow, (client.id, command.number))
    # A comment names no head, and its time is in whole seconds.
    is_bound = row.head_since.replace(microsecond=0) <= command.sent_at
    return row.head_sha, (row.number,), is_bound


def _perform(authorised: AuthorisedCommand, is_bound: bool) -> list[Outcome]:
    command = authorised.command
    perform = COMMANDS.get((command.via, command.name))
    if perform is None:
        offered = ", ".join(f"/truegreen {name}" for via, name in COMMANDS if via == "comment")
        raise RefusedError(f"There is no such command. The commands are: {offered}.")
    if command.name in _BOUND_TO_A_HEAD and not is_bound:
        raise RefusedError(
            "It was written before Truegreen had seen this head. Check it, and comment again."
        )
    return perform(authorised)
