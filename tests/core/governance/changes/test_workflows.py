"""Which edits of a workflow or a local action need approval."""

import pytest

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.governance.changes.actions import action_weakenings
from truegreen_core.governance.changes.workflows import workflow_weakenings

WORKFLOW = """\
name: CI
on:
  pull_request:
    paths: [src/**, '!src/a']
    branches: [main, next]
env: {LEVEL: 1}
jobs:
  lint:
    runs-on: linux
    if: github.actor != 'a  b'
    steps:
      - uses: actions/checkout@v4
      - uses: docker://host:5000/lint:1.0
      - uses: ./tools/a@1
      - run: make lint
  test:
    needs: lint
    strategy:
      matrix:
        os: [linux, mac]
        py: [11, 12]
        exclude: [{os: mac, py: 11}]
        include: [{os: linux, cover: true}]
    steps: [{run: make test}]
  call:
    uses: org/shared/.github/workflows/x.yml@v1
    with: {strict: true}
"""
INCLUDE = "cover: true}"
LINUX = "drops or changes the leg (os: linux, py: 11, cover: true) and 1 more of job test"


def edit(old, new, text=WORKFLOW, find=workflow_weakenings, **options):
    assert text.count(old) == 1
    return find(load_yaml("f.yml", text), load_yaml("f.yml", text.replace(old, new)), **options)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name: CI", "# A comment\nname: Checks\nrun-name: x"),
        ("  lint:\n", "  lint:\n    name: Style\n"),
        ("- run: make lint", "- name: Lint\n        run: |\n          make lint"),
        ("jobs:", "jobs:\n  new: {steps: [{run: x}]}"),
        ("jobs:", "jobs:\n  new: {name: test, strategy: {matrix: {os: [bsd]}}}"),
        ("jobs:", "jobs:\n  new: {name: '${{ vars.NAME }}'}"),
        ("needs: lint", "needs: &first [lint]"),
        ("runs-on: linux", "runs-on: [linux]"),
        ("[main, next]", "[next, main]"),
        ("LEVEL: 1", "LEVEL: '1'"),
        ("github.actor != 'a  b'", "${{ github.actor  != 'a  b' }}"),
        ("checkout@v4", f"checkout@{'a' * 40} # v5"),
        ("x.yml@v1", "x.yml@v2"),
        ("lint:1.0", "lint:2.0@sha256:abc"),
        ("[linux, mac]", "[mac, windows, linux]"),
        ("[{os: mac, py: 11}]", "[]"),
        (INCLUDE, INCLUDE + ", {os: bsd, py: 12, slow: true}"),
        (INCLUDE, INCLUDE + ", {os: mac, py: 11, slow: true}"),
    ],
)
def test_exempt_edits(old, new):
    assert edit(old, new) == ()


@pytest.mark.parametrize(
    ("old", "new", "description"),
    [
        ("needs: lint", "needs: lint\n    if: false", "adds a condition to job test"),
        ("'a  b'", "'a b'", "changes the condition of job lint"),
        (
            "github.actor != 'a  b'",
            "|\n      ${{ github.actor != 'a  b' }}",
            "changes the condition of job lint",
        ),
        ("needs: lint", "needs: [lint, call]", "changes needs of job test"),
        ("  call:", "  other:", "removes job call"),
        ("make lint", "true", "changes the command of step 4 of job lint"),
        ("      - run: make lint\n", "", "removes step 4 from job lint"),
        ("[{run: make test}]", "[{run: rm x}, {run: make test}]", "adds step 1 to job test"),
        ("LEVEL: 1", "LEVEL: true", "changes env.LEVEL of the workflow"),
        ("strict: true", "strict: 1", "changes with.strict of job call"),
        ("{strict: true}", "{strict: true, name: x}", "adds with.name to job call"),
        ("actions/checkout", "other/checkout", "changes uses of step 1 of job lint"),
        ("5000/lint", "5001/lint", "changes uses of step 2 of job lint"),
        ("tools/a@1", "tools/a@2", "changes uses of step 3 of job lint"),
        ("x.yml@v1", "y.yml@v1", "changes uses of job call"),
        ("[src/**, '!src/a']", "['!src/a', src/**]", "changes paths of the pull_request trigger"),
        ("env: {", "  workflow_run:\nenv: {", "adds the workflow_run trigger"),
        ("[linux, mac]", "[linux]", "drops or changes the leg (os: mac, py: 12) of job test"),
        (INCLUDE, INCLUDE + ", {os: linux, skip: true}", LINUX),
        (INCLUDE, INCLUDE + ", {OS: Linux, skip: true}", LINUX),
        (INCLUDE, "cover: false}", LINUX),
        ("py: 11}]", "py: 11}, {os: LINUX}]", LINUX),
        (
            INCLUDE,
            INCLUDE + ", {os: mac, py: '12', skip: true}",
            "drops or changes the leg (os: mac, py: 12) of job test",
        ),
        ("[11, 12]", "[11, 12]\n        skip: [true]", LINUX.replace("1 more", "2 more")),
        (
            INCLUDE,
            INCLUDE + ", {os: \"${{ 'linux' }}\", skip: true}",
            "changes the matrix of job test, whose legs are not known in advance",
        ),
        ("  call:\n", "  call:\n    strategy: {matrix: {a: [1]}}\n", "adds strategy to job call"),
        ("jobs:", "jobs:\n  new: {name: lint}", "gives job new the same name as job lint"),
        ("jobs:", "jobs:\n  new: {name: call / x}", "gives job new the same name as job call"),
        (
            "jobs:",
            "jobs:\n  new: {name: '${{ matrix.n }}', strategy: {matrix: {n: [lint]}}}",
            "gives job new the same name as job lint",
        ),
        (
            "  lint:\n",
            "  lint:\n    name: test (mac, 12)\n",
            "gives job lint the same name as job test",
        ),
    ],
)
def test_weakenings(old, new, description):
    assert [change.description for change in edit(old, new)] == [description]


def test_a_weakening_says_where_it_is():
    (change,) = edit("make lint", "make")
    assert (change.path, change.where, change.line) == ("f.yml", "jobs.lint.steps[3].run", 15)


@pytest.mark.parametrize("form", ["[push]", "{push: }", "{push: {}}"])
def test_the_forms_of_on_are_layout(form):
    assert edit("push", form, "on: push") == ()


def test_a_deleted_or_emptied_workflow():
    (deleted,) = workflow_weakenings(load_yaml("f.yml", WORKFLOW), None)
    (emptied,) = edit(WORKFLOW, "")
    assert (deleted.description, emptied.description) == (
        "deletes the workflow",
        "changes the workflow",
    )


def test_a_name_that_a_condition_reads_is_more_than_display():
    text = WORKFLOW.replace("github.actor", "github.workflow")
    assert [change.where for change in edit("name: CI", "name: Other", text)] == ["name"]


def test_a_version_of_the_repository_itself_is_not_exempt():
    (change,) = edit("x.yml@v1", "x.yml@v2", repository="Org/Shared")
    assert change.where == "jobs.call.uses"


def test_a_computed_matrix_may_gain_values_and_not_lose_them():
    text = WORKFLOW.replace("[11, 12]", "${{ fromJSON(vars.PY) }}")
    assert edit("[linux, mac]", "[linux, mac, bsd]", text) == ()
    assert len(edit("[linux, mac]", "[linux]", text)) == len(edit("PY", "NO", text)) == 1


def test_a_matrix_too_large_to_expand_needs_approval():
    axes = "".join(f"\n        a{n}: [1, 2, 3]" for n in range(40))
    (change,) = edit("[linux, mac]", "[linux]", WORKFLOW.replace("[11, 12]", "[11]" + axes))
    assert "not known in advance" in change.description


ACTION = """\
name: Set up
description: Installs
inputs:
  name: {description: Which, default: a}
runs:
  using: composite
  steps:
    - {name: First, uses: a/b@v1}
    - {run: make}
"""


@pytest.mark.parametrize(
    ("old", "new", "descriptions"),
    [
        ("Set up", "x", []),
        ("Installs", "x", []),
        ("Which", "x", []),
        ("First, uses: a/b@v1", "Other, uses: a/b@v2", []),
        ("default: a", "default: b", ["changes inputs.name.default of the action"]),
        ("run: make", "run: x", ["changes the command of step 2 of the action"]),
    ],
)
def test_edits_of_an_action(old, new, descriptions):
    changes = edit(old, new, ACTION, action_weakenings)
    assert [change.description for change in changes] == descriptions


def test_an_actions_image_may_change_its_tag_only():
    text = "runs: {using: docker, image: 'docker://alpine:3'}"
    assert edit(":3", ":4", text, action_weakenings) == ()
    assert edit("alpine", "other", text, action_weakenings)[0].where == "runs.image"


def test_a_deleted_action():
    (change,) = action_weakenings(load_yaml("action.yml", ACTION), None)
    assert (change.path, change.description) == ("action.yml", "deletes the action")


ODD_VALUES = ["", "1", "x", "[]", "[[1]]", "{}", "{a: {b: 1}}", "'${{ x'"]


@pytest.mark.parametrize("value", ODD_VALUES)
@pytest.mark.parametrize(
    "old", ["[linux, mac]", "[{os: linux, cover: true}]", "[{run: make test}]", "[main, next]"]
)
def test_a_value_of_the_wrong_shape_is_a_weakening(old, value):
    assert edit(old, value)
