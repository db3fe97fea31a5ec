"""What Actions serves outside the REST API: the OIDC issuer and artifact storage."""

from starlette.responses import Response

from truegreen_simulator.errors import ApiError
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes
from truegreen_simulator.payloads.accounts import Json

routes = Routes()


@routes.web("GET /_services/token/.well-known/openid-configuration")
def discover(call: Call) -> Json:
    return {
        "issuer": call.github.oidc_issuer,
        "jwks_uri": f"{call.github.oidc_issuer}/.well-known/jwks",
        "subject_types_supported": ["public", "pairwise"],
        "response_types_supported": ["id_token"],
        "id_token_signing_alg_values_supported": ["RS256"],
        "scopes_supported": ["openid"],
    }


@routes.web("GET /_services/token/.well-known/jwks")
def list_keys(call: Call) -> Json:
    return call.github.oidc.key_set()


@routes.web("GET /_services/token/request")
def request_token(call: Call) -> Json:
    issuer = call.github.oidc
    job = issuer.requesters.peek(call.headers.get("authorization", "").partition(" ")[2])
    if job is None or job.status == "completed":
        raise ApiError(401, "The request token is unknown, or its job has ended")
    return {"value": issuer.token(job, call.query.get("audience"))}


@routes.web("GET /_services/storage/{ticket}")
def download(call: Call) -> Response:
    if "authorization" in call.headers:
        raise ApiError(400, "Storage refuses an Authorization header")
    content = call.github.grants.downloads.peek(call.params["ticket"])
    if content is None:
        raise ApiError(403, "This link has expired")
    return Response(content, media_type="application/octet-stream")
