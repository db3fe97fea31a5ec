"""Who is calling, and what they may reach."""

from __future__ import annotations

import time

import jwt

from truegreen_simulator import keys
from truegreen_simulator.errors import ApiError
from truegreen_simulator.payloads.accounts import role_permissions
from truegreen_simulator.state.apps import App
from truegreen_simulator.state.repository import Repository
from truegreen_simulator.state.tokens import Caller
from truegreen_simulator.state.world import World

MAX_JWT_SECONDS = 600
UNDECODABLE = "A JSON web token could not be decoded"
NOT_ACCESSIBLE = "Resource not accessible by integration"
SUSPENDED = "This installation has been suspended"


def authenticate(github: World, authorization: str | None) -> Caller:
    if authorization is None:
        return Caller("anonymous")
    token = authorization.partition(" ")[2]
    if token.startswith("eyJ"):
        _verify_app_jwt(github.app, token)
        return Caller("app", github.app.login)
    caller = github.tokens.holder(token)
    if caller is None or (
        caller.installation and caller.installation.id not in github.installations
    ):
        raise ApiError(401, "Bad credentials")
    if caller.installation and caller.installation.suspended_at:
        raise ApiError(403, SUSPENDED)
    return caller


def _verify_app_jwt(app: App, token: str) -> None:
    for name in app.key_names:
        try:
            key = keys.rsa_key(name).public_key()
            claims = jwt.decode(token, key, ["RS256"], {"require": ["exp", "iat", "iss"]})
        except jwt.InvalidSignatureError:
            continue
        except jwt.InvalidTokenError as error:
            raise ApiError(401, f"{UNDECODABLE}: {error}") from None
        if claims["exp"] > time.time() + MAX_JWT_SECONDS:
            raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")
        if str(claims["iss"]) not in (str(app.id), app.client_id):
            raise ApiError(401, "'Issuer' claim ('iss') does not name this App")
        return
    raise ApiError(401, UNDECODABLE)


def check_kind(caller: Caller, needs: str) -> None:
    """`needs` is `app`, `installation`, `user`, or anything else for what a token may call."""
    if (needs == "app") != (caller.kind == "app"):
        raise ApiError(401, UNDECODABLE if needs == "app" else "Bad credentials")
    if needs in ("installation", "user") and caller.kind == "anonymous":
        raise ApiError(401, "Requires authentication")
    if (needs == "installation" and not caller.installation) or (
        needs == "user" and not caller.is_person
    ):
        raise ApiError(403, NOT_ACCESSIBLE)


def grants(permissions: dict[str, str], need: str) -> bool:
    name, _, level = need.partition(":")
    return permissions.get(name) in ("write", level or "read")


def granted(caller: Caller, repo: Repository) -> dict[str, str] | None:
    """The caller's permissions on a repository, or None if their token does not cover it."""
    if caller.is_person:
        if repo.role(caller.login) == "none":
            return None
        return repo.installation.permissions if repo.installation else None
    if caller.installation and caller.installation is not repo.installation:
        return None
    if caller.repository_ids is not None and repo.id not in caller.repository_ids:
        return None
    return None if caller.kind == "anonymous" else caller.permissions


def check_repository(caller: Caller, repo: Repository, needs: str, *, members_only: bool) -> None:
    """`needs` lists permissions of which one is enough: `issues:write pull_requests:write`."""
    is_open_to_all = ":write" not in needs and not members_only
    permissions = granted(caller, repo)
    visible = (
        repo.role(caller.login) != "none" if caller.kind == "personal" else permissions is not None
    )
    if repo.private and not visible:
        raise ApiError(404, "Not Found")
    if is_open_to_all and (permissions is None or caller.kind == "personal"):
        return
    if caller.kind == "anonymous":
        raise ApiError(401, "Requires authentication")
    if (
        caller.is_person
        and not is_open_to_all
        and not role_permissions(repo.role(caller.login))["push"]
    ):
        raise ApiError(403, "Must have push access to the repository")
    if caller.kind != "personal" and not any(
        grants(permissions or {}, need) for need in needs.split()
    ):
        raise ApiError(403, NOT_ACCESSIBLE)
