"""The step's receipts, kept on disk for the upload that follows it whatever becomes of the step."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime

from truegreen_action.runner.environment import detect_confinement
from truegreen_action.runner.masking import Masker
from truegreen_action.step.files import set_outputs
from truegreen_action.step.job import Job
from truegreen_action.step.workflow_secrets import WorkflowSecrets
from truegreen_core.exchange.reuse import Original
from truegreen_core.exchange.submission import (
    ARTIFACT_FILE,
    ARTIFACT_PREFIX,
    MAX_SUBMISSION_BYTES,
    ReuseClaim,
    Submission,
)
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.bounds import MAX_NOTE, fit, fit_name
from truegreen_core.receipts.outcome import Cause, Outcome
from truegreen_core.receipts.receipt import RunReceipt

STEP_COMMAND = "the Truegreen step"
_RETURNCODES = {Cause.UNRUNNABLE: 126, Cause.KILLED: -9}


@dataclass(frozen=True)
class Reused:
    claim: ReuseClaim
    original: Original


class Outbox:
    """Until `close`, the file also holds a receipt which says that the step was killed."""

    def __init__(self, job: Job) -> None:
        self._job = job
        claim = job.claim
        self.artifact_name = (
            f"{ARTIFACT_PREFIX}{claim.run_attempt}-{claim.check_run_id or 0}-{os.urandom(6).hex()}"
        )
        self._path = job.private_folder / self.artifact_name / ARTIFACT_FILE
        self.receipts: list[RunReceipt] = []
        self.reused: list[Reused] = []

    def open(self) -> None:
        note = "The step was ended before it had run all its commands."
        self._save([*self.receipts, self._failure(Cause.KILLED, note)])

    def add(self, receipt: RunReceipt) -> None:
        self.receipts.append(WorkflowSecrets(self._job).hidden_in(receipt))
        self.open()

    def add_failure(self, cause: Cause, note: str) -> None:
        """The gate counts receipts. Without this one, another step's could cover for this step."""
        self.receipts.append(self._failure(cause, note))

    def close(self) -> Submission:
        return self._save(self.receipts)

    def withdraw(self) -> None:
        """The App has the receipts, so nothing is to be uploaded."""
        set_outputs(self._job, {"artifact-name": "", "artifact-path": "", "delivery": "direct"})
        self._path.unlink()

    def _save(self, receipts: list[RunReceipt]) -> Submission:
        reuses = tuple(each.claim for each in self.reused)
        submission = Submission(job=self._job.claim, receipts=tuple(receipts), reuses=reuses)
        for shortened in (_without_output, _by_file):
            if len(submission.model_dump_json().encode()) > MAX_SUBMISSION_BYTES:
                submission = shortened(submission)
        # Anyone can download a public repository's artifacts, and GitHub masks secrets only in the
        # log. A fork's job has none.
        is_safe = self._job.event("repository", "private") or self._job.is_from_fork
        uploaded = submission if is_safe else _without_output(submission)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        draft = self._path.with_suffix(".draft")
        draft.write_bytes(uploaded.model_dump_json().encode())
        draft.replace(self._path)
        artifact = {"artifact-name": self.artifact_name, "artifact-path": self._path}
        set_outputs(self._job, {**artifact, "delivery": "artifact"})
        return submission

    def _failure(self, cause: Cause, note: str) -> RunReceipt:
        note = fit(Masker(self._job.variables).mask(note), MAX_NOTE)
        return RunReceipt(
            id=os.urandom(16).hex(),
            variant=fit_name(self._job.default_variant),
            kind=CheckKind.TEST,
            command=STEP_COMMAND,
            outcome=Outcome.ERROR,
            cause=cause,
            returncode=_RETURNCODES[cause],
            duration_ms=0,
            started_at=datetime.now(UTC),
            output_tail=note,
            note=note,
            confinement=detect_confinement(self._job.variables),
        )


def _without_output(submission: Submission) -> Submission:
    brief = tuple(each.without_output() for each in submission.receipts)
    return submission.model_copy(update={"receipts": brief})


def _by_file(submission: Submission) -> Submission:
    def brief(receipt: RunReceipt) -> RunReceipt:
        listing = receipt.tests and receipt.tests.names and receipt.tests.names.unpacked()
        return receipt.with_names(listing.by_file().packed() if listing else None)

    return submission.model_copy(update={"receipts": tuple(map(brief, submission.receipts))})
