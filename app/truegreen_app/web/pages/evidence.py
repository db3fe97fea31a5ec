"""One run receipt in full, with the places where it stood in for another run."""

from starlette.responses import Response

from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.flakes import flakes_shown_by
from truegreen_app.store.evidence.reuses import reuses_of
from truegreen_app.store.ledger.flaky_checks import check_flake_of
from truegreen_app.store.subjects.subjects import is_open_head, pulls_that_had_head
from truegreen_app.store.views.public import public_evidence
from truegreen_app.store.views.release_reuses import releases_that_reused
from truegreen_app.web.pages.frame import Visit, not_found
from truegreen_core.facts.evidence import Trust
from truegreen_core.history.listing import MAX_SAVED_MS
from truegreen_core.receipts import describe

_TRUST = {
    Trust.CI: "It came from a workflow run of this repository.",
    Trust.FORK: "It came from a fork's run, so it serves only its own pull request.",
    Trust.LOCAL: "It is self-reported from a developer's machine.",
}


def show_evidence(visit: Visit) -> Response:
    repository_id, receipt_id = visit.repository_id, visit.hex_id("receipt")
    with visit.context.database.reading() as session:
        row = session.get(EvidenceRow, (repository_id, receipt_id))
        if row is None:
            raise not_found()
        reuses, by_jobs = reuses_of(session, repository_id, receipt_id)
        releases = releases_that_reused(session, repository_id, receipt_id)
        check_flake = check_flake_of(session, repository_id, receipt_id)
        test_flakes = flakes_shown_by(session, repository_id, receipt_id)
        is_open = is_open_head(session, repository_id, row.head_sha or "")
        numbers = list(pulls_that_had_head(session, repository_id, row.head_sha or ""))
    evidence = row.whole if visit.member.is_of_team else public_evidence(row.whole)
    reuse_count = by_jobs + len(releases)
    return visit.page(
        "evidence",
        evidence=evidence,
        receipt=evidence.receipt,
        describe=describe,
        shows_output=visit.member.is_of_team,
        trust=_TRUST[evidence.trust],
        job_url=row.job_url,
        numbers=numbers,
        # Once its pull request has moved on or ended, there is nothing left to do about it.
        has_next_step=is_open or not numbers,
        check_flake=check_flake,
        test_flakes=test_flakes,
        reuses=reuses,
        releases=releases,
        reuse_count=reuse_count,
        saved_ms=reuse_count * min(evidence.receipt.duration_ms, MAX_SAVED_MS),
    )
