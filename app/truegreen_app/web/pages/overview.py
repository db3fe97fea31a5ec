"""A repository's overview and its trends."""

from datetime import UTC, date, datetime, time, timedelta
from itertools import islice

from starlette.responses import Response

from truegreen_app.store.evidence.flakes import most_flaky
from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.ledger.figures import figures_by_day
from truegreen_app.store.ledger.flaky_checks import incidents_by_check, with_latest
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.liveness import running_now
from truegreen_app.store.subjects.subjects import open_merge_groups
from truegreen_app.store.views.history import (
    PAGE_SIZE,
    HistoryFilter,
    history_page,
    recent_bypasses,
)
from truegreen_app.store.views.overview import open_pulls_with_verdicts
from truegreen_app.store.views.public import public_row
from truegreen_app.web.pages import charts
from truegreen_app.web.pages.entry_lines import Line, line_of
from truegreen_app.web.pages.frame import Visit, as_number

REFRESH_SECONDS = 10
RECENT_DAYS = 30
PERIODS = (RECENT_DAYS, 90, 365)
SHOWN = 5
LISTED_FLAKY = 20


def show_overview(visit: Visit) -> Response:
    repository_id, now = visit.repository_id, visit.context.clock()
    first, last = period(visit, RECENT_DAYS)
    with visit.context.database.reading() as session:
        merges = history_page(session, repository_id, HistoryFilter(types=("task_merged",))).rows
        bypasses = _latest(visit, recent_bypasses(session, repository_id, PAGE_SIZE))
        running = running_now(session, repository_id, now)
        return visit.page(
            "overview",
            pulls=open_pulls_with_verdicts(session, repository_id),
            groups=open_merge_groups(session, repository_id),
            running=[each for each in running if each.run_id or visit.member.is_of_team],
            now=now,
            bypasses=[line for line in bypasses if line.at.date() >= first],
            merges=_latest(visit, merges),
            chain=chain_state(session, repository_id),
            days=figures_by_day(session, repository_id, first, last),
            flaky_count=len(incidents_by_check(session, repository_id, first)),
            charts=charts,
            refresh=REFRESH_SECONDS,
        )


def show_trends(visit: Visit) -> Response:
    repository_id, asked = visit.repository_id, as_number(visit.query.get("days", ""))
    first, last = period(visit, asked if asked in PERIODS else RECENT_DAYS)
    midnight = datetime.combine(first, time.min, UTC)
    with visit.context.database.reading() as session:
        incidents = incidents_by_check(session, repository_id, first)
        listed = islice(incidents.items(), LISTED_FLAKY)
        return visit.page(
            "trends",
            days=figures_by_day(session, repository_id, first, last),
            flaky_count=len(incidents),
            flaky_checks=[with_latest(session, repository_id, *each) for each in listed],
            flaky_tests=most_flaky(session, repository_id, LISTED_FLAKY, since=midnight),
            periods=PERIODS,
            charts=charts,
        )


def period(visit: Visit, days: int) -> tuple[date, date]:
    today = visit.context.clock().astimezone(UTC).date()
    return today - timedelta(days=days - 1), today


def _latest(visit: Visit, rows: list[LedgerRow]) -> list[Line]:
    """By when they happened: the sweep may have recorded an old merge last."""
    shown = rows if visit.member.is_of_team else map(public_row, rows)
    return sorted(map(line_of, shown), key=lambda line: line.at, reverse=True)[:SHOWN]
