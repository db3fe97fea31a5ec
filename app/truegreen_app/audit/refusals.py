"""Records that the gate refused a commit."""

from datetime import datetime

from sqlmodel import Session

from truegreen_app.audit.shown import queued_number
from truegreen_app.store.ledger.landings import mark
from truegreen_app.store.ledger.ledger import append_event, ledger_head
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.history.merge_events import UnverifiedMergeBlocked
from truegreen_core.verdict.verdict import State, Verdict


def record_refusal(session: Session, facts: CommitFacts, verdict: Verdict, now: datetime) -> None:
    """Once for each head. Call it right after the verdict is entered, in the same transaction."""
    repository_id, head_sha = facts.repository.id, facts.head_sha
    if verdict.state is not State.BLOCKED or not mark(
        session, repository_id, f"blocked/{head_sha}"
    ):
        return
    groups = [each.head_ref for each in facts.subjects if isinstance(each, MergeGroup)]
    numbers = {each.number for each in facts.subjects if isinstance(each, PullRequest)}
    numbers.update(filter(None, map(queued_number, groups)))
    event = UnverifiedMergeBlocked(
        head_sha=head_sha,
        pull_requests=tuple(sorted(numbers)),
        merge_groups=tuple(groups),
        reason=verdict.title,
        codes=tuple(sorted({finding.code for finding in verdict.findings if finding.blocks})),
        verdict_sequence=ledger_head(session, repository_id).sequence,
    )
    first = min(numbers, default=None)
    append_event(session, repository_id, event, now, pull_request=first, commit_sha=head_sha)
