"""Who may do what in a repository, and which checks a branch requires."""

from contextlib import suppress
from dataclasses import dataclass

from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.optional_permissions import with_optional_permission
from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession, quoted

_ANY_APP = -1


@dataclass(frozen=True)
class RequiredCheck:
    name: str
    app_id: int | None  # None when anyone may report it
    source: str


class _Permission(Reply):
    permission: str


class _Member(Reply):
    login: str


class _Requirement(Reply):
    context: str
    integration_id: int | None = None  # in a ruleset
    app_id: int | None = None  # in classic protection


class _RuleParameters(Reply):
    required_status_checks: tuple[_Requirement, ...] = ()


class _Rule(Reply):
    type: str
    ruleset_id: int | None = None
    parameters: _RuleParameters | None = None


class _ClassicChecks(Reply):
    enforcement_level: str = ""
    contexts: tuple[str, ...] = ()
    checks: tuple[_Requirement, ...] = ()


class _Protection(Reply):
    required_status_checks: _ClassicChecks | None = None


class _Branch(Reply):
    protection: _Protection = _Protection()


class Access:
    def __init__(self, session: ApiSession, root: str) -> None:
        self._session = session
        self._root = root

    def permission(self, login: str) -> str:
        """One of admin, write, read and none."""
        path = f"{self._root}/collaborators/{quoted(login)}/permission"
        for _ in range(2):  # one 404 does not show that the account is gone
            with suppress(NotFoundError):
                return self._session.get(path, _Permission).permission
        return "none"

    def team_members(self, organisation: str, slug: str) -> list[str]:
        """With those of its child teams. It takes the Members permission."""
        path = f"orgs/{quoted(organisation)}/teams/{quoted(slug)}/members"
        members = with_optional_permission(self._session, path, _Member)
        return [member.login for member in members]

    def checks_required_by_rulesets(self, branch: str) -> list[RequiredCheck]:
        """From the active rulesets of the repository and its organisation."""
        rules = self._session.pages(f"{self._root}/rules/branches/{quoted(branch)}", _Rule)
        return [
            RequiredCheck(check.context, check.integration_id, f"ruleset {rule.ruleset_id}")
            for rule in rules
            if rule.type == "required_status_checks" and rule.parameters
            for check in rule.parameters.required_status_checks
        ]

    def checks_required_by_protection(self, branch: str) -> list[RequiredCheck]:
        """From the branch's own summary, which needs no Administration permission."""
        reply = self._session.get(f"{self._root}/branches/{quoted(branch)}", _Branch)
        classic = reply.protection.required_status_checks
        if classic is None or classic.enforcement_level == "off":
            return []
        apps: dict[str, int | None] = dict.fromkeys(classic.contexts)
        apps |= {c.context: None if c.app_id == _ANY_APP else c.app_id for c in classic.checks}
        return [RequiredCheck(name, app, "branch protection") for name, app in apps.items()]
