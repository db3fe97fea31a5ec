"""Reads the teams that the policy lists under `approvers`."""

from collections.abc import Collection

from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import (
    BadCredentialsError,
    ForbiddenError,
    InstallationError,
    NotFoundError,
)
from truegreen_core.facts.decisions import Team
from truegreen_core.governance.approvers import teams_named
from truegreen_core.governance.revision import Revision


def read_teams(
    client: RepositoryClient, revision: Revision, among: Collection[str] = ()
) -> tuple[Team, ...]:
    """Only the members `among` these logins are kept: who is in a team is not public."""
    return tuple(_team(client, name, among) for name in teams_named(revision))


def _team(client: RepositoryClient, name: str, among: Collection[str]) -> Team:
    organisation, _, slug = name.removeprefix("@").partition("/")
    if organisation.lower() != client.full_name.partition("/")[0].lower():
        return Team(name=name, problem="foreign")
    try:
        members = client.access.team_members(organisation, slug)
    except (BadCredentialsError, InstallationError):
        raise
    except ForbiddenError:
        return Team(name=name, problem="forbidden")
    except NotFoundError:
        return Team(name=name, problem="unknown")
    return Team(name=name, members=tuple(login for login in members if login in among))
