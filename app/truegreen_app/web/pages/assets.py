"""The stylesheet, the script and the icon, under addresses that change with their content."""

import hashlib
from functools import cache
from http import HTTPStatus
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response

_TYPES = {"truegreen.css": "text/css", "live.js": "text/javascript", "icon.svg": "image/svg+xml"}


def asset_path(name: str) -> str:
    return f"/static/{name}?v={_version(name)}"


async def serve_asset(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _TYPES:
        return Response(status_code=HTTPStatus.NOT_FOUND)
    # During an upgrade an older replica may be asked for a newer file, and must not pin its own.
    is_this_version = request.query_params.get("v") == _version(name)
    headers = {
        "Cache-Control": "max-age=31536000, immutable" if is_this_version else "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(_content(name), media_type=_TYPES[name], headers=headers)


@cache
def _content(name: str) -> bytes:
    return files("truegreen_app.web.pages").joinpath("static", name).read_bytes()


@cache
def _version(name: str) -> str:
    return hashlib.sha256(_content(name)).hexdigest()[:12]
