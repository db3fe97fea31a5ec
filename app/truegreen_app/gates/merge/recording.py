"""Stores what an evaluation learned on the way to its verdict."""

from collections.abc import Iterable
from datetime import timedelta

from sqlmodel import Session

from truegreen_app.background.job import Transaction
from truegreen_app.background.triggers import note_judged_run, note_pull_request
from truegreen_app.gates.merge.members import a_member_has_changed
from truegreen_app.gather.receipts.artifacts import may_send_receipts
from truegreen_app.gather.runs import progress
from truegreen_app.gather.stored_state import RunProgress, StoredState
from truegreen_app.github.pulls import Pull
from truegreen_app.store.gates.gates import Claim, GateRow
from truegreen_app.store.gates.verdicts import latest_verdict, load_facts
from truegreen_app.store.stored_state import load_updates
from truegreen_app.store.subjects.list_updates import updates_in
from truegreen_app.store.subjects.run_progress import announcements_of
from truegreen_app.store.subjects.runs import import_runs
from truegreen_app.store.subjects.subjects import (
    PullRequestRow,
    PullRequestState,
    open_pull_requests,
)
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import PullRequest
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.scope import scopes_of
from truegreen_core.history.gate_events import RunsImported

UPDATE_LAG = timedelta(minutes=1)


def save_pull_states(
    transaction: Transaction, claim: Claim[GateRow], pulls: Iterable[Pull]
) -> bool:
    """Says whether any of them is older than what a webhook has already shown."""
    is_outdated = False
    for seen in map(PullRequestState.of, pulls):
        stored = transaction.session.get_one(
            PullRequestRow, (claim.repository_id, seen.number)
        ).state
        if seen.updated_at < stored.updated_at:
            # A review that was just dismissed shows in nothing but the time of the last update.
            is_recent = transaction.now - stored.updated_at < UPDATE_LAG
            is_outdated = is_outdated or is_recent or seen.differs_from(stored)
        elif seen != stored:
            note_pull_request(transaction, claim.repository_id, seen, skip_head=claim.head_sha)
    return is_outdated


def may_have_another_policy(session: Session, claim: Claim[GateRow]) -> bool:
    """Whether the commit has a base that its last verdict lacked, or a base's policy changed."""
    last = latest_verdict(session, claim.repository_id, claim.head_sha)
    facts = last and load_facts(session, last)
    if not last or not facts:
        return True
    judged = {subject.base_ref for subject in facts.subjects}
    pulls = open_pull_requests(session, claim.repository_id, head_sha=claim.head_sha)
    return any(pull.base_ref not in judged for pull in pulls) or any(
        update.listing == "policy"
        and update.announced_at >= last.decided_at
        and update.state != pull.judged_base_tip
        for pull in pulls
        for update in updates_in(session, claim.repository_id, [pull.base_ref])
    )


def may_have_late_receipts(session: Session, claim: Claim[GateRow], stored: StoredState) -> bool:
    ended = [each.run for each in stored.announcements if each.run and each.run.is_finished]
    last = latest_verdict(session, claim.repository_id, claim.head_sha) if ended else None
    facts = load_facts(session, last) if last else None
    scopes = scopes_of(facts) if facts else ()
    return any(may_send_receipts(run, scopes) for run in ended)


def record_ends(
    transaction: Transaction, facts: CommitFacts, announced: Iterable[RunProgress]
) -> None:
    """When webhooks are delayed, this spares an evaluation for each of them."""
    told = {reported.run_id: progress(reported.run) for reported in announced if reported.run}
    for run in _ended(facts):
        if told.get(run.id) != progress(run):
            note_judged_run(transaction, facts.repository.id, run)


def is_outrun(
    transaction: Transaction,
    gate: GateRow,
    stored: StoredState,
    facts: CommitFacts,
    announced: Iterable[RunProgress],
) -> bool:
    """Whether something that could end a pass was stored while its facts were being read."""
    late = (reported for reported in announced if reported not in stored.announcements)
    updates = set(load_updates(transaction.session, facts.repository.id, facts.head_sha))
    return (
        not all(_is_reflected(reported, facts) for reported in late)
        or any(u.listing != "check_runs" or gate.external_apps for u in updates - {*stored.updates})
        or _has_another_base(transaction.session, stored, facts)
        or _relies_on_a_former_attempt(transaction, facts)
        or a_member_has_changed(transaction.session, facts)
    )


def _has_another_base(session: Session, stored: StoredState, facts: CommitFacts) -> bool:
    """Whether the commit has gained a pull request, or one of them has changed its base."""
    known = {(pull.number, pull.base_changed_at) for pull in stored.pulls}
    pulls = open_pull_requests(session, facts.repository.id, head_sha=facts.head_sha)
    return any((pull.number, pull.base_changed_at) not in known for pull in pulls)


def _is_reflected(reported: RunProgress, facts: CommitFacts) -> bool:
    """Whether the facts hold that attempt's end, and the webhook agrees with it."""
    run = next((run for run in _ended(facts) if run.id == reported.run_id), None)
    if run is None or run.attempt != reported.attempt or reported.job_failed:
        return False
    return reported.run is None or reported.run.conclusion in (None, run.conclusion)


def _relies_on_a_former_attempt(transaction: Transaction, facts: CommitFacts) -> bool:
    """Whether an earlier push's run, which stands for this commit, has been started again."""
    runs = earlier_push_runs_of(facts)
    judged = {run.id: run.attempt for run in runs}
    announced = announcements_of(transaction.session, facts.repository.id, runs) if runs else ()
    return any(reported.attempt > judged[reported.run_id] for reported in announced)


def earlier_push_runs_of(facts: CommitFacts) -> list[WorkflowRun]:
    pulls = (subject for subject in facts.subjects if isinstance(subject, PullRequest))
    return [push.run for pull in pulls for push in pull.earlier_push_runs]


def _ended(facts: CommitFacts) -> list[WorkflowRun]:
    return [run for run in facts.runs if progress(run)[1] and not run.deleted]


def record_evidence(
    transaction: Transaction, gate: GateRow, facts: CommitFacts, scopes: Iterable[Scope]
) -> None:
    session, repository_id = transaction.session, facts.repository.id
    pulls = [subject for subject in facts.subjects if isinstance(subject, PullRequest)]
    gate.external_apps = sorted({check.app for scope in scopes for check in scope.policy.external})
    for pull in pulls:
        row = session.get_one(PullRequestRow, (repository_id, pull.number))
        row.judged_base_tip = pull.change.base_tip.commit
    earlier = earlier_push_runs_of(facts)
    if imported := import_runs(session, repository_id, [*facts.runs, *earlier], transaction.now):
        event = RunsImported(head_sha=facts.head_sha, runs=imported)
        first = min((pull.number for pull in pulls), default=None)
        transaction.append_event(repository_id, event, facts.head_sha, first)
