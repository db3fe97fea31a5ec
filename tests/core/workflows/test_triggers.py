"""Which events, branches, tags and paths start a workflow."""

import pytest

from tests.support.workflow_files import workflow_of


def triggers(on):
    return workflow_of(f"on: {on}\njobs: {{test: {{}}}}").triggers


@pytest.mark.parametrize(
    "on", ["pull_request", "[push, pull_request]", "{pull_request: }", "{pull_request: {}}"]
)
def test_each_form_of_on_gets_the_default_types(on):
    trigger = triggers(on)["pull_request"]
    assert trigger.types == {"opened", "synchronize", "reopened"}
    assert trigger.accepts_branch("any/branch")
    assert not trigger.filters_paths


def test_a_single_value_stands_for_a_list():
    trigger = triggers("{pull_request: {types: labeled, branches: main}}")["pull_request"]
    assert (trigger.types, trigger.branches) == ({"labeled"}, ("main",))


@pytest.mark.parametrize(
    ("filters", "branch"),
    [
        ("{}", True),
        ("{branches: }", True),
        ("{tags: ['**']}", False),
        ("{tags-ignore: [other]}", False),
        ("{branches: ['v*']}", True),
        ("{branches-ignore: ['v*']}", False),
        ("{branches: ['**', '!v1'], tags: [v1]}", False),
    ],
)
def test_a_tag_filter_alone_excludes_every_branch(filters, branch):
    push = triggers(f"{{push: {filters}}}")["push"]
    assert push.accepts_branch("v1") == branch


def test_a_branch_that_looks_like_a_number_keeps_its_spelling():
    assert triggers("{push: {branches: [3.10, 3.9]}}")["push"].branches == ("3.10", "3.9")


@pytest.mark.parametrize(
    ("filters", "first"),
    [
        ("paths: ['src/**']", "src/a.md"),
        ("paths: ['src/**', '!**.md']", "src/a.py"),
        ("paths: ['!docs/**']", None),
        ("paths-ignore: ['**.md']", "src/a.py"),
        ("paths-ignore: ['docs/**', 'src/**']", None),
        ("paths-ignore: ['**', '!src/*.py']", "src/a.py"),
    ],
)
def test_the_first_file_that_starts_the_workflow(filters, first):
    push = triggers(f"{{push: {{{filters}}}}}")["push"]
    assert push.filters_paths
    assert push.matching_path(["docs/a.md", "src/a.md", "src/a.py"]) == first


def test_a_merge_group_is_filtered_by_branch_but_not_by_path():
    group = triggers("{merge_group: {branches: [main], paths: [src]}}")["merge_group"]
    assert not group.filters_paths
    assert not group.accepts_branch("other")
