"""Which evidence may serve whom. Every reuse passes through these rules."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.planning.history import reads_history
from truegreen_core.policy.policy import Check
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import Environment

_BEFORE_MERGE = (Stage.TASK, Stage.REVIEW, Stage.COMPLETION)


class Reason(StrEnum):
    """Why a check stands as it does."""

    EXECUTED = "executed"
    REUSED = "reused"
    NOT_IN_GATE = "not-in-gate"
    UNAFFECTED = "unaffected"
    NEVER_RUN = "never-run"
    UNCOMMITTED = "uncommitted"
    NOT_GREEN = "not-green"
    FLAKY = "flaky"
    UNTRUSTED = "untrusted"
    OTHER_WORKFLOW = "other-workflow"
    OTHER_DEPLOYMENT = "other-deployment"
    CONFINEMENT = "confinement"
    EXPIRED = "expired"
    INPUTS = "inputs-changed"
    DEFINITION = "definition-changed"
    PLATFORM = "platform-changed"
    TOOLCHAIN = "toolchain-changed"
    ENV = "env-changed"
    SETUP = "setup-changed"
    UNMEASURED = "setup-unmeasured"
    HISTORY = "reads-history"
    OTHER_LEG = "other-leg-unproven"


@dataclass(frozen=True)
class Asker:
    """Who wants to know. `is_own` picks the receipts that decide for its own commit."""

    stage: Stage
    now: datetime
    pulls: frozenset[int] = frozenset()
    is_own: Callable[[Evidence], bool] = lambda _: False
    deployment: str | None = None
    # A developer's environment is compared only with receipts from the same machine.
    compares_environment: Callable[[Evidence], bool] = lambda _: True
    base: str | None = None  # the branch that its change goes into
    # The passes that its own jobs reused, each having found its setup to be the same.
    reused: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Need:
    name: str
    check: Check
    digest: str | None
    variant: str | None = None  # None if any will do
    environment: Environment | None = None  # compared when the asker has one
    is_committed: bool = True  # false when only the working tree has this digest
    setup: str | None = None  # known only to a job


def may_serve(evidence: Evidence, asker: Asker) -> bool:
    """A pull request's evidence is its own until it is queued or merged; a fork's, for ever."""
    if asker.is_own(evidence) or asker.pulls.intersection(evidence.pulls):
        return True
    # Findings that a format check excused as inherited may be another change's own.
    if asker.stage is Stage.MERGE and evidence.receipt.inherited.count:
        return False
    has_landed = evidence.shared or asker.base in evidence.landed_on
    return has_landed and evidence.trust is not Trust.FORK


def accepts(check: Check, stage: Stage, trust: Trust) -> bool:
    """`accept` applies from the merge gate on."""
    source = "local" if trust is Trust.LOCAL else "ci"
    return stage in _BEFORE_MERGE or source in check.accept


def why_unaccepted(evidence: Evidence, need: Need, asker: Asker) -> Reason | None:
    """What keeps this receipt from counting for the check, whatever its outcome and its inputs."""
    check, receipt, producer = need.check, evidence.receipt, evidence.producer
    if not accepts(check, asker.stage, evidence.trust):
        return Reason.UNTRUSTED
    if check.workflow and producer and posixpath.basename(producer.workflow) != check.workflow:
        return Reason.OTHER_WORKFLOW
    if check.post_deploy and (asker.deployment is None or evidence.deployment != asker.deployment):
        return Reason.OTHER_DEPLOYMENT
    if receipt.definition != check.definition:
        return Reason.DEFINITION
    if check.confinement and receipt.confinement not in check.confinement:
        return Reason.CONFINEMENT
    wanted = need.environment if asker.compares_environment(evidence) else None
    return _environment_difference(receipt.environment, wanted)


def why_not_reusable(evidence: Evidence, need: Need, asker: Asker) -> Reason | None:
    """What keeps an accepted pass from standing for another run with the same input digest."""
    setup = evidence.receipt.setup
    if setup is None:
        return Reason.UNMEASURED
    if reads_history(need.check.run) or setup.reads_history:
        return Reason.HISTORY
    if evidence.trust is Trust.LOCAL or asker.stage in _BEFORE_MERGE:
        return None
    is_claimed = evidence.receipt.id in asker.reused
    if not (evidence.covers_other_legs or is_claimed):
        return Reason.OTHER_LEG
    if need.setup:
        return None if setup.digest == need.setup else Reason.SETUP
    if is_claimed or setup.is_constant:
        return None
    # No job is there to compare. A release takes what the default branch or its queue ran.
    return Reason.SETUP if asker.stage is Stage.MERGE or evidence.pulls else None


def is_pass(evidence: Evidence) -> bool:
    """The digest of uncommitted files is self-reported: GitHub never saw them."""
    outcome = evidence.receipt.outcome
    return outcome is Outcome.PASS or (
        outcome is Outcome.PASS_DIRTY and evidence.trust is Trust.LOCAL
    )


def expiry(evidence: Evidence, check: Check) -> datetime | None:
    """The sender's clock can make a receipt older, but never younger."""
    if check.max_age is None:
        return None
    made_at = min(evidence.receipt.started_at, evidence.received_at)
    return made_at + timedelta(seconds=check.max_age)


def _environment_difference(had: Environment, wanted: Environment | None) -> Reason | None:
    if wanted is None or had == wanted:
        return None
    if had.platform != wanted.platform:
        return Reason.PLATFORM
    return Reason.TOOLCHAIN if had.toolchain != wanted.toolchain else Reason.ENV
