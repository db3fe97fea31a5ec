"""Loading a policy file, and the JSON Schema that describes the same file."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator
from pydantic import Field

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.external import External
from truegreen_core.policy.load import extends_reference, load_policy
from truegreen_core.policy.policy import Admission, Check, Extends, Policy, Requires
from truegreen_core.policy.reader import Place, read
from truegreen_core.policy.schema import policy_schema, render_schema

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/policy.md").read_text(encoding="utf-8")
VALIDATOR = Draft7Validator(policy_schema())
EVERY_CHECK_KEY = """
checks:
  unit:
    run: |
      pytest
    kind: test
    report: report.xml
    inputs: [src/**, src/**]
    depends-on: build
    proves: Rejects expired tokens
    cost: broad
    accept: [ci, local]
    variants: [3.10, 3.11]
    toolchain: python --version
    timeout: 1h30m
    working-directory: ./api/
    env: TZ
    requires: {files: .env, tools: [pytest]}
    min-tests: 20
    confinement: container
    max-age: 7d
    workflow: .github/workflows/ci.yml
    post-deploy: false
  build: {run: true, kind: build}
"""
VALID = [
    "",
    "checks:\nworkflows:\n",
    "version: '1'\nadmission: advisory\noverride: none\ntests: none",
    "external: {name: codecov/patch, app: '254'}",
    "external: {status: ci, creator: 'CI[bot]', except: fork, always: true, app: }",
    "extends: org/.github\nchecks: {lint: {timeout: 90}}",
    EVERY_CHECK_KEY,
    # The example of an organisation's file is read in test_organisation.py.
    *(e for e in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL) if "\nlocked:" not in e),
]
WRONG_SHAPE = {
    "- a": "Expected a mapping for the policy, found a list.",
    "version: 2": "Expected `1` for `version`, found `2`.",
    "version: true": "found `true`.",
    "mode: reprot": "Did you mean `report`?",
    "no_impact: docs": "Unknown key `no_impact` in the policy. Did you mean `no-impact`?",
    "added-checks: [a]": "Unknown key `added-checks`",
    "ignore: ci.yml": "Move it under `workflows`.",
    "workflows: {ignore: [ci.yml: test]}": "with no space after the colon.",
    "external: [{status: a}]": "`creator` is missing in `external`.",
    "external: [{status: a, creator: '@ci'}]": "Expected a login",
    "external: [{status: a, creator: ci, app: 1}]": "`app` does not go with `status`",
    "external: [{name: a, creator: ci}]": "`creator` does not go with `name`",
    "external: [{name: a, app: 1, accept: failure}]": "Expected `success` or `neutral`",
    "external: [{name: a, app: 1, except: forks}]": "Expected `fork` or `queue`",
    "external: [{name: a}]": "`app` is missing in `external`.",
    "external: [{name: a, app: codecov}]": "Expected an App's numeric id",
    "extends: org": "Expected `owner/repo[:path][@ref]`",
    "admission: {mode: off}": "Expected `enforce` or `advisory` for `admission.mode`",
    "gates: {merg: []}": "Did you mean `merge`?",
    "checks: {a b: {run: x}}": "`a b` is not a name",
    "checks: {a: }": "Expected a mapping for `checks.a`, found nothing.",
    "checks: {a: {kind: lint}}": "The check `a` has no command.",
    "checks: {a: {run: ' '}}": "Expected a shell command",
    "checks: {a: {run: [x]}}": "found a list.",
    "checks: {a: {run: x, timeout: soon}}": "Expected a duration",
    "checks: {a: {run: x, accept: []}}": "is empty.",
    "checks: {a: {run: x, env: {TZ: UTC}}}": "List names only",
    "checks: {a: {run: x, min-tests: 0}}": "a whole number from 1",
    "checks: {a: {run: x, post-deploy: yes}}": "Expected `true` or `false`",
    "checks: {a: &a {run: x}, b: {<<: *a, run: y}}": "no merge key",
}
WRONG_MEANING = {
    "workflows: {must-run: test}": "names no workflow file",
    "no-impact: ['!a']": "is negated",
    "extends: org/..": "is not a path inside",
    "checks: {a: {run: x, timeout: 0s}}": "zero",
    "checks: {a: {run: x, working-directory: ../b}}": "is not a path inside",
    "checks: {a: {run: x, kind: lint, min-tests: 2}}": "not a test check",
    "checks: {unit: {run: x, depends-on: unti}}": "Did you mean `unit`?",
    "checks: {a: {run: x, depends-on: b}, b: {run: x, depends-on: a}}": "cycle: a → b → a",
    "checks: {a: {run: x}}\ntests: none": "contradicts the test check `a`",
    "checks: {a: {run: x, post-deploy: true}}\ngates: {merge: a}": "only after a deployment",
    "gates: {merge: a}": "Define it under `checks`.",
}


def load(text, parent="checks: {lint: {run: ruff check, kind: lint}}"):
    return load_policy("p.yml", text, None if parent is None else load_yaml("org.yml", parent))


def problems(text, **options):
    with pytest.raises(InvalidFileError) as refusal:
        load(text, **options)
    return refusal.value.problems


def test_an_empty_file_is_the_default_policy():
    assert load("") == load("version: 1") == Policy()


def test_every_key_of_a_check_is_read():
    checks = load(EVERY_CHECK_KEY).checks
    assert list(checks) == ["unit", "build"]
    assert checks["build"].run == "true"
    assert checks["unit"] == Check(
        run="pytest",
        report=("report.xml",),
        inputs=("src/**",),
        depends_on=("build",),
        proves=("Rejects expired tokens",),
        cost="broad",
        accept=("ci", "local"),
        variants=("3.10", "3.11"),
        toolchain=("python --version",),
        timeout=5400,
        working_directory="api",
        env=("TZ",),
        requires=Requires(files=(".env",), tools=("pytest",)),
        min_tests=20,
        confinement=("container",),
        max_age=604800,
        workflow="ci.yml",
    )


def test_admission_has_a_short_and_a_long_form():
    assert load("admission: advisory").admission == Admission(mode="advisory", ad_hoc_budget=1800)
    assert load("admission: {ad-hoc-budget: 0}").admission == Admission(ad_hoc_budget=0)


@pytest.mark.parametrize("text", VALID, ids=range(len(VALID)))
def test_loader_and_schema_accept_the_examples(text):
    policy = load(text)
    assert Policy.model_validate_json(policy.model_dump_json()) == policy
    VALIDATOR.validate(load_yaml("p.yml", text).data)


@pytest.mark.parametrize(("text", "message"), (WRONG_SHAPE | WRONG_MEANING).items())
def test_a_fault_is_reported_once_with_its_line_and_a_fix(text, message):
    (problem,) = problems(f"# policy\n{text}")
    assert message in str(problem)
    assert problem.line == 2 + text.count("\n")
    assert problem.fix


@pytest.mark.parametrize("text", WRONG_SHAPE)
def test_the_schema_refuses_wrong_shapes_too(text):
    assert not VALIDATOR.is_valid(load_yaml("p.yml", text).data)


def test_all_problems_come_together_in_the_order_of_the_file():
    text = "gates:\n  merge:\n    - a\n    - b\nmod: report\nchecks:\n  a: {run: x, kind: tset}"
    assert [problem.line for problem in problems(text)] == [4, 5, 7]


WORDS = st.sampled_from(
    [*Policy.file_keys(), *Check.file_keys(), "name", "app", "merge", "a/b", "none"]
)
VALUES = st.recursive(
    st.one_of(WORDS, st.none(), st.booleans(), st.integers(), st.text(max_size=3)),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(WORDS, VALUES, st.booleans())
def test_any_value_loads_or_is_refused_with_a_line(key, value, in_check):
    data = {"checks": {"a": {"run": "x", key: value}}} if in_check else {key: value}
    try:
        load(json.dumps(data))
    except InvalidFileError as error:
        assert {problem.line for problem in error.problems} == {1}
    else:
        VALIDATOR.validate(data)


def test_one_field_declares_a_key_with_its_messages():
    class Longer(Policy):
        most_tries: int = Field(1, le=5, description="How often.")

    def outcome(text):
        place = Place(load_yaml("p.yml", f"mode: report\n{text}"), [])
        fields = read(Longer, place.document.data, place)
        return fields.get("most_tries"), [(each.line, each.fix) for each in place.problems]

    assert outcome("most-tries: 3") == (3, [])
    assert outcome("most-tries: 6") == (None, [(2, "Input should be less than or equal to 5.")])
    assert outcome("most-trys: 3") == (None, [(2, "Did you mean `most-tries`?")])


def test_the_published_schema_is_current():
    Draft7Validator.check_schema(policy_schema())
    assert (ROOT / "manifests/policy.schema.json").read_text() == render_schema() + "\n"


def test_the_manual_names_every_key():
    assert [
        key for key in (*Policy.file_keys(), *Check.file_keys()) if f"| `{key}" not in MANUAL
    ] == []


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("extends: o/r", Extends(repository="o/r", path=".github/truegreen.yml")),
        ("extends: o/r:a/b.yml@v/1\nx: 1", Extends(repository="o/r", path="a/b.yml", ref="v/1")),
        ("extends: o/r:../b.yml", None),
        ("extends: o/r@../../x", None),
        ("extends: [", None),
        ("- extends", None),
        ("", None),
    ],
)
def test_the_parent_is_named_before_loading(text, reference):
    assert extends_reference("p.yml", text) == reference


PARENT = """
mode: report
override: none
workflows: {must-run: ci.yml:test}
external: {name: scan, app: 1}
checks:
  lint: {run: ruff check, kind: lint, inputs: src}
gates: {merge: lint}
tests: none
"""


def test_values_override_and_lists_add_up():
    policy = load(
        "extends: o/r\nmode: enforce\nworkflows: {must-run: [], ignore: ci.yml}\nexternal: []\n"
        "checks: {unit: {run: pytest}, lint: {inputs: lib}}\ngates: {merge: unit}",
        PARENT,
    )
    assert (policy.mode, policy.override, policy.tests) == ("enforce", "none", None)
    assert policy.must_run("ci.yml", ("test",))
    assert policy.external == (External(name="scan", app=1),)
    assert policy.gate("merge") == ("lint", "unit")
    assert policy.checks["lint"] == Check(run="ruff check", kind="lint", inputs=("lib",))


def test_a_missing_parent_is_the_only_problem():
    (problem,) = problems("gates: {merge: lint}\nextends: o/r@v1", parent=None)
    assert (problem.line, "`o/r@v1`, could not be read" in problem.cause) == (2, True)


def test_a_parents_problems_point_at_the_parent():
    found = problems("extends: o/r\ngates: {merge: []}", parent="extends: o/s\ngates: {merge: x}")
    assert [problem.location for problem in found] == ["org.yml:1", "org.yml:2"]
