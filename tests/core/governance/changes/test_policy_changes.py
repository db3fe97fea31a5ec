"""Which edits of the policy need approval, and what holds before and after it."""

import pytest

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.governance.changes.policy import (
    apply_changes,
    policy_weakenings,
    with_additions,
)
from truegreen_core.policy.load import load_policy
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.stages import Stage

TEXT = """\
workflows: {ignore: [a.yml], must-run: [ci.yml:test]}
external: [{name: scan, app: 1}]
no-impact: [docs/**, README.md]
checks:
  unit: {run: pytest, inputs: [src/**], variants: [linux]}
  lint: {run: ruff, kind: lint}
gates: {merge: [unit]}
"""
BEFORE = load_policy("p.yml", TEXT)
LINT = "  lint: {run: ruff, kind: lint}\n"
ADDITIONS = [
    ("[docs/**, README.md]", "[README.md, docs/**]\nmode: enforce # as before"),
    ("ci.yml:test", "ci.yml:test, a.yml"),
    ("app: 1}", "app: 1}, {name: cover, app: 2}"),
    ("[linux]", "[linux, mac]"),
    ("merge: [unit]", "merge: [unit, lint]"),
    ("gates: {merge: [", "  new: {run: x}\ngates: {merge: [new, "),
    (LINT, LINT + "  new: {run: x, inputs: [src/api/**, docs/**]}\n"),
    (LINT, LINT + "  new: {run: x, kind: lint, inputs: ['**']}\n"),
]
WEAKENINGS = [
    ("gates:", "mode: report\ngates:", "changes mode from enforce to report"),
    ("gates:", "override: none\ngates:", "changes override from admin to none"),
    ("gates:", "admission: advisory\ngates:", "changes admission.mode from enforce to advisory"),
    ("[a.yml]", "[a.yml, b.yml]", "adds b.yml to workflows.ignore"),
    ("[ci.yml:test]", "[]", "removes ci.yml:test from workflows.must-run"),
    ("app: 1", "app: 2", "removes scan from external"),
    ("README.md", "README.md, src", "adds src to no-impact"),
    ("checks:", "claimed: lib/**\nchecks:", "adds lib/** to claimed"),
    ("pytest", "'true'", "changes the command of check unit"),
    ("pytest", "pytest, accept: [ci, local]", "adds local to accept of check unit"),
    ("pytest", "pytest, timeout: 1h", "changes timeout of check unit from 600s to 3600s"),
    ("pytest", "pytest, requires: {tools: cc}", "adds cc to requires.tools of check unit"),
    ("[linux]", "[]", "removes linux from variants of check unit"),
    (LINT, "", "removes check lint"),
    ("merge: [unit]", "merge: []", "removes unit from the merge gate"),
    ("merge: [unit]", "merge: [unit], task: lint", "removes unit from the task gate"),
    ("merge: [unit]", "merge: [unit], release: lint", "removes unit from the release gate"),
    (
        LINT,
        LINT + "  new: {run: x, inputs: [lib/**]}\n",
        "adds check new, whose inputs claim lib/**:"
        " a change there would no longer rerun the other test checks",
    ),
]


def edited(old, new):
    assert TEXT.count(old) == 1
    return load_policy("p.yml", TEXT.replace(old, new))


def meaning(policy):
    gates = {stage: policy.gate(stage) for stage in Stage}
    return policy.model_dump(exclude={"gates", "added_checks", "no_impact"}), gates


@pytest.mark.parametrize(("old", "new"), ADDITIONS)
def test_an_addition_needs_no_approval_and_holds_at_once(old, new):
    after = edited(old, new)
    assert policy_weakenings("p.yml", BEFORE, after) == ()
    assert meaning(with_additions(BEFORE, BEFORE, after)) == meaning(after)


@pytest.mark.parametrize(("old", "new", "description"), WEAKENINGS)
def test_a_weakening_holds_only_once_approved(old, new, description):
    after = edited(old, new)
    assert [each.description for each in policy_weakenings("p.yml", BEFORE, after)] == [description]
    pending = with_additions(BEFORE, BEFORE, after)
    assert all(set(BEFORE.gate(stage)) <= set(pending.gate(stage)) for stage in Stage)
    assert set(BEFORE.external) <= set(pending.external)
    assert {name: pending.checks[name] for name in BEFORE.checks} == BEFORE.checks
    grown = {"checks", "added_checks", "gates", "external"}
    assert pending.model_dump(exclude=grown) == BEFORE.model_dump(exclude=grown)
    approved = apply_changes(BEFORE, BEFORE, after)
    assert (meaning(approved), approved.no_impact) == (meaning(after), after.no_impact)


@pytest.mark.parametrize("combine", [with_additions, apply_changes])
@pytest.mark.parametrize("change", ADDITIONS + WEAKENINGS)
def test_an_untouched_policy_leaves_the_base_as_it_is(combine, change):
    base = edited(*change[:2])
    assert combine(base, BEFORE, BEFORE) == base


def test_a_weakening_has_the_line_of_its_key():
    text = TEXT.replace("ruff", "x")
    (change,) = policy_weakenings("p", BEFORE, load_policy("p", text), load_yaml("p", text))
    assert (change.where, change.line) == ("checks.lint.run", 6)


@pytest.mark.parametrize("combine", [with_additions, apply_changes])
def test_the_first_test_check_ends_tests_none_and_is_marked_as_added(combine):
    before, after = Policy(tests="none"), load_policy("p.yml", "checks: {unit: {run: x}}")
    assert policy_weakenings("p.yml", before, after) == ()
    combined = combine(before, before, after)
    assert (combined.tests, combined.added_checks) == (None, ("unit",))


def test_declaring_no_tests_needs_approval():
    assert policy_weakenings("p.yml", Policy(), Policy(tests="none"))[0].where == "tests"


def test_approved_changes_combine_with_the_bases():
    base = edited("[linux]", "[linux, mac], timeout: 1m")
    unit = apply_changes(base, BEFORE, edited("[linux]", "[bsd], cost: broad")).checks["unit"]
    assert (unit.variants, unit.timeout, unit.cost) == (("mac", "bsd"), 60, "broad")


@pytest.mark.parametrize("combine", [with_additions, apply_changes])
def test_nothing_refers_to_a_check_that_the_base_removed(combine):
    after = edited("gates: {merge: [", "  new: {run: x, depends-on: lint}\ngates: {merge: [lint, ")
    combined = combine(edited(LINT, ""), BEFORE, after)
    assert (combined.checks["new"].depends_on, combined.gate("merge")) == ((), ("unit",))


def test_a_dependency_on_an_existing_check_needs_no_approval_and_holds_at_once():
    after = edited("pytest", "pytest, depends-on: lint")
    assert policy_weakenings("p.yml", BEFORE, after) == ()
    assert with_additions(BEFORE, BEFORE, after).checks["unit"].depends_on == ("lint",)
    assert len(policy_weakenings("p.yml", after, BEFORE)) == 1
    base = edited("ruff", "ruff, depends-on: unit")
    assert with_additions(base, BEFORE, after).checks["unit"].depends_on == ()


def test_a_dependency_on_a_new_build_needs_approval():
    after = edited("[linux]}", "[linux], depends-on: new}\n  new: {run: x, kind: build}")
    (change,) = policy_weakenings("p.yml", BEFORE, after)
    assert change.description == "adds new to depends-on of check unit"
    assert with_additions(BEFORE, BEFORE, after).checks["unit"].depends_on == ()


def test_two_sides_cannot_combine_into_a_cycle():
    base = edited("pytest", "pytest, depends-on: lint")
    checks = apply_changes(base, BEFORE, edited("ruff", "ruff, depends-on: unit")).checks
    assert (checks["unit"].depends_on, checks["lint"].depends_on) == ((), ("unit",))
