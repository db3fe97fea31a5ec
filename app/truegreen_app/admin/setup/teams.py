"""Whether the App can read the teams under a repository's `approvers`."""

from truegreen_app.admin.setup.diagnosis import Result, fault, ok
from truegreen_app.gather.teams import read_teams
from truegreen_app.github.client import RepositoryClient
from truegreen_core.governance import words
from truegreen_core.governance.approvers import unreadable_teams
from truegreen_core.governance.revision import Revision


def check_teams(client: RepositoryClient, revision: Revision) -> list[Result]:
    teams = read_teams(client, revision)
    findings = [words.team_unreadable(*each) for each in unreadable_teams(revision, teams)]
    if teams and not findings:
        return [ok("approvers", "The App can read every team under `approvers`.")]
    return [fault("approvers", f"{each.headline}. {each.found}", each.remedy) for each in findings]
