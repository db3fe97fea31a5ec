"""What one step of the Action hands to the App, directly or inside an artifact."""

from typing import Literal

from pydantic import Field

from truegreen_core.model import Frozen, GitId
from truegreen_core.receipts.bounds import Amount, Name, Sha256
from truegreen_core.receipts.receipt import Environment, RunReceipt

RECEIPTS_ROUTE = "/api/v1/receipts"
ARTIFACT_PREFIX = "truegreen-receipts-"
ARTIFACT_FILE = "submission.json"
MAX_SUBMISSION_BYTES = 8 * 1024 * 1024
MAX_ITEMS = 500


class JobClaim(Frozen):
    """The job that the sender claims to be. GitHub's record of an artifact names no job."""

    repository_id: Amount
    run_id: Amount
    run_attempt: Amount
    check_run_id: Amount | None = None  # Enterprise Server may not give it
    runner_name: Name = ""
    key: Name = ""


class ReuseClaim(Frozen):
    """The job left a command out. The App works out for itself whether that was right."""

    check: Name
    variant: Name = ""
    original: Name  # a receipt's id
    commit: GitId
    environment: Environment | None = None
    setup: Sha256 | None = None  # as it was asked for


class Submission(Frozen):
    version: Literal[1] = 1
    job: JobClaim
    receipts: tuple[RunReceipt, ...] = Field(default=(), max_length=MAX_ITEMS)
    reuses: tuple[ReuseClaim, ...] = Field(default=(), max_length=MAX_ITEMS)
