"""A secret that GitHub would mask in the log must not leave in a public artifact."""

import json
from pathlib import Path

import pytest

from tests.support.steps import Runner
from tests.support.submissions import (
    FILES,
    WORKFLOW,
    WORKFLOW_PATH,
    post,
    receipt_of,
    started_job,
    submission,
    upload,
)


@pytest.mark.parametrize("private", [False, True])
def test_only_a_private_repositorys_artifact_holds_the_output(gate, private):
    job = started_job(gate.repository(FILES, private=private).open_pull_request({"a": "1"}))
    runner = Runner(gate, job, HOOK="zebra-address")

    result = runner.use({"run": "echo $HOOK", "kind": "build", "app-url": ""})

    assert result.passed
    assert ("zebra-address" in Path(result.outputs["artifact-path"]).read_text()) is private


@pytest.mark.parametrize(
    ("written", "given", "command"),
    [
        ("true ${{ secrets.HOOK }} -v", "true zebra-address -v", "true ${{ secrets.HOOK }} -v"),
        ("true ${{ secrets.HOOK }} -v", "echo $HOOK", "echo $HOOK"),
    ],
)
def test_a_secret_of_any_name_stays_out_of_the_receipt(gate, written, given, command):
    workflow = WORKFLOW.replace("pytest", f"'{written}'") + "env: {HOOK: '${{ secrets.HOOK }}'}"
    repo = gate.repository(FILES | {WORKFLOW_PATH: workflow}, private=True)
    runner = Runner(gate, started_job(repo.open_pull_request({"a": "1"})), HOOK="zebra-address")

    result = runner.use({"run": given, "kind": "build", "app-url": ""})

    sent = Path(result.outputs["artifact-path"]).read_text()
    assert json.loads(sent)["receipts"][0]["command"] == command
    assert "zebra-address" not in sent


def test_an_artifact_without_the_output_is_the_receipt_that_was_sent_directly(gate):
    pull = gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})
    job = started_job(pull)
    receipt = receipt_of(job, check="unit")
    assert post(gate, job, submission(job, receipt)).status_code == 200
    upload(job, submission(job, receipt.model_copy(update={"output_tail": ""})))
    job.run.finish()

    assert gate.check(pull).state == "success"
    assert gate.events(pull.repository, "artifact_refused") == []
