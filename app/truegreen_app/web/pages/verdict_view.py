"""A verdict as every page lays it out: the lead, then its findings by topic."""

from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.views.public import public_evidence
from truegreen_app.web.pages.frame import Visit
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.verdict import topics
from truegreen_core.verdict.findings import Finding
from truegreen_core.verdict.verdict import Verdict

# Each costs a read, and a matrix can fail in every leg.
FAILURES_READ = 4


@dataclass(frozen=True)
class Shown:
    place: int  # in the verdict, counted from 1
    finding: Finding
    failed: RunReceipt | None  # its receipt, if that names failing tests


def verdict_view(session: Session, visit: Visit, verdict: Verdict) -> dict[str, Any]:
    red = [each.evidence for each in verdict.findings if each.blocks and each.evidence]
    failed = {each: _with_failing_tests(session, visit, each) for each in red[:FAILURES_READ]}
    shown = {
        id(each): Shown(place, each, failed.get(each.evidence or "") if each.blocks else None)
        for place, each in enumerate(verdict.findings, 1)
    }
    return {
        "verdict": verdict,
        "lead": shown.get(id(topics.lead_of(verdict))),
        "summary": topics.LEADS.get(verdict.state, ""),
        "losses": topics.losses_of(verdict),
        "losses_title": topics.LOSSES_TITLE,
        "sections": [
            (
                topic.name.lower().replace("_", "-"),
                topics.title_of(topic, verdict),
                [shown[id(each)] for each in findings],
            )
            for topic, findings in topics.by_topic(verdict).items()
            if findings
        ],
    }


def _with_failing_tests(session: Session, visit: Visit, receipt_id: str) -> RunReceipt | None:
    """A verdict holds no messages: they are output, which only the team may read."""
    row = session.get(EvidenceRow, (visit.repository_id, receipt_id))
    if row is None:
        return None
    receipt = (row.whole if visit.member.is_of_team else public_evidence(row.whole)).receipt
    return receipt if receipt.tests and receipt.tests.failing else None
