"""One entry of a repository's ledger, such as a merge."""

import json
from datetime import datetime

from starlette.responses import Response

from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.gates.stage_verdicts import StageVerdictRow
from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.views.history import SCAN, HistoryFilter, history_page, latest_union
from truegreen_app.store.views.public import public_evidence, public_row
from truegreen_app.web.pages.entry_lines import lines_of
from truegreen_app.web.pages.frame import Visit, not_found
from truegreen_app.web.pages.release import show_stage_verdict
from truegreen_app.web.pages.rendering import see_other
from truegreen_core.facts.evidence import Evidence
from truegreen_core.facts.stages import LateGate
from truegreen_core.history.listing import DELIVERY_TYPES
from truegreen_core.history.sync_events import happening
from truegreen_core.planning.words import describe_evidence

DESCRIBED_RECEIPTS = 20


def show_entry(visit: Visit) -> Response:
    repository_id = visit.repository_id
    with visit.context.database.reading() as session:
        row = session.get(LedgerRow, (repository_id, visit.number("sequence")))
        if row is None:
            raise not_found()
        is_of_team = visit.member.is_of_team
        row = row if is_of_team else public_row(row)
        entry, union = row.entry, None
        [line] = lines_of(session, repository_id, [row])
        seen = happening(entry)
        if seen.synced_by:
            visit.member.require_team()
        event = seen.event
        if is_of_team and row.type == "task_merged" and "base_sha" in event:
            union = latest_union(session, repository_id, event["head_sha"], event["base_sha"])
        if staged := session.get(StageVerdictRow, (repository_id, row.sequence)):
            return show_stage_verdict(session, visit, staged, entry)
        cited = event["evidence"][:DESCRIBED_RECEIPTS] if row.type == "task_merged" else ()
        stored = (session.get(EvidenceRow, (repository_id, each)) for each in cited)
        shown = (e.whole if is_of_team else public_evidence(e.whole) for e in stored if e)
        receipts = {each.receipt.id: _in_words(each) for each in shown}
        chain = chain_state(session, repository_id)
    return visit.page(
        "merge" if row.type in DELIVERY_TYPES else "entry",
        line=line,
        entry=entry,
        event=event,
        merged_at=datetime.fromisoformat(event["merged_at"]) if "merged_at" in event else None,
        union=union,
        receipts=receipts,
        chain=chain,
        as_json=json.dumps(entry.event, indent=2, ensure_ascii=False),
    )


def show_release(visit: Visit) -> Response:
    """Where the release check's Details link leads: the latest release verdict on a commit."""
    repository_id = visit.repository_id
    wanted = HistoryFilter(types=("stage_verdict_reached",), commit=visit.hex_id("sha"))
    with visit.context.database.reading() as session:
        rows = history_page(session, repository_id, wanted, limit=SCAN).rows
    latest = next((row for row in rows if row.entry.event["gate"] == LateGate.RELEASE), None)
    if latest is None:
        raise not_found()
    return see_other(f"{visit.here}/history/{latest.sequence}")


def _in_words(evidence: Evidence) -> tuple[str, str]:
    receipt = evidence.receipt
    return receipt.check or receipt.command, describe_evidence(evidence)
