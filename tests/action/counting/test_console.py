"""Console summaries, from written samples."""

import tracemalloc

import pytest

from tests.support.counting import count, reading
from tests.support.runner_output import MOCHA, SAMPLES, cargo, go_events, pytest_run
from truegreen_action.counting.console.reader import ConsoleReader
from truegreen_action.counting.count import count_tests


def coloured(text):
    return "".join(f"\x1b[1;32m{line}\x1b[0m\r\n" for line in text.splitlines())


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_reads_the_same_plain_coloured_and_in_pieces(name):
    command, expected, out, err, code = SAMPLES[name]
    result = count(command, out, err, code)
    assert reading(result) == expected
    assert count(command, coloured(out), coloured(err), code) == result
    assert count(command, out, err, code, chunk=1) == result
    if isinstance(expected, str):
        assert result.note


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("go, plain", "Add -json -count=1."),
        ("go -v, cached", "Add -count=1."),
        ("mocha, dry run", "Remove it from the command."),
        ("cargo, --no-run", "With --no-run, cargo test executes no test."),
        ("jest, skipped", "under the filter -t x."),
        ("npm, no script", "declare it with `report`"),
    ],
)
def test_note_names_the_fix(name, remedy):
    command, _, out, err, code = SAMPLES[name]
    assert remedy in count(command, out, err, code).note


@pytest.mark.parametrize(
    ("command", "env", "expected"),
    [
        ("pytest tests", {}, None),
        ("uv run python -m pytest -k 'a or b' 2>&1 | tee log", {}, "-k 'a or b'"),
        ("pytest a.py::test_b", {"PYTEST_ADDOPTS": "-m slow"}, "-m slow a.py::test_b"),
        ("export GOFLAGS=-short\ngo test -run=TestA ./...", {}, "-short -run=TestA"),
        ("cargo test --features x login -- --skip slow", {}, "login --skip slow"),
        ("pip install pytest && grep -k x", {}, None),
    ],
)
def test_filter_is_recorded(command, env, expected):
    assert (
        count(command, pytest_run("1 passed") + cargo(1) + go_events("pass"), env=env).tests.filter
        == expected
    )


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (".mocharc.json", '{"dry-run": true}', "zero"),
        (".mocharc.cjs", "module.exports = {dryRun: true}", "zero"),
        (".mocharc.yml", "# dry-run: true\n", (2, 0, 0, 0)),
        ("package.json", '{"mocha": {"dry-run": true}}', "zero"),
        ("package.json", '{"release": {"dryRun": true}}', (2, 0, 0, 0)),
    ],
)
def test_mocha_dry_run_in_configuration(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert reading(count("npm test", MOCHA, directory=tmp_path)) == expected


def test_failing_names_are_bounded_and_printable():
    body = "".join(f"FAILED a.py::test_{n}\x00{'x' * 900} - boom\n" for n in range(80))
    failing = count("pytest", pytest_run("80 failed", body), code=1).tests.failing
    assert len(failing) == 50
    assert failing[0] == "a.py::test_0 ".ljust(300, "x")


def test_thousands_of_summaries_still_add_up():
    assert reading(count("cargo test", cargo(1) * 2_500)) == (2_500, 0, 0, 0)


def test_endless_line_costs_no_memory_and_hides_nothing():
    console, chunk = ConsoleReader(), b"x" * 65_536
    console.feed(b"\n", 1)
    tracemalloc.start()
    for _ in range(500):
        console.feed(chunk, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    console.feed(b"\n" + pytest_run("2 passed").encode(), 1)
    assert peak < 1 << 20
    assert reading(count_tests("pytest", 0, console, None, {})) == (2, 0, 0, 0)
