"""`truegreen validate` gives the line, cause and fix of each problem."""

import pytest

from tests.support.repository import POLICY, Checkout, truegreen

CI = ".github/workflows/ci.yml"
WORKFLOW = """on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: acme/truegreen@v0
        with: {check: unit}
"""
UNIT = "checks:\n  unit:\n    run: pytest\n"


def validate(folder, policy, *options, files=None):
    files = {POLICY: policy, CI: WORKFLOW, "src/a.py": "", **(files or {})}
    return Checkout.create(folder, files).truegreen("validate", *options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sound_policy(tmp_path, encoding):
    policy = (
        UNIT + "    inputs: [src]\ngates: {merge: [unit]}\nworkflows: {must-run: ci.yml:test}\n"
    )
    answer = validate(tmp_path, policy.replace("\n", "\r\n").encode(encoding), "--strict")
    assert (answer.code, answer.stdout) == (0, f"{POLICY} is valid.\n")


def test_errors_of_the_policy_and_the_workflows_come_together(tmp_path):
    answer = validate(tmp_path, UNIT + "    input: [src]\n", files={CI: "on: push\njobs: {}\n"})
    first, second, last = answer.stdout.splitlines()
    assert first.startswith(f"{POLICY}:4: error: ")
    assert first.endswith("Did you mean `inputs`?")
    assert second.startswith(f"{CI}:2: error: The workflow has no jobs.")
    assert (answer.code, last) == (2, "Found 2 errors.")


@pytest.mark.parametrize(
    ("more", "line", "cause", "fix"),
    [
        ("    inputs:\n    - src\n    - '*.py'\n", 6, "`*.py` in `inputs` matches no", "`**/*.py`"),
        ("no-impact: docs/**\n", 4, "`docs/**` in `no-impact` matches no file", "remove it"),
        ("workflows: {must-run: [ci.yml:tset]}\n", 4, "matches no workflow job", "`ci.yml:test`"),
        ("    working-directory: web\n", 4, "is not a folder", "repository's root"),
        ("    workflow: main.yml\n", 4, "no such workflow", "Correct the name"),
        ("  go: {run: go test ./...}\n", 4, "unlikely to pass", "add -json -count=1"),
        ("  e2e: {run: pytest e2e}\ngates: {merge: [e2e]}\n", 5, "no workflow step", "check: e2e"),
    ],
)
def test_warning(tmp_path, more, line, cause, fix):
    answer = validate(tmp_path, UNIT + more, "--json")
    (warning,) = answer.json["warnings"]
    assert (answer.code, answer.json["valid"], warning["line"]) == (0, True, line)
    assert cause in warning["cause"]
    assert fix in warning["fix"]
    assert truegreen(tmp_path, "validate", "--strict").code == 2


def test_a_step_that_names_an_unknown_check(tmp_path):
    said = validate(tmp_path, UNIT.replace("unit", "units")).stdout
    assert f"{CI}:6: warning: The policy has no check `unit`. Did you mean `units`?" in said


def test_no_policy_and_one_in_the_wrong_place(tmp_path):
    answer = Checkout.create(tmp_path, {"truegreen.yml": UNIT}).truegreen("validate")
    assert answer.code == 0
    assert "truegreen.yml: warning: This file is never read." in answer.stdout
    assert "There is no policy" in answer.stdout


def test_a_named_file_outside_a_checkout(tmp_path):
    (tmp_path / "draft.yml").write_text("mode: loud\n")
    assert truegreen(tmp_path, "validate", "draft.yml", "--json").json["errors"][0]["line"] == 1
    missing = truegreen(tmp_path, "validate", "gone.yml")
    assert (missing.code, "gone.yml cannot be read" in missing.stderr) == (2, True)


def test_a_step_without_inputs_runs_the_whole_merge_gate(tmp_path):
    bare = {CI: WORKFLOW.replace("        with: {check: unit}\n", "")}
    answer = validate(tmp_path, UNIT + "gates: {merge: unit}\n", "--json", files=bare)
    assert answer.json["warnings"] == []


@pytest.mark.parametrize("inputs", ["src/**, {}", "|\n      src/**\n      {}"])
def test_each_of_several_globs_in_one_text_is_looked_for(tmp_path, inputs):
    sound, idle = (
        validate(tmp_path / name, f"{UNIT}    inputs: {inputs.format(name)}\n").stdout
        for name in (".github", "gone")
    )
    assert "matches no file" not in sound
    assert "`gone` in `inputs` matches no file" in idle


def calling(*names):
    jobs = "".join(f"  to-{each}: {{uses: ./.github/workflows/{each}.yml}}\n" for each in names)
    return f"on: [pull_request, workflow_call]\njobs:\n{jobs}"


WIDE = f"    strategy: {{matrix: {{n: {list(range(200))}}}}}\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": calling("ci")}, None),
        ({"a": calling("a")}, "Check that no workflow calls itself."),
        ({"a": calling("gone")}, "calls `.github/workflows/gone.yml`, which does not exist."),
        (
            {
                "a": f"on: push\njobs:\n  a:\n    uses: ./.github/workflows/b.yml\n{WIDE}",
                "b": WORKFLOW + WIDE,
            },
            "one run has more than 10,000 legs.",
        ),
    ],
)
def test_a_workflow_that_the_gate_could_not_expand(tmp_path, files, cause):
    files = {f".github/workflows/{name}.yml": text for name, text in files.items()}
    answer = validate(tmp_path, UNIT, files=files)
    assert answer.code == (2 if cause else 0)
    assert (cause or "is valid") in answer.stdout


@pytest.mark.parametrize(
    ("run", "fix"),
    [
        ("make test", "add -json -count=1"),
        ("npm test", "give it a `report` or a `count`"),
        ("pytest -qq", "write -q"),
        ("ruff check .", "set its `kind`"),
        ("gofmt -l", "Add `.` to it"),
        ("npm run unit", None),
        ("./own-runner", None),
    ],
)
def test_a_check_that_could_not_be_counted(tmp_path, run, fix):
    files = {
        "Makefile": "test:\n\tgo test ./...\n",
        "package.json": '{"scripts": {"test": "jasmine", "unit": "jest"}}',
    }
    said = validate(tmp_path, UNIT.replace("pytest", run), files=files).stdout
    assert (fix or "is valid.") in said


@pytest.mark.parametrize(
    ("inputs", "is_named"),
    [
        ("path: dist", True),
        ("pattern: '*'", True),
        ("name: wheels", False),
        ("pattern: wheel-*", False),
        ("pattern: '!truegreen-receipts-*'", False),
    ],
)
def test_a_step_that_downloads_the_receipts_too(tmp_path, inputs, is_named):
    step = f"      - uses: actions/download-artifact@v4\n        with: {{{inputs}}}\n"
    said = validate(tmp_path, UNIT, files={CI: WORKFLOW + step}).stdout
    assert (f"{CI}:8: warning: This step downloads Truegreen's receipts" in said) == is_named


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("lock", "code"), [("mode", 0), ("mood", 2)])
def test_it_reads_the_organisations_file(tmp_path, lock, code, named):
    path = ".github/truegreen-org.yml"
    files = {path: f"version: 1\nlocked: [{lock}]\n"}
    answer = validate(tmp_path, UNIT, *[path] * named, files=files)
    assert answer.code == code
    assert (f"{path}:2: error: `mood` is no key" in answer.stdout) is bool(code)
