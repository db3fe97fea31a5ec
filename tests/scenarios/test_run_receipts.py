"""The steps of action.yml run real pytest in a checkout of the test merge, and the App judges."""

import json

import httpx
import pytest

from tests.support.canned_server import canned_server
from tests.support.composite import ROOT, Machine
from tests.support.repository import Checkout
from tests.support.scenarios import POLICY, workflow
from truegreen_core.exchange.submission import ARTIFACT_FILE, RECEIPTS_ROUTE

PYTEST = {"run": "pytest"}
JOB = {"steps": [{"uses": "actions/checkout@v6"}, {"uses": "acme/truegreen@v0", "with": PYTEST}]}
PROJECT = {**workflow(test=JOB), ".gitignore": "__pycache__/\n", "prices.txt": "1\n"}
GATED = {**PROJECT, POLICY: "checks: {unit: {run: pytest}}\ngates: {merge: [unit]}\n"}
MISSING = "its run receipt is missing"


def one_test(body):
    return {"test_cart.py": f"import os, pytest\n\ndef test_total():\n    {body}\n"}


PASSING, FAILING = one_test("assert 1 + 1 == 2"), one_test("assert 1 + 1 == 3")


@pytest.fixture
def machine_for(tmp_path):
    return lambda job, **options: Machine(job, tmp_path, **options)


@pytest.fixture(params=["direct", "artifact"])
def use(request, gate, machine_for):
    """Uses the Action in a job, once for each route that a receipt can take."""

    def use(job, inputs=PYTEST, **variables):
        machine = machine_for(job)
        machine.variables |= variables
        result = machine.use(inputs | ({"app-url": gate.url} if request.param == "direct" else {}))
        assert result.outputs["delivery"] == request.param, result.commands
        assert bool(result.uploads) is (request.param == "artifact")
        return result

    return use


def start(pull):
    return pull.start_run("ci.yml").start_job("test")


def send(gate, token, submission):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.post(gate.url + RECEIPTS_ROUTE, json=submission, headers=headers, trust_env=False)


def test_a_pass_on_the_test_merge_proves_the_check(gate, see, open_pull, use):
    pull = open_pull(GATED, PASSING)
    job = start(pull)
    result = use(job)
    assert (result.passed, result.outputs["passed"]) == (True, "1")
    see.waiting(pull)
    job.run.finish()
    see.proven(pull, "Proven", "`unit`", "1 passed", pull.merge_commit[:12], "on a hosted runner")
    (evidence,) = gate.facts(pull).evidence
    assert (evidence.receipt.id, evidence.trust) == (result.outputs["receipt-id"], "ci")


@pytest.mark.parametrize(
    ("change", "inputs", "outcome", "phrase"),
    [
        (PASSING, {"run": "pytest -k nothing || true"}, "zero_tests", "No test was executed."),
        (FAILING, PYTEST, "fail", "test_cart.py::test_total"),
        (one_test("open('prices.txt', 'w').write('2')"), PYTEST, "tree_changed", "`prices.txt`"),
    ],
    ids=["no test matched", "a hidden failure", "a file changed"],
)
def test_a_green_job_blocks_on_its_receipt(see, open_pull, use, change, inputs, outcome, phrase):
    pull = open_pull(PROJECT, change)
    job = start(pull)
    result = use(job, inputs)
    assert (result.passed, result.outputs["outcome"]) == (False, outcome)
    job.run.finish()  # as with `continue-on-error` on the step
    see.blocked(pull, "is green, but", f"`{outcome}`", phrase)


def test_one_steps_receipts_do_not_cover_for_a_step_that_ran_nothing(see, open_pull, machine_for):
    policy = "checks: {a: {run: 'true', kind: build}, b: {run: ':', kind: build}}"
    steps = [{"uses": "acme/truegreen@v0"}] * 2
    pull = open_pull({**workflow(test={"steps": steps}), POLICY: policy})
    machine = machine_for(start(pull))
    assert machine.use().passed
    assert not machine.use({"check": "absent"}).passed
    machine.job.run.finish()
    see.blocked(pull, "is green, but", "`the Truegreen step` ended in `error`")


def test_a_forks_receipt_travels_as_an_artifact(gate, see, open_pull, machine_for):
    pull = open_pull(GATED, PASSING, fork=True)
    job = start(pull)
    result = machine_for(job).use({**PYTEST, "app-url": gate.url})
    assert "no OIDC token to a fork's run" in result.log
    assert (result.passed, result.messages("warning")) == (True, [])
    job.run.finish()
    see.proven(pull)
    assert [each.trust for each in gate.facts(pull).evidence] == ["fork"]


def test_a_receipt_arrives_although_the_app_was_down(gate, see, open_pull, machine_for):
    pull = open_pull(GATED, PASSING)
    with gate.github.webhooks.lost(), canned_server((502, b"", {"Retry-After": 0})) as proxy:
        job = start(pull)
        result = machine_for(job).use({**PYTEST, "app-url": proxy.url})
        job.run.finish()
    assert (result.passed, result.outputs["delivery"]) == (True, "artifact")
    see.waiting(pull)
    gate.sweep()
    see.proven(pull, "Proven", "1 passed")


def test_a_token_that_the_app_refuses_leaves_the_artifact(gate, see, open_pull, machine_for):
    pull = open_pull(GATED, PASSING)
    job = start(pull)
    other_name = gate.url.replace("127.0.0.1", "localhost")
    result = machine_for(job).use({**PYTEST, "app-url": other_name})
    assert f"Set `app-url` to exactly `{gate.url}`" in result.messages("warning")[0]
    job.run.finish()
    see.proven(pull)


def test_a_partial_rerun_keeps_one_receipt_and_replaces_the_other(gate, see, open_pull, use):
    files = {**PROJECT, **workflow(test=JOB, flaky=JOB)}
    pull = open_pull(files, one_test("assert 'BREAK' not in os.environ"))
    run = pull.start_run("ci.yml")
    kept, flaky = use(run.start_job("test")), use(run.start_job("flaky"), BREAK="1")
    assert (kept.passed, flaky.passed) == (True, False)
    run.finish({"flaky": "failure"})
    assert gate.check(pull).state == "failure"
    run.rerun_failed()
    again = use(run.job("flaky"))
    run.finish()
    see.proven(pull)
    proofs = {each.evidence for each in gate.verdict(pull).findings if each.evidence}
    assert proofs == {kept.outputs["receipt-id"], again.outputs["receipt-id"]}


@pytest.mark.parametrize("direct", [True, False])
def test_a_job_that_tests_another_commit_is_refused(gate, see, open_pull, machine_for, direct):
    pull = open_pull(PROJECT, FAILING)
    machine = machine_for(start(pull))
    Checkout(machine.workspace).commit(PASSING)
    result = machine.use({**PYTEST, "app-url": gate.url if direct else ""})
    assert result.outputs["outcome"] == "pass"
    assert result.passed is not direct
    assert any("receipt-other-commit" in each for each in result.messages("error")) is direct
    machine.job.run.finish()
    see.blocked(pull, MISSING, "checked out, but its run is for")


def test_a_receipt_of_another_tree_repository_or_run_is_refused(gate, see, open_pull, machine_for):
    pull = open_pull(PROJECT, PASSING)
    job = start(pull)
    result, phrases = machine_for(job).use(PYTEST, upload=False), []
    (name,) = result.uploads
    for what in ("tree", "repository", "run"):
        edited = result.submission.model_dump(mode="json")
        if what == "tree":
            edited["receipts"][0] |= dict.fromkeys(["tree_before", "tree_after"], "1" * 40)
        else:
            edited["job"][f"{what}_id"] += 1
        reply = send(gate, gate.github.oidc.token(job, gate.url), edited)
        error = reply.json()["error"]
        assert (reply.status_code, error["code"]) == (422, f"receipt-other-{what}")
        job.run.upload_artifact(name + what, {ARTIFACT_FILE: json.dumps(edited)})
        phrases += [error["cause"], error["remedy"]]
    job.run.finish()
    see.blocked(pull, MISSING, *phrases)


def test_a_local_copy_of_the_action_owes_a_receipt(see, open_pull):
    files = workflow(test={"steps": [{"uses": "./"}]})
    pull = open_pull({**files, "action.yml": (ROOT / "action.yml").read_bytes()})
    pull.run("ci.yml", {"test": "success"})
    see.blocked(pull, MISSING, "None arrived.")


def test_a_replayed_token_is_refused_and_the_missing_receipt_blocks(
    gate, see, open_pull, machine_for
):
    pull = open_pull({**PROJECT, **workflow(test={"steps": JOB["steps"] * 2})}, PASSING)
    machine = machine_for(start(pull))
    first = machine.use({**PYTEST, "app-url": gate.url})
    *_, spent = first.messages("add-mask")  # the last one sent the receipts
    second = machine.use(PYTEST, upload=False)
    reply = send(gate, spent, second.submission.model_dump(mode="json"))
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, "token-replayed")
    machine.job.run.finish()
    see.blocked(pull, MISSING, "Only 1 sent any.")


def test_the_title_counts_an_ad_hoc_commands_tests(gate, open_pull, machine_for):
    pull = open_pull(PROJECT, PASSING)
    job = start(pull)
    assert machine_for(job).use(PYTEST).passed
    job.run.finish()
    assert gate.verdict(pull).title == "Proven: 1 job passed (1 test)"


def test_the_red_receipt_of_a_job_that_may_fail_is_allowed_too(see, open_pull, use):
    files = {**PROJECT, **workflow(test={**JOB, "continue-on-error": True}, lint={})}
    pull = open_pull(files, FAILING)
    run = pull.start_run("ci.yml", ["lint"])
    assert use(run.start_job("test")).outputs["outcome"] == "fail"
    run.finish({"test": "failure", "lint": "success"}, conclusion="success")
    see.proven(pull, "1 job passed", "ended in `fail`", "which may fail", "test_total")
