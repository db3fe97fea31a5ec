"""The other pull requests of a branch, whose runs lie on the same commit and look alike."""

from collections.abc import Iterable

from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.pulls import Pull
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import PullRequest, Sibling


def siblings_of(
    client: RepositoryClient, facts: CommitFacts, pull: PullRequest, already_read: Iterable[Pull]
) -> tuple[Sibling, ...]:
    others = {other.number: other for other in already_read}
    paths = [run.path for run in facts.runs if run.event == "pull_request"]
    # A second run may be that of a pull request whose webhooks were lost or are late.
    if len(set(paths)) < len(paths) and pull.head_repository:
        listed = client.pulls.from_branch(pull.head_repository.partition("/")[0], pull.head_ref)
        others = {other.number: other for other in listed} | others
    subjects = {each.number for each in facts.subjects if isinstance(each, PullRequest)}
    return tuple(
        Sibling(
            number=number,
            base_ref=other.stack_base_ref or other.base.ref,
            created_at=other.created_at,
            closed_at=other.closed_at,
        )
        for number, other in sorted(others.items())
        if number not in subjects
        and other.head.ref == pull.head_ref
        and (other.head.repo.id if other.head.repo else None) == pull.head_repository_id
    )
