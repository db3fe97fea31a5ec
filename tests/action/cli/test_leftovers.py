"""Files that a tool leaves or rewrites, and the line that mends each."""

import re

import pytest

from tests.support.repository import POLICY, Checkout
from truegreen_action.git.tool_outputs import is_tool_output


def checkout_running(folder, script, **files):
    policy = f"checks:\n  a:\n    kind: build\n    run: |\n      {script}\n"
    return Checkout.create(folder, {POLICY: policy, "a.py": "", **files})


@pytest.mark.parametrize(
    "path",
    [
        *("coverage.xml", "api/.coverage", ".coverage.host.12.XkWq", "htmlcov/index.html"),
        *("web/coverage/lcov.info", "coverage/src/a.ts.html", "tests/.pytest_cache/README.md"),
    ],
)
def test_a_well_known_output_is_scratch(path):
    assert is_tool_output(path)


@pytest.mark.parametrize(
    "path",
    [
        *(".coveragerc", ".coverage.toml", "coverage/report.py", "coverage/index.js"),
        *("tests/fixtures/coverage.xml", "testdata/junit.xml", "my-coverage.xml"),
    ],
)
def test_what_may_be_source_or_a_sample_is_not(path):
    assert not is_tool_output(path)


@pytest.mark.parametrize(("files", "code"), [({}, 0), ({"coverage.xml": "old"}, 10)])
def test_a_coverage_report_is_left_freely_unless_it_is_tracked(tmp_path, files, code):
    checkout = checkout_running(tmp_path, "echo new > coverage.xml", **files)
    assert checkout.truegreen("run").code == code


@pytest.mark.parametrize("script", ["touch 'out [1].log'", "mkdir -p o/a; touch o/{1..9} o/a/b c"])
def test_the_printed_scratch_line_makes_the_run_green(tmp_path, script):
    checkout = checkout_running(tmp_path, script)
    answer = checkout.truegreen("run")
    (line,) = re.findall(r"`(scratch: .*?)`", answer.stdout + answer.stderr)
    checkout.write({POLICY: f"{line}\n{(tmp_path / POLICY).read_text()}"})
    checkout.git("commit", "--all", "--message=Scratch")
    assert (answer.code, checkout.truegreen("run").code) == (10, 0)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_crlf_file_older_than_its_attribute_names_renormalize(tmp_path, is_edited):
    checkout = checkout_running(tmp_path, "'true'", **{"a.bat": b"a\r\n"})
    checkout.write({".gitattributes": "*.bat text\n"})
    checkout.git("add", ".gitattributes")
    checkout.git("commit", "--message=Attributes")
    checkout.write({"a.bat": b"b\r\n" if is_edited else b"a\r\n"})
    answer = checkout.truegreen("run")
    assert answer.code == 10
    assert ("git add --renormalize" in answer.stdout + answer.stderr) is not is_edited


@pytest.mark.parametrize("edit", ["a.py", "README.md"])
def test_a_pass_on_uncommitted_edits_has_one_answer_until_they_are_committed(tmp_path, edit):
    policy = "no-impact: ['*.md']\nchecks: {a: {run: 'true', kind: build}}"
    checkout = Checkout.create(tmp_path, {POLICY: policy})
    checkout.write({edit: "x"})
    answers = [checkout.truegreen(word) for word in ("run", "status", "run", "status")]
    assert [each.code for each in answers] == [10] * 4
    assert "the pass then counts" in answers[-1].stdout
    checkout.commit()
    assert checkout.truegreen("run", "--json").json == {"receipts": []}
    assert checkout.truegreen("status").code == 0


def test_a_pass_on_another_branch_does_not_make_its_files_the_cause(tmp_path):
    checkout = checkout_running(tmp_path, "'true'")
    checkout.git("switch", "-c", "one")
    checkout.commit({"a.py": "1"})
    checkout.truegreen("run")
    checkout.git("switch", "-c", "two", "main")
    checkout.commit({"b.py": "2"})
    said = checkout.truegreen("plan").stdout
    assert ("`b.py`" in said, "`a.py`" in said) == (True, False)


def test_a_sparse_checkout_without_the_policy_still_has_its_checks(tmp_path):
    policy = "checks: {a: {run: 'true', kind: build, inputs: ['src/**']}}"
    checkout = Checkout.create(tmp_path, {POLICY: policy, "src/a": ""})
    checkout.git("switch", "-c", "topic")
    checkout.commit({"src/a": "1"})
    checkout.git("sparse-checkout", "set", "src")
    assert checkout.truegreen("run", "--json").receipt["outcome"] == "pass"
    assert checkout.truegreen("status").code == 0
