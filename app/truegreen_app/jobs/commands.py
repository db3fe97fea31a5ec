"""Carries out a comment's command or a button's, and records who asked with what permission."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from truegreen_app.gather.commit import gather_commit
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import ForbiddenError, NotFoundError, RejectedError
from truegreen_app.jobs.context import Context
from truegreen_app.jobs.job import Turn
from truegreen_app.jobs.known import load_known
from truegreen_app.jobs.prompts import evaluation, note_pull_request, prompt_merge_groups
from truegreen_app.store.decisions import CommandRow, add_decision
from truegreen_app.store.gates import lock_gate
from truegreen_app.store.ledger import append_event
from truegreen_app.store.subjects import PullRequestRow, PullRequestState, open_pull_requests
from truegreen_app.store.verdicts import latest_verdict, load_facts
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.decisions import Approval, Decision, Override, RefusedCommand
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.history.gate_events import (
    CommandRefused,
    DefinitionsApproved,
    OverrideRequested,
    PersonActed,
    RerunRequested,
)

# What a command leaves for one pull request: a fact for the rules, and an entry for the ledger.
Outcome = tuple[Decision | None, PersonActed]
_UNFAILED = ("success", "skipped", "neutral")


class _RefusedError(Exception):
    """Its text tells the sender why, and what to do."""


@dataclass(frozen=True)
class _Request:
    context: Context
    client: RepositoryClient
    command: CommandRow
    head_sha: str
    numbers: tuple[int, ...]  # none on a merge group
    permission: str

    @property
    def decision(self) -> Decision:
        return Decision(
            user=self.command.sender,
            permission=self.permission,
            head_sha=self.head_sha,
            decided_at=self.command.sent_at,
        )

    def acted(self, number: int | None) -> dict[str, Any]:
        who = self.decision.model_dump(exclude={"decided_at"})
        return {**who, "pull_request": number, "via": self.command.via}

    def require_write_access(self) -> None:
        if not self.decision.by_writer:
            raise _RefusedError("It takes write access to the repository.")


def _approve(request: _Request) -> list[Outcome]:
    context = request.context
    with context.database.reading() as session:
        known = load_known(session, request.client.id, request.head_sha)
    grace = context.settings.start_grace_seconds
    facts = gather_commit(request.client, known, context.clock(), grace).facts
    outcomes: list[Outcome] = []
    for subject in facts.subjects if facts else ():
        if subject.kind == "pull_request" and subject.number in request.numbers:
            files = subject.change.head.files
            approval = {**dict(request.decision), "via": request.command.via, "files": files}
            event = DefinitionsApproved(**request.acted(subject.number), files=files)
            outcomes.append((Approval.model_validate(approval), event))
    if not outcomes:
        raise _RefusedError("This commit is not the head of an open pull request.")
    return outcomes


def _override(request: _Request) -> list[Outcome]:
    reason = request.command.argument
    if not reason:
        raise _RefusedError("It needs a reason on the same line: /truegreen override REASON.")
    override = Override(**dict(request.decision), reason=reason)
    return [
        (override, OverrideRequested(**request.acted(n), reason=reason)) for n in request.numbers
    ]


def _rerun(request: _Request) -> list[Outcome]:
    request.require_write_access()
    with request.context.database.reading() as session:
        # The verdict at the click, so that a retry of this job cannot repeat a later attempt.
        clicked = request.command.sent_at
        shown = latest_verdict(session, request.client.id, request.head_sha, as_of=clicked)
        facts = load_facts(session, shown) if shown else None
    wanted = shown.verdict.runs_to_repeat if shown else ()
    repeated, refusals = [], []
    for run in _judged_runs(facts) if facts else ():
        if run.id in wanted:
            try:
                _repeat(request.client, run)
                repeated.append(run.id)
            except (ForbiddenError, NotFoundError, RejectedError) as error:
                refusals.append(error)
    first = min(request.numbers, default=None)
    event = RerunRequested(**request.acted(first), runs=tuple(repeated))
    refused = _refuse(request, str(refusals[0])) if refusals else []
    return [(None, event), *refused] if repeated else refused


def _judged_runs(facts: CommitFacts) -> list[WorkflowRun]:
    """The commit's own runs, and the earlier `push` runs that stand for it."""
    pulls = (subject for subject in facts.subjects if subject.kind == "pull_request")
    earlier = {push.run.id: push.run for pull in pulls for push in pull.earlier_push_runs}
    return [*facts.runs, *earlier.values()]


def _repeat(client: RepositoryClient, run: WorkflowRun) -> None:
    current = client.actions.run(run.id).as_fact()
    if current.attempt > run.attempt or not current.is_finished:
        return  # already under way, perhaps by this command's own call that timed out
    if any(job.attempt == run.attempt and job.conclusion not in _UNFAILED for job in run.jobs):
        client.actions.rerun_failed_jobs(run.id)
    else:
        client.actions.rerun(run.id)


def _recheck(request: _Request) -> list[Outcome]:
    """GitHub's own "Re-run" puts the App's suite back in the queue, until a new run is written."""
    request.require_write_access()
    with request.context.database.writing() as session:
        lock_gate(session, request.client.id, request.head_sha).shown_digest = None
    return []


# By how the command came, and its name.
COMMANDS: dict[tuple[str, str], Callable[[_Request], list[Outcome]]] = {
    ("comment", "approve"): _approve,
    ("comment", "override"): _override,
    ("button", "approve"): _approve,
    ("button", "rerun"): _rerun,
    ("button", "recheck"): _recheck,
}


def carry_out(context: Context, turn: Turn) -> None:
    key = (turn.job.owner_id, turn.job.subject)
    with context.database.reading() as session:
        command = session.get_one(CommandRow, key)
    client = context.client(command.repository_id)
    if client is None or command.handled:
        return
    head_sha, numbers, is_bound = _target(context, client, command)
    permission = client.access.permission(command.sender)
    request = _Request(context, client, command, head_sha, numbers, permission)
    try:
        outcomes = _perform(request, is_bound)
    except _RefusedError as refusal:
        outcomes = _refuse(request, str(refusal))
    with context.queue.work() as work:
        stored = work.session.get_one(CommandRow, key, with_for_update=True)
        for decision, event in [] if stored.handled else outcomes:
            number = event.pull_request
            if decision and number:
                add_decision(work.session, command, number, decision)
            append_event(
                work.session, client.id, event, work.now, pull_request=number, commit_sha=head_sha
            )
        stored.handled = True
        work.prompt(evaluation(client.id, head_sha))
        if any(isinstance(decision, Approval) for decision, _ in outcomes):
            prompt_merge_groups(work, client.id)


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
    with context.queue.work() as work:
        note_pull_request(work, client.id, seen)
        row = work.session.get_one(PullRequestRow, (client.id, command.number))
    # A comment names no head, and its time is in whole seconds.
    is_bound = row.head_since.replace(microsecond=0) <= command.sent_at
    return row.head_sha, (row.number,), is_bound


def _perform(request: _Request, is_bound: bool) -> list[Outcome]:
    command = request.command
    perform = COMMANDS.get((command.via, command.name))
    if perform is None:
        offered = ", ".join(f"/truegreen {name}" for via, name in COMMANDS if via == "comment")
        raise _RefusedError(f"There is no such command. The commands are: {offered}.")
    if not is_bound:
        raise _RefusedError(
            "It was written before Truegreen had seen this head. Check it, and comment again."
        )
    return perform(request)


def _refuse(request: _Request, cause: str) -> list[Outcome]:
    command = request.command
    name = f"/truegreen {command.name}".strip() if command.via == "comment" else command.name
    refused = RefusedCommand(**dict(request.decision), command=name, cause=cause)
    return [
        (refused, CommandRefused(**request.acted(number), command=name, cause=cause))
        for number in request.numbers or (None,)
    ]
