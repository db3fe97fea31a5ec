"""A release's pass is read twice whenever its check run is written."""

import pytest

from tests.support.stages import files, merge_proven, release_check
from truegreen_app.background.stage_triggers import stage_evaluation
from truegreen_app.store.gates.stage_gates import stage_gates_on


@pytest.mark.parametrize(("is_shown", "readings"), [(True, 1), (False, 2)])
def test_a_stored_pass_that_github_does_not_show_is_confirmed_again(gate, is_shown, readings):
    repo = gate.repository(files())
    merge_proven(gate, repo)
    commit = repo.tag("v1")
    release_check(gate, repo, "v1", "success")
    gate.github.calls.clear()

    with gate.service.queue.transaction() as transaction:
        [row] = stage_gates_on(transaction.session, repo.id, [commit])
        if not is_shown:
            row.shown_digest = None
        transaction.enqueue(stage_evaluation(repo.id, row.target))
    release_check(gate, repo, "v1", "success")

    assert len(gate.github.calls.matching("/git/ref/tags/v1$")) == readings
