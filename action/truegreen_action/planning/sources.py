"""Where a plan's evidence and requests come from, and where a new request goes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from truegreen_action.git.repository import Repository
from truegreen_action.ledger.events import event_of
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.ledger.unrecorded import still_standing
from truegreen_action.planning.change import Change
from truegreen_action.planning.remote import AppUse, fetch_bundle
from truegreen_core.errors import TruegreenError
from truegreen_core.facts.decisions import Request
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.history.admission_events import VerificationRequested
from truegreen_core.history.chain import Entry
from truegreen_core.history.run_events import VerificationExecuted
from truegreen_core.planning.requests import open_requests, request_key
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

if TYPE_CHECKING:
    from truegreen_core.exchange.bundle import Bundle

# An older pass reads as missing, which keeps a plan fast and errs towards running again.
ENTRIES_CONSIDERED = 2_000


@dataclass(frozen=True)
class AvailableEvidence:
    from_here: tuple[Evidence, ...] = ()  # oldest first
    branches: Mapping[str, str | None] = field(default_factory=dict)  # of those, by receipt id
    # From other machines, so never compared with this machine's environment.
    from_elsewhere: tuple[Evidence, ...] = ()
    requests: tuple[Request, ...] = ()
    pulls: frozenset[int] = frozenset()  # the pull requests whose own evidence serves this branch
    bundle: "Bundle | None" = None  # None with no App, offline, or after a fault
    app_fault: str = ""  # why a configured App gave no bundle

    @property
    def unsent_requests(self) -> list[Request]:
        """Those made offline or before the pull request existed, which its gate lacks."""
        if self.bundle is None or not self.bundle.pulls:
            return []
        sent = {request_key(each)[1] for each in self.bundle.requests}
        return [each for each in open_requests(self.requests) if request_key(each)[1] not in sent]


def gather(
    repository: Repository, change: Change, digests: Mapping[str, str], use: AppUse
) -> AvailableEvidence:
    available = _from_ledger(repository, change, digests)
    try:
        bundle = fetch_bundle(repository, change, digests, use)
    except TruegreenError as error:
        return replace(available, app_fault=str(error))
    if bundle is None:
        return available
    # The ledger has a copy of each request that went to the App, where it may since have changed.
    at_the_app = set(map(request_key, bundle.requests))
    only_here = (each for each in available.requests if request_key(each) not in at_the_app)
    return replace(
        available,
        from_elsewhere=bundle.evidence,
        requests=(*only_here, *bundle.requests),
        pulls=frozenset(pull.number for pull in bundle.pulls),
        bundle=bundle,
    )


def _from_ledger(
    repository: Repository, change: Change, digests: Mapping[str, str]
) -> AvailableEvidence:
    ledger = Ledger.of(repository)
    recent = recent_entries(ledger)[::-1]
    is_whole = len(recent) < ENTRIES_CONSIDERED
    older = () if is_whole else islice(ledger.entries(), recent[0].sequence - 1)
    entries = [*(each for each in older if _never_ages(each, digests)), *recent]
    runs = [event for entry in entries if (event := event_of(entry, VerificationExecuted))]
    return AvailableEvidence(
        from_here=tuple(map(_as_evidence, still_standing(ledger, (e.receipt for e in runs)))),
        branches={each.receipt.id: each.branch for each in runs},
        requests=_requests_for(repository, change, entries),
    )


def _never_ages(entry: Entry, digests: Mapping[str, str]) -> bool:
    """A request stays open, and a failure on today's inputs makes a later pass flaky."""
    receipt = entry.event.get("receipt")
    if not isinstance(receipt, dict):
        return event_of(entry, VerificationRequested) is not None
    is_on_these_inputs = receipt.get("inputs_digest") in digests.values()
    return is_on_these_inputs and receipt.get("outcome") == Outcome.FAIL


def submit_request(repository: Repository, change: Change, request: Request) -> None:
    Ledger.of(repository).append(VerificationRequested(request=request, branch=change.branch))


def recent_entries(ledger: Ledger) -> Sequence[Entry]:
    """Newest first, and verified."""
    return list(islice(ledger.newest_first(), ENTRIES_CONSIDERED))


def _as_evidence(receipt: RunReceipt) -> Evidence:
    return Evidence(
        receipt=receipt,
        trust=Trust.LOCAL,
        received_at=receipt.started_at,
        inputs_digest=receipt.inputs_digest,
        head_sha=receipt.commit,
        shared=True,
    )


def _requests_for(
    repository: Repository, change: Change, entries: Iterable[Entry]
) -> tuple[Request, ...]:
    """Those made on this branch, or on one of the change's commits under any other name."""
    events = [event for entry in entries if (event := event_of(entry, VerificationRequested))]
    if not events:
        return ()
    listed = repository.ask("rev-list", f"{change.base}..HEAD") if change.base else None
    commits, head = set((listed or "").split()), repository.head()
    return tuple(
        event.request
        for event in events
        if event.request.head_sha in commits
        or (event.branch == change.branch if event.branch else event.request.head_sha == head)
    )
