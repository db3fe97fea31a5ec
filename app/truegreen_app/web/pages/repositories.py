"""The list of a user's repositories, and each one's overview, plans and trends."""

from datetime import UTC, date, timedelta

from starlette.responses import Response

from truegreen_app.service.sweep.survey import ask_for_surveys
from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.ledger.figures import figures_by_day
from truegreen_app.store.liveness import running_now
from truegreen_app.store.subjects.subjects import open_merge_groups
from truegreen_app.store.views.fleet import FLEET_DAYS, MERGES_TO_BE_READY, Readiness, standings
from truegreen_app.store.views.history import (
    MAX_PLAN_EVENTS,
    HistoryFilter,
    history_page,
    plan_entries,
    recent_bypasses,
    recent_plan_names,
)
from truegreen_app.store.views.overview import open_pulls_with_verdicts, tallies
from truegreen_app.web.pages import charts
from truegreen_app.web.pages.event_lines import line_of
from truegreen_app.web.pages.frame import Visit, as_number
from truegreen_core.history.plans import rebuild_plans

REFRESH_SECONDS = 10
RECENT_DAYS = 30
PERIODS = (RECENT_DAYS, 90, 365)
SHOWN = 5
LISTED_PLANS = 30


def show_repositories(visit: Visit) -> Response:
    repositories = visit.users.repositories(visit.session.token)
    first, _ = _period(visit, FLEET_DAYS)
    is_refreshing = ask_for_surveys(visit.context, repositories)
    with visit.context.database.reading() as session:
        found = tallies(session, [row.id for row in repositories])
        listed = standings(session, repositories, first)
    groups = {key: [each for each in listed if each.readiness is key] for key in Readiness}
    return visit.page(
        "home",
        fleet={key.value: group for key, group in groups.items() if group},
        tallies=found,
        recent_days=FLEET_DAYS,
        enough=MERGES_TO_BE_READY,
        **({"refresh": REFRESH_SECONDS} if is_refreshing else {}),
    )


def show_overview(visit: Visit) -> Response:
    repository_id, now = visit.repository_id, visit.context.clock()
    first, last = _period(visit, RECENT_DAYS)
    with visit.context.database.reading() as session:
        merged = HistoryFilter(types=("task_merged",))
        merges = history_page(session, repository_id, merged, limit=SHOWN).rows
        bypasses = recent_bypasses(session, repository_id, SHOWN)
        running = running_now(session, repository_id, now)
        return visit.page(
            "overview",
            pulls=open_pulls_with_verdicts(session, repository_id),
            groups=open_merge_groups(session, repository_id),
            running=[each for each in running if each.run_id or visit.member.is_of_team],
            now=now,
            bypasses=[line_of(row) for row in bypasses if row.at.date() >= first],
            merges=[line_of(row) for row in merges],
            chain=chain_state(session, repository_id),
            days=figures_by_day(session, repository_id, first, last),
            charts=charts,
            refresh=REFRESH_SECONDS,
        )


def show_trends(visit: Visit) -> Response:
    repository_id, asked = visit.repository_id, as_number(visit.query.get("days", ""))
    length = asked if asked in PERIODS else RECENT_DAYS
    with visit.context.database.reading() as session:
        days = figures_by_day(session, repository_id, *_period(visit, length))
    return visit.page("trends", days=days, periods=PERIODS, charts=charts)


def show_plans(visit: Visit) -> Response:
    visit.member.require_team()
    repository_id = visit.repository_id
    with visit.context.database.reading() as session:
        names = recent_plan_names(session, repository_id, LISTED_PLANS)
        name = visit.query.get("name") or next(iter(names), "")
        entries = plan_entries(session, repository_id, name) if name else []
    plan = next((each for each in rebuild_plans(entries) if each.plan_name == name), None)
    is_cut = len(entries) >= MAX_PLAN_EVENTS
    return visit.page("plans", names=names, name=name, plan=plan, is_cut=is_cut)


def _period(visit: Visit, days: int) -> tuple[date, date]:
    today = visit.context.clock().astimezone(UTC).date()
    return today - timedelta(days=days - 1), today
