"""A few seeded, damaged inputs for each parser. `python -m tests.fuzz` tries many more."""

import random

import pytest

from tests.fuzz.mutation import mutated
from tests.fuzz.targets import TARGETS

READ_YAML = ("yaml", "policy", "workflows")  # each input costs ten times as much


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_read_or_refused(name):
    target, dice = TARGETS[name], random.Random(1)
    damaged = [mutated(dice, target.samples) for _ in range(40 if name in READ_YAML else 400)]
    for data in [*target.samples, *damaged]:
        target.check(data)
