"""Runs several requests in order, and goes on after a failure so that no red hides another."""

from collections.abc import Callable, Iterator, Sequence

from truegreen_action.ledger.ledger import Ledger
from truegreen_action.ledger.names import keep_names
from truegreen_action.ledger.unrecorded import mark_unrecorded, prepare
from truegreen_action.runner.baseline import measure_baseline
from truegreen_action.runner.changed_tests import wants_base_tests, with_base_tests, with_edits
from truegreen_action.runner.preflight import preflight, refuse_drift
from truegreen_action.runner.prerequisites import with_builds
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.run import no_tests_receipt, run_request
from truegreen_action.runner.workspace import Workspace
from truegreen_core.errors import TruegreenError
from truegreen_core.history.run_events import VerificationExecuted
from truegreen_core.receipts.bounds import fit_name
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

# Told of each command as it starts, and whether that is on the base commit.
Announce = Callable[[RunRequest, bool], None]


def run_requests(
    workspace: Workspace,
    requests: Sequence[RunRequest],
    options: RunOptions,
    *,
    baseline: bool = False,
    announce: Announce = lambda request, on_base: None,
    run: Callable[[Workspace, RunRequest, RunOptions], RunReceipt] = run_request,
) -> Iterator[RunReceipt]:
    """Yields each receipt as its run ends. Once `options.stop` is set, nothing more starts.

    Raises PreflightError before anything runs.
    """
    preflight(workspace.root, requests, options.variables)
    refuse_drift(workspace, requests)
    for request in requests:
        if options.stop.is_set():
            return
        announce(request, False)
        receipt = run(workspace, request, options)
        if baseline and receipt.outcome is Outcome.FAIL and not options.stop.is_set():
            announce(request, True)
            measured = measure_baseline(workspace, request, options, receipt)
            receipt = receipt.model_copy(update={"baseline": measured})
        yield receipt


def run_and_record(
    workspace: Workspace,
    requests: Sequence[RunRequest],
    options: RunOptions,
    *,
    baseline: bool,
    is_whole_gate: bool,
    announce: Announce,
    conclude: Callable[[RunReceipt], None],
) -> tuple[list[RunReceipt], list[RunRequest]]:
    """Runs the requests after their builds. Gives the receipts, and what a stop left unstarted.

    Raises UnwritableLedgerError first, so that nothing runs whose result would be lost.
    """
    requests = with_builds(workspace, requests, options)
    if workspace.repository and requests:
        names = [each.name and fit_name(each.name) for each in requests]
        prepare(Ledger.of(workspace.repository), names)

    def kept(receipt: RunReceipt) -> RunReceipt:
        try:
            record(workspace, receipt)
        finally:
            conclude(receipt)
        return receipt.without_names()

    runs = run_requests(
        workspace, requests, options, baseline=baseline, announce=announce, run=_run_in_clone
    )
    receipts = list(map(kept, runs))
    not_run = requests[len(receipts) :]
    if workspace.policy.tests == "none" and is_whole_gate:
        receipts.append(kept(no_tests_receipt(workspace, options)))
    return receipts, not_run


def _run_in_clone(workspace: Workspace, request: RunRequest, options: RunOptions) -> RunReceipt:
    receipt = with_edits(workspace, request, run_request(workspace, request, options))
    if wants_base_tests(workspace, options, receipt):
        return with_base_tests(workspace, request, options, receipt)
    return receipt


def record(workspace: Workspace, receipt: RunReceipt) -> None:
    """Append the receipt to the local ledger. A folder that is no checkout has none."""
    if workspace.repository:
        branch = workspace.repository.ask("branch", "--show-current")
        ledger = Ledger.of(workspace.repository)
        receipt = keep_names(ledger, receipt)
        event = VerificationExecuted(receipt=receipt, branch=fit_name(branch) if branch else None)
        try:
            ledger.append(event)
        except TruegreenError:
            mark_unrecorded(ledger, receipt)
            raise
