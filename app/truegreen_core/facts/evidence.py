"""Run receipts as the App accepted them, with what it established about each."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from truegreen_core.model import Frozen, GitId
from truegreen_core.receipts.receipt import Environment, RunReceipt


class Trust(StrEnum):
    """Assigned by the App, never by the sender."""

    CI = "ci"
    FORK = "fork"
    LOCAL = "local"


class Producer(Frozen):
    """The Actions job that sent something, as the jobs API knows it."""

    workflow: str  # the run's file, as a path
    event: str
    run_id: int
    attempt: int
    job_id: int
    job_name: str
    step: str = ""  # tells apart what different steps of the job sent


class Evidence(Frozen):
    receipt: RunReceipt  # facts carry it without its output
    trust: Trust
    received_at: datetime
    # Recomputed by the App. None if it could not be, and then the receipt is never reused.
    inputs_digest: str | None = None
    coverage: str | None = None  # the fingerprint of the rules under which that was computed
    # The commit that it counts for: a test merge counts for the pull request's head.
    head_sha: GitId | None = None
    producer: Producer | None = None
    user: str | None = None  # who synced a local receipt
    pulls: tuple[int, ...] = ()  # the pull requests whose evidence this is
    # It serves others too: it ran on the default branch, or was queued for or merged into it.
    shared: bool = False
    landed_on: tuple[str, ...] = ()  # other such branches. It serves only changes into those
    # False if it was to stand for other jobs, and one that runs the check has shown no pass.
    covers_other_legs: bool = Field(default=True, exclude_if=bool)
    deployment: str | None = None  # the environment and deployment of a post-deploy check
    url: str = ""

    @property
    def is_work_in_progress(self) -> bool:
        """A developer's edits say nothing about the commit. A job's dirty tree is its own doing."""
        return self.trust is Trust.LOCAL and self.receipt.is_dirty


class Reuse(Frozen):
    """A job left a command out because of `original`. The gate judges that evidence again."""

    check: str
    variant: str = ""
    original: str  # a receipt's id
    commit: GitId  # what the job had checked out
    head_sha: GitId
    inputs_digest: str  # of `commit`, recomputed by the App
    environment: Environment | None = None
    producer: Producer


class RefusedReceipt(Frozen):
    """Something in an artifact that was not accepted. The check is the only place to say so."""

    run_id: int
    attempt: int
    artifact: str
    code: str
    cause: str  # both in a finding's words
    remedy: str


class CheckInputs(Frozen):
    """A check's input digest at both ends of a change. None is unknown, which counts as changed."""

    head: str | None = None
    merge_base: str | None = None
    # A changed file that it covers only because no check claims it, if no other change reaches it.
    unclaimed: str | None = None

    @property
    def is_affected(self) -> bool:
        return self.head is None or self.head != self.merge_base
