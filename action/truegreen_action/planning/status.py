"""The local verdict: what the ledger says about this exact commit and working tree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache

from truegreen_action.git.repository import GitError, Repository
from truegreen_action.git.snapshot import Snapshot
from truegreen_action.ledger.events import event_of, receipts_in
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.ledger.unrecorded import still_standing
from truegreen_action.planning.lost_tests import LostTests, finding_text
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.remote import AppUse
from truegreen_action.planning.selection import awaits_commit
from truegreen_action.planning.sources import recent_entries
from truegreen_action.planning.verdict import GateVerdict, gate_verdict
from truegreen_action.runner.environment import measure_environment
from truegreen_action.runner.selection import default_checks
from truegreen_action.runner.workspace import Workspace
from truegreen_core.history.admission_events import VerificationPlanned
from truegreen_core.planning.standing import CheckState
from truegreen_core.planning.standing import Standing as Planned
from truegreen_core.planning.words import explain
from truegreen_core.receipts.bounds import fit_name
from truegreen_core.receipts.describe import short
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

# A check, and its variant or None.
_Key = tuple[str | None, str | None]


class State(StrEnum):
    """From worst to best."""

    FAILED = "failed"
    STALE = "stale"
    MISSING = "missing"
    UNGATED = "ungated"
    PROVEN = "proven"
    NOT_REQUIRED = "not_required"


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
    entries = recent_entries(ledger)
    receipts = still_standing(ledger, receipts_in(entries))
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
    plans = [event for entry in entries if (event := event_of(entry, VerificationPlanned))]
    if plans and any(check.state is not State.PROVEN for check in checks):
        checks = _with_plans(workspace, snapshot, checks, plans)
    checks = _with_lost_tests(workspace, snapshot, checks, plans)
    if policy.tests == "none" or not names:
        checks.append(judge.standing(None, None, unnamed[:1]))
    return Standing(snapshot, tuple(checks), reports)


def _with_lost_tests(
    workspace: Workspace,
    snapshot: Snapshot,
    checks: list[CheckStanding],
    newest_first: Sequence[VerificationPlanned],
) -> list[CheckStanding]:
    """A pass whose lost tests hold the gate is not green, against the base that `run` had."""
    passes = [
        e.receipt for e in checks if e.state is State.PROVEN and e.receipt and e.receipt.tests
    ]
    bases = [each.base for each in passes if each.commit == snapshot.commit]
    bases += (each.base_ref for each in newest_first if each.commit == snapshot.commit)
    if not (passes and bases) or bases[0] == snapshot.commit:
        return checks
    try:
        planner = Planner.open(workspace.root, bases[0], AppUse(offline=True))
    except GitError:  # its base is gone
        return checks
    ids = {each.id for each in passes}
    found = LostTests(planner).findings(
        each for each in planner.available.from_here if each.receipt.id in ids
    )
    held = {each.check: finding_text(each) for each in found if each.blocks}
    return [
        replace(each, state=State.FAILED, reason=held[each.check]) if each.check in held else each
        for each in checks
    ]


def _with_plans(
    workspace: Workspace,
    snapshot: Snapshot,
    checks: Sequence[CheckStanding],
    newest_first: Sequence[VerificationPlanned],
) -> list[CheckStanding]:
    """What a plain `run` reused or left out holds for the commit and tree that it planned for."""
    here = (snapshot.commit, snapshot.tree)
    recorded = next((each for each in newest_first if (each.commit, each.tree) == here), None)
    if recorded:
        settled = _still_settled(workspace, recorded)
        return [
            _settled(
                check, settled.get((check.check, check.variant), settled.get((check.check, None)))
            )
            for check in checks
        ]
    last = newest_first[0]
    drift = _drift(snapshot, last.commit, [last.tree])
    left_out = {line.check for line in last.checks if line.state is CheckState.NOT_REQUIRED}
    # A check that ran by name on this tree shows that the last plan is not the verdict in hand.
    is_in_hand = all(check.state in (State.MISSING, State.STALE) for check in checks)
    return [
        CheckStanding(check.check, check.variant, State.STALE, drift)
        if is_in_hand and check.state is State.MISSING and check.check in left_out
        else check
        for check in checks
    ]


def _still_settled(workspace: Workspace, recorded: VerificationPlanned) -> dict[_Key, Planned]:
    """The record is judged again, since a receipt can expire and a toolchain can change."""
    try:
        planner = Planner.open(workspace.root, recorded.base_ref)
    except GitError:  # its base is gone
        return {}
    plan = planner.plan(recorded.stage)
    if gate_verdict(plan, planner.policy) is GateVerdict.UNGATED and planner.policy.tests is None:
        return {}
    met = (CheckState.PROVEN, CheckState.NOT_REQUIRED)
    were_met = {(line.check, line.variant) for line in recorded.checks if line.state in met}
    return {
        key: each
        for check in plan.checks
        for each in check.standings
        if (key := (check.name, each.need.variant)) in were_met
        and each.is_met
        and not awaits_commit(each)
    }


def _settled(check: CheckStanding, planned: Planned | None) -> CheckStanding:
    if planned is None or check.state is State.PROVEN:
        return check
    if planned.evidence:
        reason = "Its inputs are those of this commit, so it was not run again."
        receipt = planned.evidence.receipt
        return CheckStanding(check.check, check.variant, State.PROVEN, reason, receipt)
    # A failure on this very tree is shown, whichever gate needs the check.
    outcome = check.receipt.outcome if check.receipt else None
    if check.state is State.FAILED and outcome is not Outcome.PASS_DIRTY:
        return check
    return CheckStanding(check.check, check.variant, State.NOT_REQUIRED, explain(planned))


def _drift(snapshot: Snapshot, commit: str | None, trees: Sequence[str | None]) -> str:
    if commit != snapshot.commit:
        old, new = (short(each or "no commit") for each in (commit, snapshot.commit))
        return f"HEAD moved from {old} to {new}."
    return "" if snapshot.tree in trees else "The working tree changed since it ran."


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
        trees = (receipt.tree_before, receipt.tree_after)
        if drift := _drift(self._snapshot, receipt.commit, trees):
            return drift
        return self._why_unacceptable(name, receipt) if name else ""

    def _why_unacceptable(self, name: str, receipt: RunReceipt) -> str:
        check = self._checks[name]
        age = (datetime.now(UTC) - receipt.started_at).total_seconds()
        if receipt.definition != check.definition:
            return "Its definition changed since it ran."
        if receipt.environment != self._environment(name):
            return "Its platform, `toolchain`, installed packages or `env` changed since it ran."
        if receipt.is_green and check.max_age is not None and age > check.max_age:
            return "Its receipt is older than `max-age`."
        if receipt.is_green and check.confinement and receipt.confinement not in check.confinement:
            return f"It ran with the confinement `{receipt.confinement}`, which the check refuses."
        return ""
