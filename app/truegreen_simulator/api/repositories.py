"""A repository's settings, branches, releases and deployments."""

from starlette.responses import Response

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.http.access import NOT_ACCESSIBLE, grants
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes, created
from truegreen_simulator.payloads import accounts, git, releases
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.branches import HEADS, TAGS
from truegreen_simulator.state.releases import Release

routes = Routes()


@routes.repository("GET", "metadata")
def get_repository(call: Call) -> Json:
    described = accounts.repository(call.repo)
    if call.caller.is_person:
        described["permissions"] = accounts.role_permissions(call.repo.role(call.caller.login))
    return described


@routes.repository("GET /hash-algorithm", "metadata")
def get_hash_algorithm(call: Call) -> Json:
    return {"hash_algorithm": "sha1"}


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


def _ruleset(call: Call, ruleset: Json) -> Json:
    shown = {key: value for key, value in ruleset.items() if key != "bypass_actors"}
    return shown | {"source_type": "Repository", "source": call.repo.full_name}


@routes.repository("GET /rulesets", "metadata")
def list_rulesets(call: Call) -> list[Json]:
    def summary(ruleset: Json) -> Json:
        full = _ruleset(call, ruleset)
        return {key: value for key, value in full.items() if key not in ("rules", "conditions")}

    return call.page(call.repo.rules.rulesets, summary)


@routes.repository("GET /rulesets/{id:int}", "metadata")
def get_ruleset(call: Call) -> Json:
    by_id = {ruleset["id"]: ruleset for ruleset in call.repo.rules.rulesets}
    return _ruleset(call, found(by_id.get(call.params["id"])))


@routes.repository("POST /rulesets", "administration:write")
def create_ruleset(call: Call) -> Response:
    return created(_ruleset(call, call.repo.rules.add_ruleset(call.json())))


@routes.repository("GET /branches/{branch:path}/protection", "administration", members_only=True)
def get_protection(call: Call) -> Json:
    required = call.repo.rules.protections.get(call.params["branch"])
    if required is None:
        raise ApiError(404, "Branch not protected")
    return {"required_status_checks": required}


def _short_branch(call: Call, name: str) -> Json:
    rules = call.repo.rules
    return {
        "name": name,
        "commit": git.commit_link(call.repo, found(call.repo.refs.get(HEADS + name))),
        "protected": name in rules.protections or bool(rules.for_branch(name)),
    }


def _names(call: Call, prefix: str) -> list[str]:
    return sorted(ref.removeprefix(prefix) for ref in call.repo.refs if ref.startswith(prefix))


@routes.repository("GET /branches", "contents")
def list_branches(call: Call) -> list[Json]:
    return call.page(_names(call, HEADS), lambda name: _short_branch(call, name))


@routes.repository("GET /branches/{branch:path}", "contents")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call.params["branch"]
    required = repo.rules.protections.get(name)
    nothing = {"enforcement_level": "off", "contexts": [], "checks": []}
    return {
        **_short_branch(call, name),
        "commit": git.commit(repo, repo.refs[HEADS + name]),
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

    return call.page(_names(call, TAGS)[::-1], tag)


def _published(call: Call) -> list[Release]:
    return [release for release in reversed(call.repo.releases) if release.published_at]


@routes.repository("GET /releases", "contents")
def list_releases(call: Call) -> list[Json]:
    return call.page(_published(call), releases.release)


@routes.repository("GET /releases/latest", "contents")
def get_latest_release(call: Call) -> Json:
    return releases.release(
        found(next((each for each in _published(call) if not each.prerelease), None))
    )


@routes.repository("GET /releases/tags/{key:path}", "contents")
@routes.repository("GET /releases/{key:int}", "contents")
def get_release(call: Call) -> Json:
    matching = (each for each in _published(call) if call.params["key"] in (each.id, each.tag))
    return releases.release(found(next(matching, None)))


@routes.repository("GET /deployments", "deployments")
def list_deployments(call: Call) -> list[Json]:
    matching = call.filtered(
        call.repo.deployments[::-1],
        sha=lambda each: each.run.trigger.head_sha,
        ref=lambda each: each.run.trigger.head_branch,
        environment=lambda each: each.environment,
    )
    return call.page(matching, releases.deployment)


@routes.repository("GET /deployments/{id:int}", "deployments")
def get_deployment(call: Call) -> Json:
    by_id = {deployment.id: deployment for deployment in call.repo.deployments}
    return releases.deployment(found(by_id.get(call.params["id"])))
