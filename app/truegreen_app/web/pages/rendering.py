"""Templates become responses here, so that every page carries the same protections."""

from functools import cache
from typing import Any
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, RedirectResponse

from truegreen_app.settings import Settings
from truegreen_app.web.pages.assets import asset_path
from truegreen_app.web.pages.formats import FILTERS

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # for a page's link back. Other sites learn nothing
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
}


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("truegreen_app.web.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(FILTERS)
    environment.globals["asset"] = asset_path
    return environment


def root_of(settings: Settings) -> str:
    """The prefix under which a proxy serves the App, if any. Every link starts with it."""
    return urlsplit(settings.public_url).path


def render(settings: Settings, name: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    html = templates().get_template(f"{name}.html").render(root=root_of(settings), **values)
    return HTMLResponse(html, status, HEADERS)


def see_other(location: str) -> RedirectResponse:
    return RedirectResponse(location, 303, HEADERS)
