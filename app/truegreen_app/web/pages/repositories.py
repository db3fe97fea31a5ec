"""The list of a user's repositories."""

from starlette.responses import Response

from truegreen_app.service.sweep.survey import ask_for_surveys
from truegreen_app.store.views.fleet import FLEET_DAYS, MERGES_TO_BE_READY, Readiness, standings
from truegreen_app.store.views.overview import tallies
from truegreen_app.web.pages.frame import Visit
from truegreen_app.web.pages.overview import REFRESH_SECONDS, period


def show_repositories(visit: Visit) -> Response:
    repositories = visit.users.repositories(visit.session.token)
    first, _ = period(visit, FLEET_DAYS)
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
