"""What a loaded policy answers."""

import hashlib

import pytest

from truegreen_core.policy.load import load_policy
from truegreen_core.policy.policy import Check

CHECKS = """
checks:
  unit: {run: a}
  all: {run: b, cost: broad}
  smoke: {run: c, post-deploy: true}
"""


def gates(text):
    policy = load_policy("p.yml", CHECKS + text)
    stages = ("task", "review", "completion", "merge", "release", "deployment")
    return [" ".join(policy.gate(stage)) for stage in stages]


def test_default_gates():
    assert gates("") == ["unit", "unit", "unit all", "", "", ""]


def test_review_includes_task_and_later_gates_follow_merge():
    text = "gates: {review: all, merge: [all, unit], deployment: smoke, completion: []}"
    assert gates(text) == ["unit", "unit all", "", "unit all", "unit all", "smoke"]


@pytest.mark.parametrize(
    ("ignore", "must_run", "keys", "ignored", "required"),
    [
        ("ci.yml", "x.yml", (), True, False),
        ("ci.yml", "x.yml", ("test",), True, False),
        ("*.yml", "x.yml", (), True, False),
        (".github/workflows/ci.yml:t*", "x.yml", ("test",), True, False),
        ("ci.yml:*", "x.yml", (), True, False),
        ("ci.yml:test", "x.yml", (), False, False),
        ("ci.yml:test", "x.yml", ("test2",), False, False),
        ("ci.yml:c*", "x.yml", ("call", "inner"), True, False),
        ("ci.yml:call/inner", "x.yml", ("call",), False, False),
        ("ci.yml:inner", "x.yml", ("call", "inner"), False, False),
        ("ci.yml", "ci.yml:test", (), False, True),
        ("ci.yml", "ci.yml:test", ("test",), False, True),
        ("ci.yml", "ci.yml:test", ("lint",), True, False),
        ("ci.yml", "ci.yml:call", ("call", "inner"), False, True),
        ("ci.yml", "ci.yml:call/inner", ("call",), False, True),
        ("ci.yml", "ci.yml:call/inner", ("call", "other"), True, False),
        ("x.yml", "ci.yml:*/inner", ("lint",), False, False),
        ("x.yml", "ci.yml", ("lint",), False, True),
    ],
)
def test_ignore_and_must_run(ignore, must_run, keys, ignored, required):
    policy = load_policy("p.yml", f"workflows: {{ignore: '{ignore}', must-run: '{must_run}'}}")
    assert (policy.ignores("ci.yml", keys), policy.must_run("ci.yml", keys)) == (ignored, required)


def test_the_definition_is_a_stored_format():
    check = Check(run="make", kind="build", env=("TZ", "CC"), working_directory="é", min_tests=1)
    canonical = '{"env":["CC","TZ"],"kind":"build","run":"make","working-directory":"é"}'
    assert check.definition == hashlib.sha256(canonical.encode()).hexdigest()


DEFINING = {
    "count": "(?P<passed>1)",
    "run": "other",
    "kind": "lint",
    "report": ("r.xml",),
    "working_directory": "web",
    "env": ("TZ",),
    "toolchain": ("cc -v",),
    "min_tests": 2,
    "post_deploy": True,
}
NOT_DEFINING = {
    "test_files": ("checks/**",),
    "inputs": ("src",),
    "depends_on": ("a",),
    "proves": ("x",),
    "cost": "broad",
    "accept": ("local",),
    "variants": ("linux",),
    "timeout": 1,
    "requires": {"tools": ("cc",)},
    "confinement": ("container",),
    "max_age": 1,
    "workflow": "ci.yml",
}


@pytest.mark.parametrize("field", Check.model_fields)
def test_only_what_a_run_proves_moves_the_definition(field):
    changed = Check(**{"run": "make", field: (DEFINING | NOT_DEFINING)[field]})
    assert (changed.definition != Check(run="make").definition) == (field in DEFINING)
