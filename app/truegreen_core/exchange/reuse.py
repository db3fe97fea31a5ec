"""What a job asks the App before it runs a check, and the App's answer."""

from pydantic import Field

from truegreen_core.exchange.refusal import Reply
from truegreen_core.exchange.submission import MAX_ITEMS, JobClaim
from truegreen_core.model import Frozen, GitId
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.bounds import Name, Sha256
from truegreen_core.receipts.receipt import Environment

REUSE_ROUTE = "/api/v1/reuse"


class Wanted(Frozen):
    check: Name
    definition: Name  # as the job's checkout has it
    variant: Name | None = None  # None if any will do
    # A reusable workflow gives all its callers one key, so a default variant needs the job's name.
    is_default_variant: bool = False
    environment: Environment | None = None
    setup: Sha256 | None = None  # the digest of what the workflow would give the check


class Question(Frozen):
    """A field that the App does not know could be a further condition, so it refuses one."""

    job: JobClaim
    commit: GitId  # checked out, and clean
    stage: Stage | None = None  # None takes every wanted check as required
    wanted: tuple[Wanted, ...] = Field(max_length=MAX_ITEMS)


class Original(Reply):
    """The executed pass that a reuse leads back to."""

    id: Name
    url: str = ""
    description: str  # its set, reference and confinement
    duration_ms: int
    passed: int = 0
    skipped: int = 0


class Advice(Reply):
    check: str
    variant: str | None = None
    is_required: bool = True
    original: Original | None = None  # only if it is proven
    reason: str  # a stable code
    explanation: str


class Answer(Reply):
    """It leaves out a check that the governing policy lacks."""

    advice: tuple[Advice, ...]
