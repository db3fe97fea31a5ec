"""The fleet view, as the home page shows it."""

from datetime import UTC, date, timedelta

from truegreen_app.service.sweep.survey import ask_for_surveys
from truegreen_app.service.users import Users
from truegreen_app.store.views.fleet import FLEET_DAYS, Standing, standings
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.users import user_token
from truegreen_core.exchange.refusal import Reply


class Fleet(Reply):
    since: date
    is_refreshing: bool  # modes and rules are being read from GitHub: ask again later
    repositories: tuple[Standing, ...]


def show_fleet(call: Call) -> Fleet:
    """Each of the user's repositories: its mode, whether the check is required, and 30 days."""
    users: Users = call.request.app.state.service.users
    rows = users.repositories(user_token(call))
    since = call.context.clock().astimezone(UTC).date() - timedelta(days=FLEET_DAYS - 1)
    is_refreshing = ask_for_surveys(call.context, rows)
    with call.context.database.reading() as session:
        found = tuple(standings(session, rows, since))
    return Fleet(since=since, is_refreshing=is_refreshing, repositories=found)
