"""The Action's real step in this process, which is quicker than `composite.Machine`."""

import io
import json
import os
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

from structlog.testing import capture_logs

from tests.support.composite import ROOT, Result, read_outputs
from tests.support.repository import Checkout, isolated_environment
from truegreen_action.step.main import main
from truegreen_core.exchange.submission import ARTIFACT_FILE

PLANNED = (ROOT / "manifests/workflows/planned.yml").read_text()


def run_step(folder, inputs, variables):
    given = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
    variables, log = isolated_environment(**given, **variables), io.BytesIO()
    with chdir(folder), mock.patch.dict(os.environ, variables, clear=True):
        result = Result(passed=main(variables, log) == 0)
    result.read_log(io.StringIO(log.getvalue().decode(errors="replace"), newline=None))
    result.outputs = read_outputs(Path(variables["GITHUB_OUTPUT"]))
    result.summary = Path(variables["GITHUB_STEP_SUMMARY"]).read_text("utf-8")
    if name := result.outputs.get("artifact-name"):
        result.uploads[name] = {"": Path(result.outputs["artifact-path"]).read_bytes()}
    return result


class Runner:
    """One job's checkout and variables. Its steps are given the App's address."""

    def __init__(self, gate, job, *, matrix=None, **variables):
        self.job, self._url = job, gate.url
        self.checkout = Checkout(job.checkout(Path(tempfile.mkdtemp(dir=gate.github.folder))))
        standard = job.environment(workspace=self.checkout.root)
        self.variables = standard | variables
        self.variables["TRUEGREEN_STEP_CHECK_RUN_ID"] = str(job.id)
        self.variables["TRUEGREEN_STEP_MATRIX"] = json.dumps(matrix)
        self.variables["TRUEGREEN_STEP_TOKEN"] = standard["GITHUB_TOKEN"]

    def use(self, inputs=None):
        inputs = {"app-url": self._url} | (inputs or {})
        Path(self.variables["GITHUB_OUTPUT"]).write_text("")
        with capture_logs():
            result = run_step(self.checkout.root, inputs, self.variables)
        for name, files in result.uploads.items():
            self.job.run.upload_artifact(name, {ARTIFACT_FILE: files[""]})
        return result


def executed(result):
    return [each["check"] for each in json.loads(result.outputs["receipts"])]


def reused(result):
    return {each["check"]: each["id"] for each in json.loads(result.outputs["reused"])}


def legs(result):
    found = json.loads(result.outputs["matrix"])["include"]
    assert result.outputs["any"] == ("true" if found else "false")
    return found


def run_planned(gate, subject, *, leave_out=(), **options):
    """A whole run of the example workflow. Returns the plan's result, and what was executed."""
    gate.settle()
    run = subject.start_run("planned.yml", **options)
    job = run.start_job("plan")
    planned = Runner(gate, job).use({"mode": "plan"})
    assert planned.passed, planned.commands
    job.finish()
    ran, wanted = [], [leg for leg in legs(planned) if leg["check"] not in leave_out]
    for leg in wanted:
        job = run.add_job(f"check ({', '.join(filter(None, leg.values()))})", key="check")
        job.start()
        result = Runner(gate, job, matrix=leg).use(leg)
        job.finish("success" if result.passed else "failure")
        ran += executed(result)
    if not wanted:
        run.skip_job("check")
    run.finish()
    return planned, ran
