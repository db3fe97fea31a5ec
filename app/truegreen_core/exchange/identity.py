"""How the command learns where to sign in, and who the App takes it for."""

from truegreen_core.exchange.refusal import Reply

SIGN_IN_ROUTE = "/api/v1/sign-in"
USER_ROUTE = "/api/v1/user"
REPOSITORY_ROUTE = "/api/v1/repos/{owner}/{repo}"


class SignInOffer(Reply):
    """Open to anyone: GitHub shows both values to everybody who signs in."""

    github_url: str
    client_id: str = ""


class Identity(Reply):
    id: int
    login: str


class Membership(Reply):
    user: Identity
    repository: str
    permission: str  # admin, write or read
