"""A repository's settings, branches, tags and deployments."""

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.http.access import NOT_ACCESSIBLE, grants
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes
from truegreen_simulator.payloads import accounts, git, releases
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.branches import HEADS, TAGS

routes = Routes()


@routes.repository("GET", "metadata")
def get_repository(call: Call) -> Json:
    described = accounts.repository(call.repo)
    if call.caller.is_person:
        described["permissions"] = accounts.role_permissions(call.repo.role(call.caller.login))
    return described


@routes.repository("GET /collaborators/{login}/permission", "metadata", members_only=True)
def get_permission(call: Call) -> Json:
    login = call.params["login"]
    if login not in call.github.accounts and login not in call.repo.collaborators:
        raise ApiError(404, f"{login} is not a user")
    role = call.repo.role(login)
    details = {"role_name": role, "permissions": accounts.role_permissions(role)}
    return {
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "role_name": role,
        "user": accounts.user(call.github, login) | details,
    }


@routes.api("GET /orgs/{org}/teams/{slug}/members", "members")
def list_team_members(call: Call) -> list[Json]:
    caller, organisation = call.caller, call.params["org"].lower()
    if caller.kind == "anonymous":
        raise ApiError(401, "Requires authentication")
    installation = caller.installation
    is_granted = (
        installation
        and installation.account.lower() == organisation
        and grants(caller.permissions, "members")
    )
    if caller.kind != "personal" and not is_granted:
        raise ApiError(403, NOT_ACCESSIBLE)
    members = found(call.github.teams.get(f"{organisation}/{call.params['slug'].lower()}"))
    return call.page(members, lambda login: accounts.user(call.github, login))


@routes.repository("GET /rules/branches/{branch:path}", "metadata")
def list_rules(call: Call) -> list[Json]:
    return call.page(call.repo.rules.for_branch(call.params["branch"]), dict)


@routes.repository("GET /branches/{branch:path}", "contents")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call.params["branch"]
    required = repo.rules.protections.get(name)
    nothing = {"enforcement_level": "off", "contexts": [], "checks": []}
    return {
        "name": name,
        "commit": git.commit(repo, found(repo.refs.get(HEADS + name))),
        "protected": bool(required or repo.rules.for_branch(name)),
        "protection": {"enabled": bool(required), "required_status_checks": required or nothing},
        "protection_url": f"{repo.url}/branches/{name}/protection",
        "_links": {"self": f"{repo.url}/branches/{name}", "html": f"{repo.html_url}/tree/{name}"},
    }


@routes.repository("GET /tags", "contents")
def list_tags(call: Call) -> list[Json]:
    def tag(name: str) -> Json:
        commit = git.commit_link(call.repo, call.commit(TAGS + name))
        archives = accounts.links(call.repo.url, "zipball tarball")
        return {"name": name, "node_id": f"REF_{name}", "commit": commit, **archives}

    names = (ref.removeprefix(TAGS) for ref in call.repo.refs if ref.startswith(TAGS))
    return call.page(sorted(names, reverse=True), tag)


@routes.repository("GET /deployments", "deployments")
def list_deployments(call: Call) -> list[Json]:
    matching = call.filtered(
        call.repo.deployments[::-1],
        sha=lambda each: each.run.trigger.head_sha,
        ref=lambda each: each.run.trigger.head_branch,
        environment=lambda each: each.environment,
    )
    return call.page(matching, releases.deployment)
