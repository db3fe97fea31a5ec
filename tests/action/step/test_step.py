"""The step in this process, with only the inputs that a user sets."""

import json
import shutil
from pathlib import Path
from unittest import mock

import jwt
import pytest
from markdown_it import MarkdownIt

from tests.support.canned_server import canned_server, refusal
from tests.support.repository import POLICY
from tests.support.steps import run_step
from truegreen_action.runner import execution
from truegreen_action.step.files import MAX_SUMMARY_BYTES

BUILD = {"run": "true", "kind": "build"}
CHECKS = """\
checks:
  first: {run: "exit 3", kind: build}
  second: {run: echo second, kind: build}
  nested: {run: pwd, kind: build, working-directory: web}
  legs: {run: echo legs, kind: build, variants: [linux, windows]}
  smoke: {run: echo smoke, kind: build, post-deploy: true}
"""
FILES = {POLICY: CHECKS, "web/page.txt": ""}


def outcomes(result):
    return {each.check: each.outcome for each in result.submission.receipts}


def test_with_no_inputs_every_check_runs_even_after_a_failure(step_in):
    result = step_in(FILES)({})
    assert outcomes(result) == {"first": "fail", "second": "pass", "nested": "pass", "legs": "pass"}
    assert not result.passed
    assert result.outputs["outcome"] == "fail"
    assert result.outputs["receipt-id"] == json.loads(result.outputs["receipts"])[0]["id"]
    assert result.messages("error") == ["It exited with 3. Fix the failure, then run it again."]


def test_with_no_inputs_a_merge_gate_narrows_the_checks(step_in):
    result = step_in({**FILES, POLICY: CHECKS + "gates: {merge: [second]}"})({})
    assert result.passed
    assert outcomes(result) == {"second": "pass"}


@pytest.mark.parametrize(
    ("inputs", "checks"),
    [
        ({"check": "nested, second"}, ["second", "nested"]),
        ({"check": "second\r\nnested\r\n"}, ["second", "nested"]),
        ({"run": "echo second\n"}, ["second"]),
        ({"run": "echo second", "check": "second"}, ["second"]),
        ({"run": "pwd", "working-directory": "./web/"}, ["nested"]),
        ({"run": "echo second too", "kind": "build"}, [None]),
    ],
)
def test_the_inputs_choose_the_checks(step_in, inputs, checks):
    result = step_in(FILES)(inputs)
    assert outcomes(result) == dict.fromkeys(checks, "pass")
    assert result.messages("warning") == []


def test_a_checks_command_in_another_folder_is_not_that_check(step_in):
    result = step_in(FILES)({"run": "pwd", "kind": "build"})
    assert result.receipt.check is None
    assert "which runs in `web`" in result.messages("warning")[0]


def test_a_check_with_variants_says_what_to_set(step_in):
    step = step_in(FILES)
    assert step({"check": "legs"}).messages("warning") == [
        "The check `legs` needs the variants `linux`, `windows`, and this run, `test`, is none "
        "of them. Set the input `variant` to one."
    ]
    given = step({"check": "legs", "variant": "linux"})
    assert (given.receipt.variant, given.messages("warning")) == ("linux", [])


@pytest.mark.parametrize(
    ("inputs", "limit"),
    [
        (BUILD, None),
        ({"run": "echo open"}, None),
        ({"run": "echo limited"}, 300),
        ({"check": "open"}, 600),
        ({"check": "limited", "timeout": "1h"}, 3600),
    ],
)
def test_only_a_stated_limit_applies_to_a_run(step_in, inputs, limit):
    policy = "checks: {open: {run: echo open}, limited: {run: echo limited, timeout: 5m}}"
    with mock.patch.object(execution, "run_process", wraps=execution.run_process) as started:
        step_in({POLICY: policy})(inputs)
    assert started.call_args.kwargs["timeout"] == limit


def test_a_timeout_leaves_a_receipt(step_in):
    result = step_in()({"run": "sleep 60", "timeout": "100ms"})
    assert (result.passed, result.receipt.cause) == (False, "timeout")


def test_a_policy_with_no_tests_passes_as_ungated(step_in):
    result = step_in({POLICY: "tests: none"})({})
    assert (result.passed, result.outputs["outcome"]) == (True, "no_tests")
    assert result.messages("notice") == ["ungated: no tests were executed"]


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({**BUILD, "kind": "tests"}, "Use one of: test, build, lint, format."),
        ({**BUILD, "mode": "walk"}, "The input `mode` is `walk`"),
        ({**BUILD, "timeout": "soon"}, "`soon` is not a duration"),
        ({**BUILD, "timeout": "0"}, "is zero"),
        ({**BUILD, "app-url": "app.invalid"}, "Write it as https://HOST"),
        ({**BUILD, "working-directory": "absent"}, "which is no folder"),
        ({**BUILD, "check": "second"}, "Give `run` or `check`, not both."),
        ({"check": "secnod"}, "The policy has no check `secnod`. It has `first`, `second`"),
        ({"check": ","}, "names no check"),
        ({"check": "second", "kind": "lint"}, "set them in the policy"),
    ],
)
def test_a_bad_input_fails_with_its_cause_and_a_receipt(step_in, inputs, said):
    result = step_in(FILES)(inputs)
    (error,) = result.messages("error")
    assert said in error
    assert said in result.summary
    assert (result.passed, result.receipt.outcome, result.receipt.note) == (False, "error", error)


def test_a_broken_policy_is_annotated_on_its_line(step_in):
    result = step_in({POLICY: "version: 1\nchecs: {}\n"})(BUILD)
    (error,) = (each for each in result.commands if each.name == "error")
    assert (error.properties["file"], error.properties["line"]) == (POLICY, "2")
    assert "`checks`" in error.data
    assert not result.passed


def test_with_no_checkout_a_run_is_unbound_and_a_check_is_refused(step_in):
    step = step_in(checkout=False)
    result = step(BUILD)
    assert (result.passed, result.receipt.is_bound) == (True, False)
    assert "add actions/checkout" in step({}).messages("error")[0]


@pytest.mark.parametrize("checkout", [False, True])
def test_only_a_job_with_no_checkout_can_do_without_git(step_in, tmp_path_factory, checkout):
    programs = tmp_path_factory.mktemp("programs")
    (programs / "bash").symlink_to(shutil.which("bash"))
    result = step_in(checkout=checkout)(BUILD, PATH=str(programs))
    assert result.passed is not checkout
    assert any("Install git" in each for each in result.messages("error")) is checkout


def test_a_checkout_of_another_owner_is_read_without_changing_the_commands_git(step_in):
    script = {"run": "! git status", "kind": "build"}
    result = step_in()(script, GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert (result.passed, result.receipt.is_bound) == (True, True)


def test_an_earlier_steps_report_does_not_make_the_tree_dirty(step_in):
    step = step_in()
    first = step({"run": "printf '1..1\\nok 1\\n' > a.tap", "report": "a.tap"})
    assert (first.passed, first.outputs["passed"]) == (True, "1")
    assert step(BUILD).receipt.outcome == "pass"


@pytest.mark.parametrize(("depth", "passes"), [(1, False), (2, True), (0, True)])
def test_a_format_check_finds_the_base_of_the_test_merge(step_in, depth, passes):
    result = step_in({"old.go": ""}, depth=depth)({"run": "echo old.go", "kind": "format"})
    assert result.passed is passes
    assert any("fetch-depth" in each for each in result.messages("warning")) is not passes


def test_the_text_that_the_step_echoes_cannot_give_the_runner_commands(step_in):
    script = (
        "# ##[error]a\n"
        ": '\n::error::b'\n"
        "printf '1..1\\nnot ok 1 - %%0A::error::c ##[error]d\\n' > r.tap\n"
        "printf '```\\n<img src=x>\\nno newline'"
    )
    result = step_in()({"run": script, "report": "r.tap", "variant": "a,b::c\n::error::e"})
    assert [each.name for each in result.commands] == ["error"]
    assert "%0A::error::c" in result.messages("error")[0]
    assert "no newline\n" in result.log
    assert "<img" not in MarkdownIt().render(result.summary)


def test_a_commands_request_to_mask_still_holds(step_in):
    script = "s=$((1234*5678))x; printf ::add-; sleep 0.05; echo mask::$s; echo is $s; exit 1"
    result = step_in()({"run": script})
    assert "is ***" in result.log
    assert "7006652x" not in result.log + result.summary + result.receipt.model_dump_json()


def test_the_summary_leaves_room_for_what_the_command_wrote(step_in):
    script = f'printf %{MAX_SUMMARY_BYTES - 500}s >> "$GITHUB_STEP_SUMMARY"; seq 2000; exit 1'
    summary = step_in()({"run": script}).summary
    assert len(summary.encode()) <= MAX_SUMMARY_BYTES
    assert "ended in `fail`" in summary
    assert summary.endswith("The rest is in the step's log.\n")


@pytest.mark.parametrize("spelling", ["app-url", "app_url"])
def test_each_try_has_a_fresh_masked_token_and_an_outage_leaves_the_artifact(step_in, spelling):
    with canned_server((503, b"", {"Retry-After": 0})) as app:
        result = step_in()({**BUILD, spelling: app.url + "/"})
    tokens = [each.headers["authorization"].removeprefix("Bearer ") for each in app.requests]
    assert len(set(tokens)) == 1 + 3  # for the organisation's policy, and for the receipt
    assert result.messages("add-mask") == tokens
    assert jwt.decode(tokens[0], options={"verify_signature": False})["aud"] == app.url
    assert (result.passed, result.outputs["delivery"]) == (True, "artifact")


@pytest.mark.parametrize(
    ("answer", "level", "said"),
    [
        (refusal(401, "token-invalid"), "warning", "The cause. The remedy. (token-invalid)"),
        (refusal(422, "receipt-event-refused"), "warning", "The cause. The remedy."),
        ((400, b"Bad request"), "warning", "answered HTTP 400"),
        ((200, b"<h1>Sign in</h1>"), "warning", "did not confirm the receipts"),
        (refusal(422, "other-tree"), "error", "The cause. The remedy. (other-tree)"),
    ],
)
def test_only_a_refusal_of_the_receipt_itself_fails_the_step(step_in, answer, level, said):
    with canned_server(answer) as app:
        result = step_in()({**BUILD, "app-url": app.url})
    assert said in result.messages(level)[0]
    assert result.passed is (level == "warning")
    assert result.receipt.outcome == "pass"


def test_a_missing_permission_is_named(step_in):
    with canned_server((200, {})) as app:
        result = step_in(id_token=False)({**BUILD, "app-url": app.url})
    assert "Add `id-token: write`" in result.messages("warning")[0]
    assert (result.passed, result.outputs["delivery"], app.requests) == (True, "artifact", [])


def test_an_issuer_that_refuses_leaves_the_artifact(step_in):
    with canned_server((200, {})) as app:
        result = step_in()({**BUILD, "app-url": app.url}, ACTIONS_ID_TOKEN_REQUEST_TOKEN="ended")
    assert "GitHub gave no OIDC token" in result.messages("warning")[0]
    assert (result.passed, result.outputs["delivery"], app.requests) == (True, "artifact", [])


@pytest.mark.parametrize(
    ("depth", "finding", "passes"),
    [(0, "old.go", True), (0, "new.go", False), (1, "new.go", False)],
)
def test_a_push_to_the_trunk_is_not_its_own_base(github, tmp_path, depth, finding, passes):
    files = {".github/workflows/ci.yml": "on: push", "old.go": ""}
    repository = github.create_repository("acme/shop", files)
    before = repository.tip("main")
    repository.commit("main", {"new.go": ""}, "Add a file")
    job = repository.start_run("ci.yml").start_job("test")
    job.checkout(tmp_path, depth=depth)
    variables = job.environment(workspace=tmp_path)
    event = {"before": before, "repository": {"default_branch": "main"}}
    Path(variables["GITHUB_EVENT_PATH"]).write_text(json.dumps(event))
    result = run_step(tmp_path, {"run": f"echo {finding}", "kind": "format"}, variables)
    assert result.passed is passes


def test_a_build_under_depends_on_runs_first_and_once_in_a_job(step_in):
    policy = """\
checks:
  app: {run: test -e built, kind: lint, depends-on: core}
  core: {run: touch built, kind: build}
"""
    step = step_in({POLICY: policy, ".gitignore": "built"})
    assert list(outcomes(step({"check": "app"})).items()) == [("core", "pass"), ("app", "pass")]
    assert outcomes(step({"check": "app"})) == {"app": "pass"}
