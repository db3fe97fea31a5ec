"""Who may approve a loss. The base's tip says so, whatever the change does to `approvers`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from truegreen_core.facts.decisions import Team
from truegreen_core.governance.revision import Revision, policy_of


@dataclass(frozen=True)
class Approvers:
    entries: tuple[str, ...]  # logins and `@org/team`s. With none, write access is enough
    teams: Sequence[Team] = ()

    def include(self, login: str) -> bool:
        logins = (*self.entries, *(each for team in self.teams for each in team.members))
        return not self.entries or login.lower() in map(str.lower, logins)

    @property
    def match_nobody(self) -> bool:
        unreadable = {team.name for team in self.teams if team.problem}
        return bool(self.entries) and unreadable.issuperset(self.entries)


def teams_named(revision: Revision) -> list[str]:
    return [entry for entry in policy_of(revision).approvers if entry.startswith("@")]


def unreadable_teams(revision: Revision, teams: Sequence[Team]) -> Iterator[tuple[Team, str]]:
    """Each with the place at which the policy names it."""
    for team in teams:
        if team.problem and (path := revision.policy_path):
            lines = (revision.content(path) or b"").splitlines()
            numbers = (n for n, line in enumerate(lines, 1) if team.name.encode() in line)
            line = next(numbers, None)
            yield team, f"{path}:{line}" if line else f"the policy that {path} extends"
