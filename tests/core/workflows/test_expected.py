"""Which jobs should run, through `needs` and called workflows."""

import pytest

from tests.support.workflow_files import PATH, expected_jobs, leg_names
from truegreen_core.errors import InvalidFileError
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.references import parse_call

BUILD = ".github/workflows/build.yml"
REUSABLE = """
    on:
      workflow_call:
        inputs:
          versions: {type: string, default: '["1"]'}
          label: {type: string}
          slow: {type: boolean}
    jobs:
      unit:
        strategy: {matrix: {v: "${{ fromJSON(inputs.versions) }}"}}
      slow:
        name: slow${{ inputs.label }}
        if: inputs.slow
"""


@pytest.mark.parametrize(
    ("condition", "grandparent", "parent", "expected"),
    [
        ("", "success", "success", Truth.TRUE),
        ("", "success", "failure", Truth.FALSE),
        ("", "skipped", "success", Truth.FALSE),
        ("", "success", None, Truth.UNKNOWN),
        ("", "failure", None, Truth.FALSE),
        ("always()", "failure", None, Truth.TRUE),
        ("failure()", "failure", "skipped", Truth.TRUE),
        ("failure()", "success", "skipped", Truth.FALSE),
        ("!cancelled()", "skipped", "failure", Truth.TRUE),
        ("!cancelled()", "success", "cancelled", Truth.UNKNOWN),
        ("needs.b.result == 'failure'", "success", "failure", Truth.FALSE),
        ("always() && needs.b.result == 'failure'", "success", "failure", Truth.TRUE),
        ("always() && contains(needs.*.result, 'failure')", "failure", "skipped", Truth.FALSE),
        ("needs.b.outputs.code == 'true'", "success", "success", Truth.UNKNOWN),
        ("github.event_name == 'push' && vars.X", "success", "success", Truth.FALSE),
        ("inputs.force", "success", "success", Truth.FALSE),
    ],
)
def test_should_run(condition, grandparent, parent, expected):
    jobs = expected_jobs(f'c: {{needs: b, if: "{condition}"}}\nb: {{needs: a}}\na: {{}}')
    assert list(jobs) == ["a", "b", "c"]
    assert jobs["c"].should_run({"a": grandparent, "b": parent}) is expected


def test_each_leg_of_a_caller_passes_its_own_inputs():
    caller = expected_jobs(
        """
        ci:
          strategy: {matrix: {os: [linux, mac]}}
          uses: ./.github/workflows/build.yml
          with:
            Versions: ${{ matrix.os == 'linux' && '[1, 2]' || '[3]' }}
            slow: ${{ matrix.os == 'mac' }}
        """,
        {BUILD: REUSABLE},
    )["ci"]
    (linux_unit, linux_slow), (mac_unit, mac_slow) = (leg.called for leg in caller.legs)
    assert leg_names(linux_unit) == ["ci (linux) / unit (1)", "ci (linux) / unit (2)"]
    assert leg_names(mac_unit) == ["ci (mac) / unit (3)"]
    assert (linux_slow.should_run({}), mac_slow.should_run({})) == (Truth.FALSE, Truth.TRUE)
    assert (caller.skipped_name.text, mac_unit.skipped_name.text) == ("ci", "ci (mac) / unit")


def test_inputs_that_are_not_given_take_their_defaults():
    caller = expected_jobs(f"ci: {{uses: ./{BUILD}}}", {BUILD: REUSABLE})["ci"]
    unit, slow = caller.legs[0].called
    assert leg_names(unit) + leg_names(slow) == ["ci / unit (1)", "ci / slow"]
    assert slow.should_run({}) is Truth.FALSE


def test_what_a_caller_does_not_know_its_callee_does_not_either():
    caller = expected_jobs(
        """
        ci:
          strategy: {matrix: "${{ fromJSON(vars.MATRIX) }}"}
          uses: ./.github/workflows/build.yml
          with: {slow: "${{ matrix.slow }}", label: "-${{ matrix.os }}"}
        """,
        {BUILD: REUSABLE},
    )["ci"]
    _, slow = caller.legs[0].called
    assert not caller.legs_known
    assert slow.should_run({}) is Truth.UNKNOWN
    assert leg_names(slow) == ["ci (*) / slow-*"]
    assert slow.legs[0].name.matches("ci (a / b) / slow-linux")


def test_the_callee_part_of_a_name_is_cut_on_its_own():
    called = {BUILD: f"on: workflow_call\njobs: {{{'y' * 101}: {{}}}}"}
    caller = expected_jobs(f"{'x' * 60}: {{uses: ./{BUILD}}}", called)["x" * 60]
    assert leg_names(caller.legs[0].called[0]) == [f"{'x' * 60} / {'y' * 97}..."]


def test_an_unreadable_workflow_stands_for_any_job_under_its_caller():
    caller = expected_jobs("ci: {uses: o/r/w.yml@v1, strategy: {matrix: {os: [a, b]}}}")["ci"]
    leg, other = caller.legs
    assert (caller.legs_known, leg.called, other.name.text) == (False, None, "ci (b) / *")
    names = ["ci (a) / x", "ci (a) / x / y (1)", "ci (b) / x", "ci (a)"]
    assert list(filter(leg.name.matches, names)) == names[:2]


def test_a_remote_workflow_calls_into_its_own_repository():
    called = {
        "o/r/outer.yml@v1": f"on: workflow_call\njobs: {{middle: {{uses: ./{BUILD}}}}}",
        f"o/r/{BUILD}@v1": REUSABLE,
    }
    (middle,) = expected_jobs("ci: {uses: o/r/outer.yml@v1}", called)["ci"].legs[0].called
    assert leg_names(middle.legs[0].called[0]) == ["ci / middle / unit (1)"]


@pytest.mark.parametrize(
    ("caller", "uses", "key"),
    [
        (PATH, f"./{BUILD}", BUILD),
        (".github/workflows/a@b.yml", f"./{BUILD}", BUILD),
        (PATH, f"o/r/{BUILD}@main", f"o/r/{BUILD}@main"),
        (f"o/r/{PATH}@release/a@1", f"./{BUILD}", f"o/r/{BUILD}@release/a@1"),
    ],
)
def test_the_key_of_a_called_workflow(caller, uses, key):
    assert parse_call(caller, uses) == key


def test_a_workflow_that_calls_itself_is_refused():
    called = {BUILD: f"on: workflow_call\njobs:\n  again: {{uses: ./{BUILD}}}"}
    with pytest.raises(InvalidFileError, match=r"build\.yml:3: .* more than 10 levels deep"):
        expected_jobs(f"ci: {{uses: ./{BUILD}}}", called)


def test_matrices_that_multiply_through_calls_are_refused():
    strategy = f"strategy: {{matrix: {{n: {list(range(101))}}}}}"
    called = {BUILD: f"on: workflow_call\njobs: {{inner: {{{strategy}}}}}"}
    with pytest.raises(InvalidFileError, match="more than 10,000 legs"):
        expected_jobs(f"ci: {{uses: ./{BUILD}, {strategy}}}", called)


def test_long_expressions_that_a_matrix_multiplies_are_refused():
    name = "${{ matrix.n }}" * 2_000
    with pytest.raises(InvalidFileError, match="too large to expand"):
        expected_jobs(f"a: {{name: '{name}', strategy: {{matrix: {{n: {list(range(256))}}}}}}}")
