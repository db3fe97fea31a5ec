"""Pull requests from one branch into different bases. Nothing tells their runs apart."""

from dataclasses import replace

from truegreen_core.completeness.expectations import Expectation
from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.subjects import PullRequest
from truegreen_core.governance.revision import Revisions


def count_contenders(expectation: Expectation) -> int:
    """How many of the newest runs must all be green, since any of them may be this subject's."""
    return 1 + sum(rival.may_start for _, rival in _rivals(expectation))


def later_rivals(expectation: Expectation) -> list[PullRequest]:
    """The newer pull requests that need a run too. Theirs are among this subject's runs."""
    pull = expectation.scope.pull
    return [
        other
        for other, rival in _rivals(expectation)
        if pull and other.number > pull.number and rival.is_required
    ]


def _rivals(expectation: Expectation) -> list[tuple[PullRequest, Expectation]]:
    scope, pull = expectation.scope, expectation.scope.pull
    if pull is None or expectation.event != "pull_request":
        return []
    rivals = []
    for other in scope.facts.subjects:
        if isinstance(other, PullRequest) and _share_a_branch(pull, other):
            revisions = Revisions.of(other.change, scope.facts.sources)
            rival = replace(expectation, scope=replace(scope, subject=other, revisions=revisions))
            if _is_readable(rival):
                rivals.append((other, rival))
    return rivals


def _share_a_branch(pull: PullRequest, other: PullRequest) -> bool:
    branches = {(each.head_ref, each.head_repository_id) for each in (pull, other)}
    return other.number != pull.number and len(branches) == 1


def _is_readable(expectation: Expectation) -> bool:
    try:
        return bool(expectation.startings)
    except InvalidFileError:  # That pull request's own verdict blocks the commit.
        return False
