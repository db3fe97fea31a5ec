"""Which moves to another version are routine."""

import pytest

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.governance.changes.workflows import workflow_weakenings

SHA, OTHER_SHA = "a" * 40, "b" * 40


def held(before, after):
    def workflow(steps):
        return load_yaml("ci.yml", f"jobs: {{test: {{steps: [{steps}]}}}}")

    return [each.description for each in workflow_weakenings(workflow(before), workflow(after))]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("v4", "v5"), ("v9.9", "v10.0"), ("v4.1.2", "v4"), ("v4", "v4.1.2"), ("0.9", "v1.0")),
        *(("v2.0.0-rc.1", "v2.0.0"), ("release/v1", "release/v2")),
        *((SHA, OTHER_SHA), ("v4", SHA), ("main", SHA)),
    ],
)
def test_a_later_version_or_another_pin_is_routine(old, new):
    assert held(f"uses: a/b@{old}", f"uses: a/b@{new}") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("v4", "my-branch"), ("main", "quick"), (SHA, "main"), ("v4", "v5-quick")),
        *(("v4", "v3"), ("v4.10", "v4.9"), ("v4", "fix-5"), ("main", "v1"), (SHA, "v1")),
    ],
)
def test_a_branch_or_an_earlier_version_needs_approval(old, new):
    assert held(f"uses: a/b@{old}", f"uses: a/b@{new}") == [
        f"changes uses of step 1 of job test from {old} to {new},"
        " which is not known to be a later release"
    ]


@pytest.mark.parametrize(
    ("new", "is_held"),
    [
        *((":3.13-slim", False), (":3.12-slim@sha256:bb", False), ("@sha256:bb", False)),
        *((":3.11-slim@sha256:bb", True), (":3.13-fake", True), (":latest", True), ("", True)),
    ],
)
def test_an_image_follows_the_same_rule(new, is_held):
    image = "uses: docker://python"
    assert bool(held(f"{image}:3.12-slim@sha256:aa", image + new)) is is_held


def test_a_bump_beside_a_new_step_is_still_a_bump():
    assert held("uses: a/b@v1", "run: make, uses: a/b@v2") == ["adds step 1 to job test"]
