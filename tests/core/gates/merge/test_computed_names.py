"""A new job whose name is computed at run time cannot stand in for another job."""

import pytest

from tests.support.facts import CI, Story, workflow


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("real", ["success", "failure", "skipped", "cancelled"])
def test_a_green_namesake_hides_nothing(real, order):
    story = Story(head={CI: workflow("test: {}\nnew: {name: '${{ vars.NAME }}'}")})
    story.run([("test", real), ("test", "success")][::order])

    assert story.verdict().allows_merge is (real == "success")
