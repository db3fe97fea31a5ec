"""Who is calling. Every route for users starts with `member_of` or `writer_of`."""

from truegreen_app.service.users import Member, Users
from truegreen_app.web.api.frame import Call
from truegreen_app.web.auth.sessions import find_session
from truegreen_core.exchange.identity import Identity, Membership, SignInOffer


def member_of(call: Call) -> Member:
    """The token's user in the route's `{owner}/{repo}`. Refuses anyone who may not read it."""
    return _users(call).member(user_token(call), full_name_of(call))


def writer_of(call: Call) -> Member:
    member = member_of(call)
    member.require_write()
    return member


def user_token(call: Call) -> str:
    """A browser's session serves only for reading, so no route here needs a CSRF token."""
    request = call.request
    may_use_session = request.method == "GET" and "authorization" not in request.headers
    session = find_session(call.context, request) if may_use_session else None
    if session:
        return session.token
    request.app.state.limits.vet_token(request, call.bearer_token, _users(call).identify)
    return call.bearer_token


def full_name_of(call: Call) -> str:
    return "{owner}/{repo}".format_map(call.request.path_params)


def offer_sign_in(call: Call) -> SignInOffer:
    credentials = call.request.app.state.service.credentials
    client_id = credentials.client_id if credentials else ""
    return SignInOffer(github_url=call.context.settings.github_url, client_id=client_id)


def show_user(call: Call) -> Identity:
    return Identity(**dict(_users(call).identify(user_token(call))))


def show_membership(call: Call) -> Membership:
    member = member_of(call)
    return Membership(
        user=Identity(**dict(member.user)),
        repository=member.repository.full_name,
        permission=member.permission,
    )


def _users(call: Call) -> Users:
    users: Users = call.request.app.state.service.users
    return users
