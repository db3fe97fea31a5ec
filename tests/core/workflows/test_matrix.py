"""The legs of a matrix."""

import pytest

from tests.support.workflow_files import leg_names, matrix_job
from truegreen_core.workflows.expressions.values import Truth


@pytest.mark.parametrize(
    ("matrix", "suffixes"),
    [
        ("{os: [a, b], py: ['3.10', 3.10]}", ["a, 3.10", "a, 3.1", "b, 3.10", "b, 3.1"]),
        ("{cfg: [{id: a, flags: [x, '', null, false]}]}", ["a, x, false"]),
        ("{os: [linux], include: [{OS: LINUX, cov: true}, {all: 1}]}", ["linux"]),
        ("{os: [linux], include: [{cov: true, os: mac}]}", ["linux", "mac, true"]),
        ("{include: [{a: 1}, {a: 1, b: 2}]}", ["1", "1, 2"]),
        ("{os: [a, b], v: [1, 2], exclude: [{os: a}, {v: '2'}]}", ["b, 1"]),
        ("{os: [a, b], exclude: [{os: a}], include: [{os: a, x: y}]}", ["b", "a, y"]),
        ("{on: [{os: a, cpu: x}, {os: b, cpu: x}], exclude: [{on: {os: a}}]}", ["b, x"]),
        ("{os: [a], t: [none], exclude: [{t: none}], include: [{os: a, t: arm}]}", ["a, arm"]),
        ("{os: [a, b], exclude: [{os: \"${{ github.ref != 'main' && 'b' }}\"}]}", ["a"]),
        ("{os: \"${{ fromJSON(github.event_name == 'push' && '[1]' || '[2]') }}\"}", ["2"]),
        ("{os: [1, \"${{ fromJSON('[2, 3]') }}\"]}", ["1", "2", "3"]),
    ],
)
def test_legs(matrix, suffixes):
    job = matrix_job(matrix)
    assert job.legs_known
    assert leg_names(job) == [f"test ({suffix})" for suffix in suffixes]


@pytest.mark.parametrize("matrix", ["{v: ['']}", "{v: [1], exclude: [{v: 1}]}", "null"])
def test_a_job_with_no_values_runs_once_under_its_bare_name(matrix):
    assert leg_names(matrix_job(matrix)) == ["test"]


def test_the_leg_limit_counts_what_exclude_leaves():
    job = matrix_job(f"{{a: {list(range(256))}, b: [x, y], exclude: [{{b: y}}]}}")
    assert len(job.legs) == 256


def test_a_full_matrix_with_long_extras_for_every_leg_is_within_the_limits():
    includes = [{"package": f"package-{n}", "flags": "x" * 300} for n in range(256)]
    packages = [entry["package"] for entry in includes]
    assert len(matrix_job(f"{{package: {packages}, include: {includes}}}").legs) == 256


def test_a_later_include_overwrites_extras_but_never_an_axis():
    job = matrix_job("{os: [a, b], include: [{tag: all}, {os: b, TAG: own}]}")
    assert [leg.matrix for leg in job.legs] == [
        {"os": "a", "tag": "all"},
        {"os": "b", "tag": "own"},
    ]


@pytest.mark.parametrize(
    "matrix",
    [
        "'${{ fromJSON(needs.plan.outputs.matrix) }}'",
        "{os: '${{ fromJSON(vars.SYSTEMS) }}'}",
        "{os: [a, '${{ fromJSON(vars.MORE) }}']}",
        "{os: [a], include: '${{ fromJSON(vars.MORE) }}'}",
        "{os: [a], exclude: [{os: '${{ vars.SKIP }}'}]}",
        "{os: \"${{ fromJSON('[]') }}\"}",
    ],
)
def test_an_unknown_matrix_has_one_leg_that_is_a_pattern(matrix):
    job = matrix_job(matrix)
    (leg,) = job.legs
    assert (job.legs_known, leg.matrix, leg.name.text) == (False, None, "test (*)")
    assert leg.name.matches("test (a, b)")
    assert not leg.name.matches("test-docs (a)")


def test_an_unknown_value_keeps_its_leg():
    job = matrix_job("{os: [a, b], v: ['${{ vars.VERSION }}']}")
    assert job.legs_known
    assert leg_names(job) == ["test (a, *)", "test (b, *)"]
    names = ["test (a, 1)", "test (a)", "test (ab, 1)", "test (b, 1)"]
    assert list(filter(job.legs[0].name.matches, names)) == names[:2]


def test_a_leg_that_may_be_excluded_is_not_required():
    job = matrix_job("{os: [a, b], full: ['${{ vars.FULL }}'], exclude: [{os: b, full: false}]}")
    assert leg_names(job) == ["test (a, *)"]
    assert [leg.name.text for leg in job.optional_legs] == ["test (b, *)"]


def test_an_include_that_may_merge_is_not_required_and_leaves_its_extras_unknown():
    job = matrix_job(
        "{os: [a], include: [{os: '${{ vars.OS }}', soft: true}]}",
        "continue-on-error: '${{ matrix.soft }}'",
    )
    assert [leg.continue_on_error for leg in job.legs] == [Truth.UNKNOWN]
    assert [leg.name.text for leg in job.optional_legs] == ["test (*, true)"]


def test_continue_on_error_is_decided_for_each_leg():
    job = matrix_job(
        "{v: [1, 2], include: [{v: 2, experimental: true}]}",
        "continue-on-error: '${{ matrix.experimental }}'",
    )
    assert [leg.continue_on_error for leg in job.legs] == [Truth.FALSE, Truth.TRUE]


def identities(matrix, extra=""):
    return {leg.identity for leg in matrix_job(matrix, extra).legs}


def test_identity_survives_names_order_and_extras():
    before = identities("{os: [a], v: [1], include: [{os: b, v: 2}]}")
    after = identities("{v: ['1'], os: [a], include: [{x: 1}, {v: 2, os: b, y: 1}]}", "name: New")
    assert before == after
    assert identities("null") == {""}


def test_every_leg_has_its_own_identity():
    assert len(identities("{os: [a, a], include: [{os: b, x: 1}, {os: b, x: 2}]}")) == 4
