"""Which differences between two runs' tests are shown, and which need a person."""

import os
from datetime import UTC, datetime

import pytest

from tests.support.receipts import listed, receipt
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.governance.lost_tests.compare import BaseRun, Comparer
from truegreen_core.governance.lost_tests.pairing import by_family
from truegreen_core.governance.lost_tests.words import lost_test_findings
from truegreen_core.policy.policy import Check, Policy

CART, TAX = "tests/test_cart.py", "tests/test_tax.py"


def named(number, stem="test_"):
    return [f"p{stem}{n}" for n in range(number)]


def run(files, by="test", **changes):
    ran = receipt(id=os.urandom(16).hex(), tests=listed(files, by), **changes)
    return Evidence(receipt=ran, trust=Trust.CI, received_at=datetime.now(UTC))


def legs(runs):
    (found,) = by_family(runs if isinstance(runs, list) else [runs]).values()
    return found


def told(head, *bases, earlier=(), changed=(CART,), policy=None):
    policy = policy or Policy()
    comparer = Comparer(
        policy, ChangedFiles(paths=changed), lambda each: each.receipt.tests.names.unpacked()
    )
    runs = [BaseRun("b" * 40, legs(each)) for each in bases]
    words = {"how_to_approve": "Ask.", "how_to_get_a_base": "Merge one."}
    compared = comparer.compare(legs(head), runs, earlier)
    return lost_test_findings(compared, policy, approved_by=None, **words)


def lost(*runs, **options):
    return [(e.headline, e.blocks) for e in told(*runs, **options) if e.code == "tests-lost"]


@pytest.mark.parametrize(
    ("before", "after", "is_held"),
    [(20, 6, True), (20, 17, False), (200, 196, False), (200, 195, True)],
)
def test_a_fall_is_shown_and_held_past_both_allowances(before, after, is_held):
    assert lost(run({CART: named(after)}), run({CART: named(before)})) == [
        (f"`{CART}`: {before - after} tests no longer run", is_held)
    ]


@pytest.mark.parametrize(
    "head",
    [
        {CART: named(12)},
        {TAX: named(10)},
        {CART: named(10, "test_renamed_")},
        {CART: [*named(10), "stest_planned"]},
    ],
)
def test_adding_moving_and_renaming_lose_nothing(head):
    assert [each.code for each in told(run(head), run({CART: named(10)}))] == ["tests-compared"]


def test_new_tests_elsewhere_do_not_hide_a_fall_from_the_reader():
    head = run({CART: named(1), TAX: named(9, "test_tax_")})
    assert lost(head, run({CART: named(10)})) == [(f"`{CART}`: 9 tests no longer run", False)]


@pytest.mark.parametrize("by", ["test", "file", "count"])
def test_one_new_skip_is_held_only_with_an_edit_of_a_test_file(by):
    head, base = run({CART: ["pa", "sb"]}, by), run({CART: ["pa", "pb"]}, by)
    assert lost(head, base) == [("1 test is now skipped or left out", True)]
    assert [blocks for _, blocks in lost(head, base, changed=("cart.py",))] == [False]


def test_a_skip_is_not_hidden_by_a_move_or_by_a_new_test():
    head = run({CART: ["pa", "pnew"], TAX: ["sb"]})
    assert lost(head, run({CART: ["pa", "pb"]})) == [("1 test is now skipped or left out", True)]


def test_a_check_names_its_own_test_files():
    policy = Policy(checks={"unit": Check(run="pytest", test_files=("checks/**",))})
    head, base = run({CART: ["pa", "sb"]}), run({CART: ["pa", "pb"]})
    assert lost(head, base, changed=("checks/a.py",), policy=policy)[0][1]
    assert not lost(head, base, policy=policy)[0][1]


def test_a_test_that_leaves_an_unchanged_file_was_left_out_but_a_case_of_one_was_not():
    base, changed = run({CART: ["pa[1]", "pa[2]", "pb"]}), ("conftest.py",)
    assert lost(run({CART: ["pa[1]", "pa[2]"]}), base, changed=changed)[0][1]
    assert not lost(run({CART: ["pa[1]", "pb"]}), base, changed=changed)[0][1]


@pytest.mark.parametrize("by", ["test", "file", "count"])
def test_a_test_that_failed_must_still_run_even_with_no_base(by):
    failed = run({CART: ["pa", "fb"]}, by)
    assert lost(run({CART: ["pa"]}, by), earlier=[failed]) == [
        ("1 test failed and no longer runs", True)
    ]
    assert lost(run({CART: ["pa", "pb"]}, by), earlier=[failed]) == []


@pytest.mark.parametrize(
    ("head", "between", "is_lost"),
    [
        ({CART: ["pa", "pother"]}, None, True),
        ({CART: ["pa"]}, {CART: ["pa"]}, True),
        ({CART: ["pa"], TAX: ["pb[1]"]}, None, False),
        ({CART: ["pa", "pb[2]"]}, None, False),
        ({CART: ["pa", "prenamed"]}, {CART: ["pa", "pb[1]"]}, False),
    ],
)
def test_what_becomes_of_a_test_that_failed(head, between, is_lost):
    earlier = [*([run(between)] if between else []), run({CART: ["pa", "fb[1]"]})]
    assert bool(lost(run(head), earlier=earlier)) is is_lost


def test_a_file_that_did_not_load_must_load_again():
    failed = run({CART: ["f"]})
    assert lost(run({TAX: ["pa"]}), earlier=[failed])[0][1]
    assert lost(run({CART: ["pb"], TAX: ["pa"]}), earlier=[failed]) == []


@pytest.mark.parametrize(("by", "variant"), [("test", "part"), ("count", "shard")])
def test_shards_are_compared_together(by, variant):
    def shards(*parts):
        return [run({CART: each}, by, variant=f"{variant} {n}") for n, each in enumerate(parts)]

    tests = named(20)
    base = shards(tests[:10], tests[10:])
    assert lost(shards(tests[:2], tests[2:]), base) == []
    assert lost(shards(tests[:2], tests[10:]), base)[0][1]
    assert lost(shards(tests[:10]), base) == []


def test_a_leg_is_compared_with_its_own_variant_or_the_one_that_it_replaces():
    full, half = {CART: named(20)}, {CART: named(12)}
    base = [run(full, variant="linux 3.9"), run(half, variant="windows")]
    assert lost([run(full, variant="linux 3.9"), run(half, variant="windows")], base) == []
    assert lost([run(half, variant="linux 3.13"), run(half, variant="windows")], base)[0][1]
    assert lost([*base, run({CART: named(1)}, variant="mac")], base) == []


def test_a_selective_run_is_not_compared_unless_the_change_made_it_so():
    few = run({CART: named(1)}, command="jest --onlyChanged")
    (finding,) = told(few, run({CART: named(20)}, command="jest --onlyChanged"))
    assert finding.headline == "The tests of `unit` were not compared with the base's"
    assert lost(few, run({CART: named(20)}, command="jest"))[0][1]


def test_a_receipt_without_names_never_reads_as_compared_by_name():
    (finding,) = told(run({CART: named(5)}), run({CART: named(5)}, "count"))
    assert (finding.code, finding.headline[-13:]) == ("tests-not-compared", "only by count")


def test_what_a_change_that_merged_alongside_removed_is_not_this_ones_loss():
    assert lost(run({CART: named(5)}), run({CART: named(20)}), run({CART: named(5)})) == []


def test_report_shows_the_loss_and_a_name_stays_text():
    base = run({"`a` @all": named(9, "`x`"), CART: ["pa"]})
    finding, _ = told(run({CART: ["pa"]}), base, policy=Policy(lost_tests="report"))
    assert (finding.headline, finding.blocks) == ("`'a' @all`: 9 tests no longer run", False)


def test_a_test_that_was_inherited_from_an_edited_file_was_not_left_out():
    base = run({CART: ["pTestCart::test_a", "pb"], TAX: ["pTestTax::test_a", "pc"]})
    head = run({CART: ["pb"], TAX: ["pc"]})
    assert not lost(head, base, changed=(CART,))[0][1]
    assert lost(head, base, changed=("conftest.py",))[0][1]


def test_a_change_that_hides_the_names_may_lose_no_test():
    base = run({CART: named(20)})
    assert lost(run({CART: named(19)}, "count"), base) == [("1 test no longer runs", True)]
    assert lost(run({CART: named(20)}, "count"), base) == []


@pytest.mark.parametrize("by", ["file", "count"])
def test_without_names_a_new_test_does_not_hide_a_skip(by):
    base = run({CART: ["pa", "pb", "sc"]}, by)
    assert lost(run({CART: ["pa", "sb", "sc", "pnew"]}, by), base) == [
        ("1 test is now skipped or left out", True)
    ]
    assert lost(run({TAX: ["pa", "pb", "sc", "pnew"]}, by), base) == []


@pytest.mark.parametrize(
    ("changed", "is_held"),
    [((CART, "cart.py"), True), ((CART, "README.md"), False), (("cart.py",), False)],
)
def test_one_test_taken_out_is_held_beside_an_edit_of_code(changed, is_held):
    policy = Policy(checks={"unit": Check(run="pytest")}, no_impact=("*.md",))
    base, options = run({CART: named(200)}), {"changed": changed, "policy": policy}
    assert [blocks for _, blocks in lost(run({CART: named(199)}), base, **options)] == [is_held]
    assert lost(run({CART: named(200, "test_renamed_")}), base, **options) == []
