"""Report files: their formats, their traps, and how they are weighed against the output."""

import csv
import hashlib
import os
import tracemalloc
from pathlib import Path

import pytest

from tests.support.counting import count, numbers, reading, report_files
from tests.support.report_samples import PASSING, REPORTS, case, ctrf, suite, trx
from tests.support.runner_output import MOCHA, pytest_run
from truegreen_action.counting.reports.errors import UnreadableReportError
from truegreen_action.counting.reports.reader import read_report
from truegreen_action.counting.reports.xml_reader import read_xml

CORPUS = Path(__file__).resolve().parents[4] / "shared" / "reports"


@pytest.mark.parametrize("name", REPORTS)
def test_report_reads_the_same_in_every_encoding(tmp_path, name):
    text, expected = REPORTS[name]
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
        saved = f"\n{text}".replace("\n", "\r\n").encode(encoding)
        assert reading(count(reports=report_files(tmp_path, saved))) == expected, encoding


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("utf-8", "utf-16"), ("utf-16", "utf-8"), ("Shift_JIS", "shift_jis"), ("cp1251", "cp1251")],
)
def test_declared_encoding_never_stops_the_count(tmp_path, declared, encoding):
    text = f'<?xml version="1.0" encoding="{declared}"?>{suite(case("тест"))}'
    assert reading(count(reports=report_files(tmp_path, text.encode(encoding)))) == (1, 0, 0, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (PASSING[:-5], "is cut short or is not well-formed XML"),
        ("<coverage/>", "its root is <coverage>"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "declares XML entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "b.xml">]><testsuite/>', "declares XML entities"),
        (suite(case(), 'failures="many"'), "is not a number"),
        (trx("Exploded"), "unknown result 'Exploded'"),
        ('{"success": true}', "is not a CTRF report (results: Field required)"),
        ('{"a":' + "[" * 5_000, "is not a CTRF report"),
        ("all good\n", "is not JUnit, TRX"),
    ],
    ids=range(10),
)
def test_one_unreadable_report_voids_the_count(tmp_path, content, cause):
    result = count(reports=report_files(tmp_path, PASSING, content))
    assert reading(result) == "uncounted"
    assert result.note.startswith("The report report1 ")
    assert cause in result.note


def test_a_control_code_may_lie_across_two_pieces():
    pieces = ["<testsuite><testcase name='a'>&#2", "7;&", "#x1b;</testcase></testsuite>"]
    assert read_xml(pieces)[1].passed == 1


def test_a_large_ctrf_report_takes_little_more_memory_than_its_text_and_names(tmp_path):
    (path,) = report_files(tmp_path, ctrf(*["passed"] * 60_000)).values()
    read_report(path)
    tracemalloc.start()
    passed = read_report(path).tally.passed
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert passed == 60_000
    assert peak < 4 * path.stat().st_size + 100 * passed
    os.truncate(path, 129 << 20)
    assert "is over 128 MB" in count(reports={"r": path}).note


def test_a_pipe_or_a_vanished_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "gone"):
        assert "is not a regular file" in count(reports={name: tmp_path / name}).note


def test_reports_add_up_with_names_and_digests(tmp_path):
    tap = "1..1\nnot ok 1 - sends mail\n"
    tests = count(reports=report_files(tmp_path, PASSING, tap)).tests
    assert (numbers(tests), tests.failing) == ((1, 1, 0, 0), ("sends mail",))
    assert tests.source == "junit, tap"
    assert tests.report_digests["report1"] == hashlib.sha256(tap.encode()).hexdigest()


def test_more_reports_than_a_receipt_lists_all_count(tmp_path):
    tests = count(reports=report_files(tmp_path, *[PASSING] * 120)).tests
    assert (tests.passed, len(tests.report_digests)) == (120, 100)
    assert "(21 more)" in tests.report_digests


def test_a_declared_report_that_is_missing_never_counts():
    result = count("pytest", pytest_run("2 passed"), reports={})
    assert reading(result) == "uncounted"
    assert "wrote no file that matches `report`" in result.note
    assert count("pytest", pytest_run("1 failed"), reports={}).shows_failure


@pytest.mark.parametrize(
    ("command", "out", "expected"),
    [
        ("make test", "", (1, 0, 0, 0)),
        ("make test", "ok  \tm/a\t0.1s\n", (1, 0, 0, 0)),
        ("make test", pytest_run("9 passed"), (1, 0, 0, 0)),
        ("make test", pytest_run("1 failed"), ("fail", 1, 0, 0, 0)),
        ("make test", pytest_run("2 skipped"), "zero"),
        ("gotestsum", "✓  a (cached)\nDONE 1 tests in 0.1s\n", "uncounted"),
        ("gotestsum -- -run TestA/none", "DONE 1 tests in 0.1s\n", "uncounted"),
        ("mocha --dry-run", MOCHA, "zero"),
        ("mocha --dry-run -R xunit", "", "zero"),
        ("npm test", "> a@1 test\n> mocha -R xunit --dry-run\n", "zero"),
        ("npm test -s -- --dry-run -R xunit", "", "zero"),
        ("PYTEST_ADDOPTS=--setup-plan pytest -qq", "", "zero"),
    ],
)
def test_output_and_command_speak_against_a_passing_report(tmp_path, command, out, expected):
    assert reading(count(command, out, reports=report_files(tmp_path, PASSING))) == expected


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the public sample reports are not installed")
@pytest.mark.parametrize("folder", ["public", "generated"])
def test_sample_reports_give_their_expected_counts(folder):
    with (CORPUS / folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        path = CORPUS / folder / row["file"]
        if row["format"] == "invalid":
            with pytest.raises(UnreadableReportError):
                read_report(path)
            continue
        expected = tuple(int(row[key]) for key in ("passed", "failed", "errored", "skipped"))
        report, result = read_report(path), count(reports={path.name: path})
        assert (report.format, numbers(report.tally)) == (row["format"], expected), path.name
        if row.get("really executed") == "0":
            assert result.tests.executed == 0, path.name
        else:
            assert numbers(result.tests) == expected, path.name
        fails_unexplained = path.stem in ("pytest-header-without-cases", "ctest-missing-executable")
        assert result.shows_failure == (any(expected[1:3]) or fails_unexplained), path.name
