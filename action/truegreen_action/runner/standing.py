"""The local verdict: what the ledger says about this exact commit and working tree."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from itertools import islice

from truegreen_action.git.repository import Repository
from truegreen_action.git.snapshot import Snapshot
from truegreen_action.ledger.events import receipts_in
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.runner.environment import measure_environment
from truegreen_action.runner.selection import default_checks
from truegreen_action.runner.workspace import Workspace
from truegreen_core.receipts.bounds import fit_name
from truegreen_core.receipts.describe import short
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

# An older receipt reads as missing, which keeps `status` fast and errs towards running again.
_RECEIPTS_CONSIDERED = 1_000


class State(StrEnum):
    """From worst to best."""

    FAILED = "failed"
    STALE = "stale"
    MISSING = "missing"
    UNGATED = "ungated"
    PROVEN = "proven"


@dataclass(frozen=True)
class CheckStanding:
    check: str | None  # None for an ad hoc command, or for `tests: none`
    variant: str | None  # None if any will do
    state: State
    reason: str = ""
    receipt: RunReceipt | None = None


@dataclass(frozen=True)
class Standing:
    snapshot: Snapshot
    checks: tuple[CheckStanding, ...]
    reports: tuple[str, ...] = ()  # an ad hoc run's, which the snapshot leaves out

    @property
    def state(self) -> State:
        return min((check.state for check in self.checks), key=list(State).index)


def local_standing(
    workspace: Workspace, repository: Repository, variables: Mapping[str, str]
) -> Standing:
    """Judges the policy's checks or, if it has none, the last ad hoc run."""
    ledger, policy = Ledger.of(repository), workspace.policy
    receipts = list(islice(receipts_in(ledger.newest_first()), _RECEIPTS_CONSIDERED))
    names = default_checks(workspace)
    unnamed = [receipt for receipt in receipts if receipt.check is None]
    if policy.tests == "none":
        unnamed = [receipt for receipt in unnamed if receipt.outcome is Outcome.NO_TESTS]
    reports = unnamed[0].reports if unnamed and not names else ()
    snapshot = workspace.snapshot(reports)
    assert snapshot is not None, "a checkout always has a snapshot"
    judge = _Judge(workspace, snapshot, variables)
    checks = [
        judge.standing(name, variant, [each for each in receipts if each.check == fit_name(name)])
        for name in names
        for variant in policy.checks[name].variants or (None,)
    ]
    if policy.tests == "none" or not names:
        checks.append(judge.standing(None, None, unnamed[:1]))
    return Standing(snapshot, tuple(checks), reports)


class _Judge:
    def __init__(
        self, workspace: Workspace, snapshot: Snapshot, variables: Mapping[str, str]
    ) -> None:
        self._checks = workspace.policy.checks
        self._snapshot = snapshot
        self._environment = cache(
            lambda name: measure_environment(self._checks[name], workspace.root, variables)
        )

    def standing(
        self, name: str | None, variant: str | None, newest_first: Iterable[RunReceipt]
    ) -> CheckStanding:
        receipts = [each for each in newest_first if variant in (None, each.variant)]
        if not receipts:
            return CheckStanding(name, variant, State.MISSING, "It has not been run.")
        latest = {e.variant: e for e in reversed(receipts) if not self._why_stale(name, e)}
        if not latest:
            reason = self._why_stale(name, receipts[0])
            return CheckStanding(name, variant, State.STALE, reason, receipts[0])
        # One variant's pass does not make up for another's failure.
        fresh = min(latest.values(), key=lambda receipt: receipt.is_green)
        states = {Outcome.PASS: State.PROVEN, Outcome.NO_TESTS: State.UNGATED}
        return CheckStanding(name, variant, states.get(fresh.outcome, State.FAILED), "", fresh)

    def _why_stale(self, name: str | None, receipt: RunReceipt) -> str:
        if receipt.commit != self._snapshot.commit:
            old, new = (
                short(each or "no commit") for each in (receipt.commit, self._snapshot.commit)
            )
            return f"HEAD moved from {old} to {new}."
        if self._snapshot.tree not in (receipt.tree_before, receipt.tree_after):
            return "The working tree changed since it ran."
        return self._why_unacceptable(name, receipt) if name else ""

    def _why_unacceptable(self, name: str, receipt: RunReceipt) -> str:
        check = self._checks[name]
        age = (datetime.now(UTC) - receipt.started_at).total_seconds()
        if receipt.definition != check.definition:
            return "Its definition changed since it ran."
        if receipt.environment != self._environment(name):
            return "Its platform, `toolchain` or `env` changed since it ran."
        if receipt.is_green and check.max_age is not None and age > check.max_age:
            return "Its receipt is older than `max-age`."
        if receipt.is_green and check.confinement and receipt.confinement not in check.confinement:
            return f"It ran with the confinement `{receipt.confinement}`, which the check refuses."
        return ""
