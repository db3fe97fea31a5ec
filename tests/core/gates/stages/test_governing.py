"""A branch's older terms for a check must not be laxer than the default branch's."""

import pytest

from truegreen_core.gates.stages.governing import accepts_more
from truegreen_core.policy.policy import Check


@pytest.mark.parametrize(
    ("lax", "strict"),
    [
        ({"accept": ("ci", "local")}, {}),
        ({"variants": ("linux",)}, {"variants": ("linux", "mac")}),
        ({}, {"workflow": "release.yml"}),
        ({}, {"confinement": ("container",)}),
        ({"confinement": ("none", "container")}, {"confinement": ("container",)}),
        ({}, {"max_age": 60}),
        ({"max_age": 600}, {"max_age": 60}),
    ],
)
def test_each_laxer_term_is_found(lax, strict):
    lax, strict = Check(run="old", **lax), Check(run="new", **strict)
    assert accepts_more(lax, strict)
    assert not accepts_more(strict, lax)
    assert not accepts_more(strict, strict)
