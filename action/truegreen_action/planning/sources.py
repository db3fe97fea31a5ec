"""Where a plan's evidence and requests come from, and where a new request goes.

This is the one place that knows of sources. The App's evidence belongs in `Known.from_elsewhere`
and its requests in `Known.requests`; `submit_request` is where a request is forwarded to it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from truegreen_action.git.repository import Repository
from truegreen_action.ledger.events import event_of, receipts_in
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.planning.change import Change
from truegreen_core.facts.decisions import Request
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.history.admission_events import VerificationRequested
from truegreen_core.history.chain import Entry
from truegreen_core.receipts.receipt import RunReceipt

# An older receipt reads as missing, which keeps a plan fast and errs towards running again.
ENTRIES_CONSIDERED = 2_000


@dataclass(frozen=True)
class Known:
    from_here: tuple[Evidence, ...] = ()  # oldest first
    # From other machines, so never compared with this machine's environment.
    from_elsewhere: tuple[Evidence, ...] = ()
    requests: tuple[Request, ...] = ()
    pulls: frozenset[int] = frozenset()  # the pull requests whose own evidence serves this branch


def gather(repository: Repository, change: Change) -> Known:
    ledger = Ledger.of(repository)
    recent = recent_entries(ledger)[::-1]
    # A request stays open however old it is.
    everything = recent if len(recent) < ENTRIES_CONSIDERED else ledger.entries()
    return Known(
        from_here=tuple(map(_as_evidence, receipts_in(recent))),
        requests=_requests_for(repository, change, everything),
    )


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
