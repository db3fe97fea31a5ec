"""What the App writes in a repository's ledger about run receipts."""

from typing import Literal

from truegreen_core.facts.evidence import Producer, RefusedReceipt, Reuse, Trust
from truegreen_core.history.chain import Event
from truegreen_core.model import Frozen, GitId
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.outcome import Outcome


class CountedTests(Frozen):
    passed: int
    failed: int
    errored: int
    skipped: int
    filter: str | None
    failing: tuple[str, ...]


class JobRun(Frozen):
    """The set, reference and confinement of a job's receipt, so that an export stands alone."""

    kind: CheckKind
    command: str
    definition: str | None
    tests: CountedTests | None
    tree_before: GitId | None
    is_dirty: bool
    confinement: str


class ReceiptAccepted(Event):
    type: Literal["receipt_accepted"] = "receipt_accepted"
    id: str
    check: str | None
    variant: str
    outcome: Outcome
    commit: GitId | None
    head_sha: GitId | None
    inputs_digest: str | None
    trust: Trust
    producer: Producer | None
    user: str | None
    via: str  # oidc, artifact or sync
    digest: str  # SHA-256 of the evidence as stored, so that the chain covers all of it
    ran: JobRun | None = None  # a synced receipt stands in the history in full


class ReuseAccepted(Event):
    type: Literal["reuse_accepted"] = "reuse_accepted"
    reuse: Reuse
    via: str


class ArtifactRefused(Event):
    type: Literal["artifact_refused"] = "artifact_refused"
    head_sha: GitId
    refusal: RefusedReceipt
