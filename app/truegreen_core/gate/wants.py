"""Which facts a verdict needs beyond the obvious ones, so that the App fetches no more."""

from truegreen_core.completeness.absence import is_filtered_by_pushed_paths
from truegreen_core.completeness.runs import runs_for
from truegreen_core.completeness.subject import counted_expectations
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import PullRequest
from truegreen_core.gate.scope import settle_scope


def earlier_push_runs_wanted(facts: CommitFacts, pull: PullRequest) -> tuple[str, ...]:
    """The workflows for which a run on an earlier commit of the branch could stand."""
    return tuple(
        expectation.path
        for expectation in counted_expectations(settle_scope(facts, pull).scope)
        if expectation.is_required
        and is_filtered_by_pushed_paths(expectation)
        and not runs_for(expectation)
    )


def external_checks_wanted(facts: CommitFacts) -> bool:
    return any(settle_scope(facts, subject).scope.policy.external for subject in facts.subjects)
