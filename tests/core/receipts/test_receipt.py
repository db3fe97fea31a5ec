"""Receipts from untrusted senders, their words, and their comparison with the base."""

import json

import pytest

from tests.support.receipts import receipt
from truegreen_core.receipts import describe
from truegreen_core.receipts.baseline import compare_with_base
from truegreen_core.receipts.bounds import MAX_RECEIPT_BYTES, FileList, fit_name
from truegreen_core.receipts.consistency import InvalidReceiptError, contradictions, read_receipt
from truegreen_core.receipts.outcome import Cause, Outcome
from truegreen_core.receipts.receipt import Environment
from truegreen_core.receipts.test_set import TestSet

ONE_FILE = FileList.of(["a.go"])
UNBOUND = dict.fromkeys(["commit", "tree_before", "tree_after", "inputs_digest"])


def sent(**changes):
    return json.dumps({**receipt().model_dump(mode="json"), **changes}).encode()


def refusal(content):
    with pytest.raises(InvalidReceiptError) as refused:
        read_receipt(content)
    return refused.value.code


def test_a_receipt_survives_being_sent():
    assert read_receipt(sent()) == receipt()


@pytest.mark.parametrize(
    "changes",
    [
        {"command": "x" * 16_001},
        {"output_tail": "x" * 8_001},
        {"reason": "a\0b"},
        {"variant": "\ud800"},
        {"commit": "HEAD"},
        {"duration_ms": -1},
        {"duration_ms": 2**53},
        {"returncode": False},
        {"started_at": "2026-01-01T00:00:00"},
        {"dirty": {"paths": ["a"], "count": 0}},
        {"changed": {"paths": ["a"] * 101, "count": 101}},
        {"environment": {"toolchain": {str(n): "" for n in range(101)}}},
        {"trust": "ci"},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_field_out_of_bounds_is_refused(changes):
    assert refusal(sent(**changes)) == "receipt-unreadable"


def test_each_other_refusal_has_its_code():
    assert refusal(b"[" * 10_000) == "receipt-unreadable"
    assert refusal(b" " * (MAX_RECEIPT_BYTES + 1)) == "receipt-too-large"
    assert refusal(sent(version=2, new_field=1)) == "receipt-version-unknown"
    assert refusal(sent(returncode=1)) == "receipt-inconsistent"


@pytest.mark.parametrize(
    "changes",
    [
        {"returncode": 1},
        {"returncode": None},
        {"cause": "timeout"},
        {"tests": None},
        {"tests": TestSet(skipped=3)},
        {"tests": TestSet(passed=1, failed=1)},
        {"tests": TestSet(passed=1, failing=("a",))},
        {"min_tests": 3},
        {"tree_after": "b" * 40},
        {"tree_after": None},
        {"tree_before": None, "tree_after": None},
        {"commit": None},
        {"inputs_digest": None},
        {"definition": None},
        {"dirty": ONE_FILE},
        {"changed": ONE_FILE},
        {"outcome": "pass_dirty"},
        {"outcome": "no_tests"},
        {"kind": "format", "findings": ONE_FILE},
        {"kind": "lint", "returncode": 1, "inherited": ONE_FILE},
    ],
    ids=str,
)
def test_a_claim_that_its_own_fields_deny_is_found(changes):
    assert contradictions(receipt(**changes))


@pytest.mark.parametrize(
    "changes",
    [
        UNBOUND,
        {"outcome": "pass_dirty", "dirty": ONE_FILE},
        {"outcome": "pass_dirty", "commit": None},
        {"kind": "format", "tests": None, "returncode": 1, "inherited": ONE_FILE},
        {"outcome": "fail", "returncode": 0},
    ],
)
def test_an_honest_receipt_is_consistent(changes):
    assert contradictions(receipt(**changes)) == []


def test_long_names_stay_distinct():
    assert fit_name("x" * 400 + "a") != fit_name("x" * 400 + "b")


def test_set_reference_and_confinement_in_words():
    shown = receipt(
        tests=TestSet(passed=2, skipped=1, filter="-k `login`"),
        base="b" * 40,
        confinement="nsjail",
        environment=Environment(platform="linux-x86_64", toolchain={"go version": "go1.26"}),
    )
    assert describe.describe_set(shown) == "2 passed, 1 skipped, filtered by `-k 'login'`"
    assert describe.describe_reference(shown) == (
        "commit cccccccccccc, tree aaaaaaaaaaaa, base bbbbbbbbbbbb"
    )
    assert describe.describe_confinement(shown) == (
        "in the sandbox `nsjail`, `linux-x86_64`, `go1.26`"
    )
    assert describe.describe_reference(receipt(**UNBOUND)) == "unbound: there was no checkout"


@pytest.mark.parametrize("outcome", Outcome)
@pytest.mark.parametrize("cause", [None, *Cause])
def test_whatever_is_not_green_says_what_to_do(outcome, cause):
    shown = receipt(outcome=outcome, cause=cause)
    assert describe.describe_outcome(shown)
    assert bool(describe.remedy(shown)) == (outcome != "pass" or cause is not None)


def failing(*names, unnamed=0, tail="", returncode=1):
    tests = TestSet(failed=len(names) + unnamed, failing=names) if names else None
    return receipt(outcome="fail", returncode=returncode, tests=tests, output_tail=tail)


@pytest.mark.parametrize(
    ("here", "on_base", "label"),
    [
        (failing("a"), receipt(), "new"),
        (failing("a"), receipt(outcome="no_test_files"), "new"),
        (failing("a"), failing("a", "b"), "pre_existing"),
        (failing("a", "b"), failing("a"), "new"),
        (failing("a"), failing("b", unnamed=60), "unverified_as_pre_existing"),
        (failing("a", unnamed=60), failing("a", unnamed=60), "unverified_as_pre_existing"),
        (failing("a"), receipt(outcome="error"), "unverified_as_pre_existing"),
        (failing("a"), failing(), "unverified_as_pre_existing"),
        (failing(tail="/a/x.c:3: bad"), failing(tail="/tmp/b/x.c:9: bad"), "pre_existing"),
        (failing(tail="x: bad\ny: bad"), failing(tail="x: bad"), "unverified_as_pre_existing"),
        (failing(), failing(returncode=2), "unverified_as_pre_existing"),
    ],
)
def test_a_failure_is_pre_existing_only_if_the_base_shows_all_of_it(here, on_base, label):
    assert compare_with_base(here, on_base).label == label
