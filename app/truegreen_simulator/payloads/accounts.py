"""Users, Apps, installations and repositories."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from truegreen_simulator.state.apps import Installation
    from truegreen_simulator.state.repository import Repository
    from truegreen_simulator.state.world import World

Json = dict[str, Any]

LONG_AGO = "2020-01-01T00:00:00Z"
USER_LINKS = (
    "followers following gists starred subscriptions organizations repos events received_events"
)
REPOSITORY_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment
    issue_events issues keys labels languages merges milestones notifications pulls releases
    stargazers statuses subscribers subscription tags teams trees
"""
REPOSITORY_COUNTS = """
    forks forks_count network_count open_issues open_issues_count size stargazers_count
    subscribers_count watchers watchers_count
"""
REPOSITORY_FLAGS = """
    archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki
    is_template
"""
REPOSITORY_CONSTANTS: Json = {
    **dict.fromkeys(REPOSITORY_COUNTS.split(), 0),
    **dict.fromkeys(REPOSITORY_FLAGS.split(), False),
    **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
    "topics": [],
}


def identity(kind: str, number: int) -> Json:
    return {"id": number, "node_id": f"{kind}_{number}"}


@lru_cache(maxsize=256)
def links(url: str, names: str) -> Json:
    """Links that the schemas require. Nothing follows them, so they only have to be present."""
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def user(github: World, login: str) -> Json:
    account, url = github.account(login), f"{github.api_url}/users/{login}"
    return {
        "login": login,
        **identity("U", account.id),
        "type": account.type,
        "site_admin": False,
        "avatar_url": f"{github.url}/avatars/{account.id}",
        "gravatar_id": "",
        "url": url,
        "html_url": f"{github.url}/{login}",
        **links(url, USER_LINKS),
    }


def profile(github: World, login: str) -> Json:
    return {
        **user(github, login),
        **dict.fromkeys(("name", "company", "blog", "location", "email", "hireable", "bio")),
        **dict.fromkeys(("public_repos", "public_gists", "followers", "following"), 0),
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
    }


def app(github: World, app_id: int) -> Json:
    own = app_id == github.app.id
    slug = github.app.slug if own else {15368: "github-actions"}.get(app_id, f"app-{app_id}")
    return {
        **identity("A", app_id),
        "slug": slug,
        "name": github.app.name if own else slug,
        "client_id": github.app.client_id if own else f"Iv1.{app_id}",
        "owner": user(github, github.app.owner if own else "github"),
        "description": None,
        "external_url": github.url,
        "html_url": f"{github.url}/apps/{slug}",
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
        "permissions": github.app.permissions if own else {"checks": "write"},
        "events": github.app.events if own else [],
    }


def installation(installed: Installation) -> Json:
    github = installed.github
    account = user(github, installed.account)
    return {
        "id": installed.id,
        "account": account,
        "app_id": github.app.id,
        "app_slug": github.app.slug,
        "target_id": account["id"],
        "target_type": account["type"],
        "repository_selection": "selected",
        "access_tokens_url": f"{github.api_url}/app/installations/{installed.id}/access_tokens",
        "repositories_url": f"{github.api_url}/installation/repositories",
        "html_url": f"{github.url}/settings/installations/{installed.id}",
        "permissions": installed.permissions,
        "events": github.app.events,
        "created_at": installed.created_at,
        "updated_at": installed.created_at,
        "single_file_name": None,
        "suspended_at": installed.suspended_at,
        "suspended_by": user(github, "admin") if installed.suspended_at else None,
    }


def repository_name(repo: Repository) -> Json:
    names = {"name": repo.name, "full_name": repo.full_name, "private": repo.private}
    return identity("R", repo.id) | names


def minimal_repository(repo: Repository) -> Json:
    """The form inside a workflow run, which has no default branch."""
    return {
        **repository_name(repo),
        "owner": user(repo.github, repo.owner),
        "description": None,
        "fork": repo.parent is not None,
        "url": repo.url,
        "html_url": repo.html_url,
        **links(repo.url, REPOSITORY_LINKS),
    }


def repository(repo: Repository) -> Json:
    return {
        **minimal_repository(repo),
        **REPOSITORY_CONSTANTS,
        **dict.fromkeys(("clone_url", "git_url", "ssh_url", "svn_url"), repo.clone_url),
        **dict.fromkeys(("created_at", "updated_at", "pushed_at"), repo.created_at),
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
    }


def role_permissions(role: str) -> dict[str, bool]:
    roles = ["none", "read", "triage", "write", "maintain", "admin"]
    abilities = ("pull", "triage", "push", "maintain", "admin")
    return {ability: roles.index(role) > rank for rank, ability in enumerate(abilities)}


def envelope(repo: Repository, installed: Installation, sender: str) -> Json:
    """What every webhook about a repository carries."""
    return {
        "repository": repository(repo),
        "installation": identity("I", installed.id),
        "sender": user(repo.github, sender),
    }
