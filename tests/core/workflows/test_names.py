"""The names under which GitHub shows jobs."""

import pytest

from tests.support.workflow_files import leg_names, matrix_job


def name_of(written, matrix="{os: [linux]}"):
    return matrix_job(matrix, f'name: "{written}"').legs[0].name


@pytest.mark.parametrize(
    ("written", "matching", "others"),
    [
        ("Unit", ["Unit (linux)"], ["Unit", "unit (linux)", "test (linux)"]),
        ("", ["test (linux)"], ["test"]),
        ("On ${{ matrix.os }}", ["On linux"], ["On linux (linux)"]),
        ("${{ matrix.absent }}", ["test (linux)"], [""]),
        ("On ${{ github.event_name }}", ["On pull_request", "On pull_request (linux)"], ["On"]),
        ("Unit ${{ matrix.absent }}", ["Unit", "Unit "], ["Unit (linux)"]),
        ("${{ matrix.os }} ${{ vars.X }}", ["linux 1", "linux ", "linux"], ["linux2", "mac 1"]),
        ("A ${{ matrix.no }} ${{ matrix.os }}", ["A  linux", "A linux"], ["Alinux"]),
        ("[${{ matrix.os }}] *", ["[linux] *"], ["[linux] any"]),
        ("a${{ vars.X }}ab${{ vars.X }}b${{ matrix.no }}", ["aabb", "a-ab-b"], ["aab", "abb"]),
    ],
)
def test_a_display_name(written, matching, others):
    assert list(filter(name_of(written).matches, matching + others)) == matching


def test_a_name_says_how_much_of_it_is_known():
    known, partial = name_of("Unit"), name_of("${{ matrix.os }}-${{ vars.X }}")
    assert (known.exact, known.specificity) == (True, 12)
    assert (partial.exact, partial.specificity, partial.text) == (False, 6, "linux-*")
    assert len({known, partial, name_of("Unit")}) == 2


def test_the_strategy_context_numbers_the_legs():
    job = matrix_job("{a: [x, y]}", "name: '${{ strategy.job-index }}/${{ strategy.job-total }}'")
    assert leg_names(job) == ["0/2", "1/2"]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("x" * 100, "x" * 100),
        ("x" * 101, "x" * 97 + "..."),
        ("x" + "🚀" * 50, "x" + "🚀" * 48 + "..."),
        ("🚀" * 51, "🚀" * 48 + "\ufffd..."),
    ],
    ids=["fits", "one over", "counted in UTF-16", "cut inside a character"],
)
def test_a_long_name_is_cut(written, shown):
    name = name_of(written, "null")
    assert name.text == shown
    assert name.exact
    assert name.matches(shown)


def test_an_unknown_value_can_push_the_end_of_a_name_over_the_cut():
    name = name_of("Unit", "{v: ['${{ vars.X }}'], os: [linux]}")
    assert name.matches("Unit (" + "x" * 91 + "...")
    assert not name.matches("Unit (" + "x" * 50 + "...")
    assert not name.matches("Lint (" + "x" * 91 + "...")


def test_many_gaps_do_not_backtrack():
    assert not name_of("a${{ vars.X }}" * 60 + "b").matches("a" * 1_000)


@pytest.mark.parametrize(
    ("written", "matching", "others"),
    [
        ("", ["test"], ["test (linux)"]),
        ("Unit", ["Unit"], ["test", "Unit (linux)"]),
        ("On ${{matrix.os}}", ["On ${{matrix.os}}", "On ${{ matrix.os }}", "On"], ["On linux"]),
        ("${{ matrix.os }}", ["${{ matrix.os }}", "matrix.os", "test"], ["linux", "lint"]),
        ("On ${{ matrix.a && 1 || 2 }}", ["On ${{ (matrix.a && 1) || 2 }}"], ["On linux"]),
        ("${{ matrix.a && 1 || 2 }}", ["(matrix.a && 1) || 2"], ["matrix.a", "lint"]),
    ],
)
def test_a_job_that_is_skipped_whole_is_not_expanded(written, matching, others):
    skipped = matrix_job("{os: [linux]}", f'name: "{written}"').skipped_name
    assert list(filter(skipped.matches, matching + others)) == matching
