"""What a move of the base costs does not depend on how many pull requests are open."""

from tests.benchmarks import merge
from tests.support.service import CI_PATH

OPEN_PULLS = 3


def test_a_merge_stays_within_its_budget_of_calls(gate):
    own, _ = merge.cost_of_a_merge(gate, merge.busy_repository(gate, OPEN_PULLS))

    assert 0 < len(own) <= merge.MOST_FOR_A_MERGE, own


def test_only_a_push_to_a_definition_has_the_open_pull_requests_judged_again(gate):
    repository = merge.busy_repository(gate, OPEN_PULLS)

    other, owners, workflow = (
        len(merge.cost_of_a_push(gate, repository, path))
        for path in ("OWNERS", ".github/CODEOWNERS", CI_PATH)
    )

    assert owners <= other < workflow
