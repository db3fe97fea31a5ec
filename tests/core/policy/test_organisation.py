"""An organisation's file: its defaults, its modes by name, its locks and its faults."""

import json
import random
import re
from pathlib import Path

import pytest

from tests.support.facts import CI, POLICY, Story, workflow
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.baseline import Baseline
from truegreen_core.policy.load import load_policy, load_with_origins
from truegreen_core.policy.organisation import load_organisation
from truegreen_core.verdict.verdict import State

SOURCE = "acme/.github:.github/truegreen-org.yml"
UNIT = "checks: {unit: {run: pytest, min-tests: 5}}, gates: {merge: [unit]}"


def baseline(text, name="acme/shop"):
    """As a client or a replay has it: after a trip through JSON."""
    made = load_organisation(SOURCE, text).baseline(name)
    return Baseline.model_validate_json(made.model_dump_json())


def effective(organisation, own):
    return load_policy(POLICY, own, None, baseline(organisation))


def story(organisation, base=None, head=None, tip=None, parent=None, jobs="test: {}"):
    def files(text):
        return {} if text is None else {POLICY: text}

    told = Story({CI: workflow(jobs), **files(base)}, head=files(head), tip=files(tip))
    shared = {
        "organisation": baseline(organisation),
        "remote": told.definitions("d", {"acme/parent": parent}).files,
    }
    sides = {name: side for name, side in told.change if name != "files"}
    update = {name: side.model_copy(update=shared) for name, side in sides.items()}
    told.change = told.pull["change"] = told.change.model_copy(update=update)
    return told


@pytest.mark.parametrize(
    ("name", "mode"),
    [("shop", "report"), ("Payments-API", "enforce"), ("payments-old", "report"), ("x", "enforce")],
)
def test_the_last_name_that_matches_gives_the_mode(name, mode):
    text = """
    defaults: {mode: report}
    repositories:
      - {match: x, mode: enforce}
      - {match: ["payments-*"], mode: enforce}
      - {match: [payments-old, x], mode: report}
      - {match: x, mode: enforce}
    """
    found = baseline(text, f"acme/{name}")
    assert found.policy.mode == mode
    assert "payments" not in found.model_dump_json()


def test_defaults_lie_below_the_parent_and_the_own_file_and_each_rule_names_its_file():
    loaded = load_with_origins(
        POLICY,
        "extends: acme/parent\nchecks: {unit: {timeout: 20m}}\nscratch: [own]",
        load_yaml("acme/parent", "override: none"),
        baseline(f"{{defaults: {{mode: report, override: write, {UNIT}}}, locked: [scratch]}}"),
    )
    policy = loaded.policy
    assert (policy.mode, policy.override, policy.scratch) == ("report", "none", ())
    assert (policy.checks["unit"].run, policy.checks["unit"].timeout) == ("pytest", 1200)
    assert {each.key: (each.files, each.is_locked) for each in loaded.origins} == {
        "mode": ((SOURCE,), False),
        "override": (("acme/parent",), False),
        "checks.unit": ((SOURCE, POLICY), False),
        "gates.merge": ((SOURCE,), False),
        "scratch": ((SOURCE,), True),
    }


@pytest.mark.parametrize(
    ("defaults", "lock", "looser"),
    [
        ("", "mode", "mode: report"),
        ("", "mode", "tests: none"),
        ("", "mode", "override: write"),
        ("", "admission", "admission: advisory"),
        ("", "definition-changes", "definition-changes: losses"),
        ("workflows: {ignore: [a.yml]}", "workflows.ignore", "workflows: {ignore: ['*']}"),
        ("approvers: [ann]", "approvers", "approvers: [bob]"),
        (UNIT, "gates.merge", "checks: {unit: {run: 'true'}}"),
        (UNIT, "gates.merge", "no-impact: ['**']"),
        (UNIT, "gates.merge", "claimed: ['**']"),
        (UNIT, "gates.merge", "rewritten: ['tests/**']"),
        (UNIT, "checks", "checks: {unit: {accept: [ci, local], min-tests: 1}}"),
        (UNIT, "checks.unit.run", "checks: {unit: {run: 'true'}}"),
    ],
)
def test_a_locked_key_keeps_the_organisations_value(defaults, lock, looser):
    unlocked = f"defaults: {{{defaults}}}\n"
    assert effective(f"{unlocked}locked: [{lock}]", looser) == effective(unlocked, "")
    assert effective(unlocked, looser) != effective(unlocked, "")


def test_a_locked_gate_holds_at_the_release_that_follows_it():
    organisation = f"defaults: {{{UNIT}}}\nlocked: [gates]"
    assert effective(organisation, "gates: {release: []}").gate("release") == ("unit",)


def test_a_locked_key_can_be_tightened():
    policy = effective(
        f"defaults: {{mode: report, approvers: [ann, bob], {UNIT}}}\n"
        "locked: [mode, approvers, checks]",
        "{mode: enforce, override: none, approvers: [ann], checks: {unit: {min-tests: 9}}}",
    )
    assert (policy.mode, policy.override, policy.approvers) == ("enforce", "none", ("ann",))
    assert policy.checks["unit"].min_tests == 9


LOOSENINGS = {
    "mode": ["report", "enforce", "misspelt"],
    "tests": ["none"],
    "override": ["write", "admin"],
    "definition-changes": ["report", "losses"],
    "workflows": [{"ignore": ["*"]}, {"ignore": ["ci.yml"]}, {"ignore": ["ci.yml:test"]}],
    "no-impact": [["**"]],
    "gates": [{"merge": []}],
}


def failed_run_under(organisation, seed, passed=()):
    dice = random.Random(seed)

    def policy(**more):
        keys = LOOSENINGS | more
        return json.dumps({k: dice.choice(v) for k, v in keys.items() if dice.random() < 0.4})

    own = [policy(extends=["acme/parent"]) if dice.random() < 0.7 else None for _ in range(3)]
    results = {"test": "failure"} | dict.fromkeys(passed, "success")
    jobs = "\n".join(f"{name}: {{}}" for name in results)
    told = story(organisation, *own, parent=policy(), jobs=jobs).run(results)
    if dice.random() < 0.7:
        told.approve("admin", "admin")
    if dice.random() < 0.5:
        told.override("write")
    return told.verdict().state


def test_under_a_locked_mode_no_policy_of_its_own_turns_a_failed_run_neutral():
    locked = "repositories: [{match: shop, mode: enforce}]\ndefaults: {mode: report}\nlocked: mode"
    assert {failed_run_under(locked, seed) for seed in range(200)} == {State.BLOCKED}
    without_the_lock = {failed_run_under("defaults: {mode: enforce}", seed) for seed in range(60)}
    assert without_the_lock >= {State.REPORTED, State.UNGATED, State.OVERRIDDEN}


def test_beside_a_job_that_passed_only_an_unlocked_ignore_lets_a_failed_one_through():
    def states(organisation):
        return {failed_run_under(organisation, seed, ["lint"]) for seed in range(60)}

    assert states("locked: [mode]") == {State.BLOCKED, State.PROVEN}
    manual = (Path(__file__).parents[3] / "docs/policy.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```yaml\n([^`]*^locked:[^`]*)```", manual, re.MULTILINE)
    assert states(example.replace("payments-*", "shop")) == {State.BLOCKED}


def test_a_loosening_needs_approval_although_a_lock_overrules_it_today():
    told = story("locked: [mode]", head="mode: report").run({"test": "success"})
    assert told.verdict().state is State.BLOCKED
    assert {"definition-weakened", "policy-locked"} <= told.verdict().codes
    told.approve("admin", "admin")
    assert told.verdict().state is State.PROVEN


@pytest.mark.parametrize(("lock", "is_offered"), [("mode", True), ("workflows", False)])
def test_the_check_does_not_offer_an_ignore_that_a_lock_would_overrule(lock, is_offered):
    told = story(f"locked: [{lock}]", jobs="test: {}\npreview: {}")
    verdict = told.run({"test": "success", "preview": "failure"}).verdict()
    (failed,) = (each for each in verdict.findings if each.blocks)
    assert ("ignore" in failed.model_dump_json()) is is_offered


def test_the_check_says_where_the_rules_come_from_and_what_a_lock_overrules():
    organisation = "defaults: {mode: enforce}\nlocked: [mode]"
    verdict = story(organisation, "{mode: report, scratch: x}").run({"test": "success"}).verdict()
    said = {finding.code: finding for finding in verdict.findings}
    assert verdict.state is State.PROVEN
    assert said["policy-inherited"].found == (
        f"`{SOURCE}` sets `mode`. `{POLICY}` sets `scratch`. Locked: `mode`."
    )
    assert said["policy-locked"].headline == "This repository cannot loosen `mode`"


def test_a_broken_policy_blocks_although_the_organisation_only_reports():
    told = story("defaults: {mode: report}", "mode: enforce\nchekcs: {}").run({"test": "failure"})
    assert told.verdict().state is State.BLOCKED


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "version: 1\nmode: report",
            "2: Unknown key `mode` in the policy. Move it under `defaults`.",
        ),
        ("locked:\n - mode\n - workflow.ignore", "3: `workflow.ignore` is no key of a policy"),
        ("locked: [checks.unit]", "1: `checks.unit` is no key of a policy, nor a check under"),
        ("defaults:\n  extends: a/b", "2: An organisation's defaults cannot extend a policy."),
        ("defaults:\n  checks:\n    unit: {kind: lint}", "3: The check `unit` has no command."),
        ("defaults:\n  gates:\n    merge: [unit]", "3: `gates.merge` lists `unit`, which is not"),
        ("repositories:\n - {match: acme/shop, mode: report}", "2: Expected a repository's name"),
        ("repositories:\n - {match: shop}", "2: `mode` is missing in `repositories`."),
        ("[]", "1: Expected a mapping"),
    ],
)
def test_a_fault_has_its_line_and_its_cause(text, said):
    with pytest.raises(InvalidFileError) as refused:
        load_organisation("org.yml", text)
    assert str(refused.value).startswith(f"org.yml:{said}")
