"""What the check says when the App cannot give a verdict."""

import pytest

from truegreen_app.gates.publish.notices import cannot_evaluate
from truegreen_app.github.errors import ForbiddenError
from truegreen_core.verdict.verdict import State


@pytest.mark.parametrize(
    ("error", "code"),
    [(ForbiddenError("no access"), "github-forbidden"), (KeyError("a"), "evaluation-failed")],
)
def test_a_fault_waits_under_the_code_of_its_cause(error, code):
    verdict = cannot_evaluate(error)
    assert (verdict.state, [each.code for each in verdict.findings]) == (State.WAITING, [code])
