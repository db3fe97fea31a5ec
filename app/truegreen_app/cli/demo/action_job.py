"""Stands in for a runner: checks out the test merge, runs the real command, uploads its receipt."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.submission import (
    ARTIFACT_FILE,
    ARTIFACT_PREFIX,
    JobClaim,
    ReuseClaim,
    Submission,
)
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_simulator.state.jobs import Job

TIMEOUT = "2m"


def record_command(job: Job, folder: Path, command: str) -> tuple[RunReceipt, ...]:
    """The receipts of `truegreen run` in the commit that the job tests."""
    checkout = job.checkout(folder / f"job-{job.id}")
    truegreen = [sys.executable, "-m", "truegreen_action.cli"]
    # As in an activated environment, `python` is then the interpreter that runs the demo.
    search_path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    result = subprocess.run(
        [*truegreen, "run", "--json", "--timeout", TIMEOUT, "--", *_words(command)],
        cwd=checkout,
        env=os.environ | {"PATH": search_path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    try:
        return tuple(map(RunReceipt.model_validate, json.loads(result.stdout)["receipts"]))
    except (ValueError, KeyError):
        output = (result.stdout + result.stderr).decode(errors="replace").strip()
        raise TruegreenError(f"`truegreen run` gave the demo no receipt: {output}") from None


def upload_receipts(
    job: Job, receipts: tuple[RunReceipt, ...], reuses: tuple[ReuseClaim, ...] = ()
) -> None:
    claim = JobClaim(
        repository_id=job.run.repository.id,
        run_id=job.run.id,
        run_attempt=job.attempt,
        check_run_id=job.id,
        key=job.key,
    )
    submission = Submission(job=claim, receipts=receipts, reuses=reuses).model_dump_json()
    name = f"{ARTIFACT_PREFIX}{job.attempt}-{job.id}-{os.urandom(6).hex()}"
    job.run.upload_artifact(name, {ARTIFACT_FILE: submission})


def _words(command: str) -> list[str]:
    """A system-wide installation may have only `python3`, so take the interpreter's own name."""
    own_name = Path(sys.executable).name
    return [own_name if word == "python" else word for word in shlex.split(command)]
