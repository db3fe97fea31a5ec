"""The policy on a developer's machine while the branch's differs from the trunk's.

The checks are the working tree's, so that an edited command can be tried. What decides whether a
check may be left out is never looser than the trunk's policy, nor than the edited one.
"""

from truegreen_core.governance.changes.policy import with_additions
from truegreen_core.policy.policy import Check, Policy
from truegreen_core.policy.stages import Stage


def local_policy(tip: Policy, merge_base: Policy, edited: Policy) -> Policy:
    governing = with_additions(tip, merge_base, edited)
    checks = {
        name: _covering_both(check, governing.checks.get(name, check))
        for name, check in edited.checks.items()
    }
    claiming = {
        name
        for name, check in checks.items()
        if name in tip.checks and _claims_no_more(check, tip.checks[name])
    }
    gates = {
        stage: tuple(name for name in checks if name in required)
        for stage in Stage
        for required in [{*governing.gate(stage), *edited.gate(stage)}]
    }
    update = {
        "checks": checks,
        "gates": gates,
        "lost_tests": governing.lost_tests if edited.lost_tests == "report" else "approve",
        "changed_tests": "approve"
        if edited.changed_tests == "approve"
        else governing.changed_tests,
        "no_impact": tuple(each for each in governing.no_impact if each in edited.no_impact),
        "claimed": tuple(each for each in governing.claimed if each in edited.claimed),
        "added_checks": tuple(name for name in checks if name not in claiming),
    }
    return edited.model_copy(update=update).model_copy(
        update={"checks": {name: _among(check, checks) for name, check in checks.items()}}
    )


def _covering_both(edited: Check, governing: Check) -> Check:
    is_scoped = edited.inputs and governing.inputs  # without `inputs`, it covers the whole tree
    inputs = (*governing.inputs, *edited.inputs) if is_scoped else ()
    update = {
        "inputs": tuple(dict.fromkeys(inputs)),
        "test_files": governing.test_files,
        "depends_on": tuple(dict.fromkeys((*governing.depends_on, *edited.depends_on))),
    }
    return edited.model_copy(update=update)


def _claims_no_more(check: Check, on_trunk: Check) -> bool:
    return check.kind is on_trunk.kind and set(check.inputs) <= set(on_trunk.inputs)


def _among(check: Check, checks: dict[str, Check]) -> Check:
    return check.model_copy(update={"depends_on": tuple(filter(checks.get, check.depends_on))})
