"""What a merge group needs to know of its pull requests' own verdicts."""

from sqlmodel import Session

from truegreen_app.background.context import Context
from truegreen_app.gather.runs import matters
from truegreen_app.github.client import RepositoryClient
from truegreen_app.store.gates.member_verdicts import verdicts_of_open_pull_requests
from truegreen_app.store.subjects.runs import run_progress
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MemberVerdict, MergeGroup


def members_to_judge_again(
    context: Context, client: RepositoryClient, facts: CommitFacts
) -> list[str]:
    """The heads on which GitHub shows an attempt that their verdicts lack."""
    heads = []
    for member in _members(facts):
        runs = [reply.as_fact() for reply in client.actions.runs_on(member.head_sha)]
        with context.database.reading() as session:
            judged = run_progress(session, client.id, [run.id for run in runs])
        if any(r.id not in judged or r.attempt > judged[r.id][0] for r in runs if matters(r)):
            heads.append(member.head_sha)
    return heads


def a_member_has_changed(session: Session, facts: CommitFacts) -> bool:
    members = set(_members(facts))
    return bool(members) and not members <= set(
        verdicts_of_open_pull_requests(session, facts.repository.id)
    )


def _members(facts: CommitFacts) -> list[MemberVerdict]:
    groups = (subject for subject in facts.subjects if isinstance(subject, MergeGroup))
    return [member for group in groups for member in group.member_verdicts]
