"""A build under `depends-on` runs before its dependant, unless this checkout has it already."""

import os

import pytest

from tests.support.repository import POLICY, Checkout

FILES = {
    POLICY: """\
no-impact: app/**
checks:
  app: {run: grep good built, kind: lint, inputs: app/**, depends-on: core-build}
  core-build: {run: cp core/code built && ! grep bad built, kind: build, inputs: core/**}
""",
    ".gitignore": "built\n",
    "core/code": "good",
    "app/code": "",
}


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout.create(tmp_path / "one", FILES)
    assert ran(checkout) == [("core-build", "pass"), ("app", "pass")]
    return checkout


def ran(checkout, *checks):
    receipts = checkout.truegreen("run", "--json", *checks).json["receipts"]
    return [(each["check"], each["cause"] or each["outcome"]) for each in receipts]


def test_an_edited_core_is_built_before_the_app_runs(checkout):
    checkout.commit({"core/code": "broken"})
    assert ran(checkout, "app") == [("core-build", "pass"), ("app", "fail")]


def test_an_unchanged_core_is_not_built_again(checkout):
    checkout.commit({"app/code": "edited"})
    assert ran(checkout) == [("app", "pass")]


def test_a_proven_build_runs_again_after_a_branch_built_another(checkout):
    checkout.git("switch", "--create", "other")
    checkout.commit({"core/code": "broken"})
    ran(checkout, "core-build")
    checkout.git("switch", "main")
    assert ran(checkout, "app") == [("core-build", "pass"), ("app", "pass")]


@pytest.mark.parametrize("by_hand", ["good, from another branch", None])
def test_an_output_that_was_replaced_or_cleaned_is_built_again(checkout, by_hand):
    checkout.write({"built": by_hand})
    assert ran(checkout, "app") == [("core-build", "pass"), ("app", "pass")]


@pytest.mark.parametrize(
    ("change", "builds"),
    [(bytes, []), (bytes.swapcase, [("core-build", "pass")])],
    ids=["the same bytes", "others of the same size"],
)
def test_an_output_that_was_written_again_is_judged_by_its_bytes(checkout, change, builds):
    output = checkout.root / "built"
    output.write_bytes(change(output.read_bytes()))
    os.utime(output, (1, 1))
    assert ran(checkout, "app") == [*builds, ("app", "pass")]


def test_an_output_is_built_again_when_its_record_is_damaged(checkout, tmp_path):
    (record,) = (tmp_path / "one/.git/truegreen-builds").glob("*.outputs")
    record.write_text("{")
    assert ran(checkout, "app") == [("core-build", "pass"), ("app", "pass")]


def test_a_program_in_cargos_folder_is_an_output(checkout):
    policy = FILES[POLICY].replace(" built", " target/built")
    checkout.commit({POLICY: policy, ".gitignore": "built\ntarget/\n"})
    checkout.write({"target/CACHEDIR.TAG": ""})
    ran(checkout, "core-build")
    checkout.write({"target/built": None})
    assert ran(checkout, "app") == [("core-build", "pass"), ("app", "pass")]


def test_a_build_runs_again_after_one_that_overwrites_its_output(checkout):
    policy = FILES[POLICY].replace("grep good", "grep signed").replace("core-build}", "sign}")
    sign = "  sign: {run: echo signed >>built, kind: build, depends-on: core-build}\n"
    checkout.commit({POLICY: policy + sign})
    everything = [("core-build", "pass"), ("sign", "pass"), ("app", "pass")]
    assert ran(checkout, "app") == everything
    assert ran(checkout, "app") == everything


def test_another_ignored_file_is_no_output(checkout):
    checkout.commit({".gitignore": "built\nnotes/\n"})
    checkout.write({"notes/today": "one"})
    ran(checkout, "core-build")
    checkout.write({"notes/today": "one more"})
    assert ran(checkout, "app") == [("app", "pass")]


def test_another_worktree_builds_for_itself(checkout, tmp_path):
    checkout.git("worktree", "add", tmp_path / "two")
    assert ran(Checkout(tmp_path / "two"), "app") == [("core-build", "pass"), ("app", "pass")]


def test_the_app_does_not_run_on_what_a_failed_build_left(checkout):
    checkout.commit({"core/code": "good bad"})
    assert ran(checkout, "app") == [("core-build", "fail"), ("app", "not_built")]
