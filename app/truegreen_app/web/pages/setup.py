"""The pages under /setup."""

import json
from http import HTTPStatus
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from truegreen_app.admin.setup.manifest import INSTALLED_PATH, PERMISSIONS, REGISTERED_PATH, ruleset
from truegreen_app.admin.setup.registration import FieldError, Registration, SetupError, is_local
from truegreen_app.github.errors import GitHubError, NotFoundError, RejectedError
from truegreen_app.web.pages.rendering import templates

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    # The addresses of these pages hold secrets.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def setup_routes(registration: Registration) -> list[Route]:
    pages = _Pages(registration)
    return [
        Route("/setup", pages.start),
        Route("/setup/review", pages.review),
        Route(REGISTERED_PATH, pages.registered),
        Route(INSTALLED_PATH, pages.installed),
        Route("/setup/ruleset.json", pages.ruleset_file),
    ]


class _Pages:
    def __init__(self, registration: Registration) -> None:
        self._registration = registration

    def start(self, request: Request) -> Response:
        return self._refusal(request) or self._form(request)

    def review(self, request: Request) -> Response:
        if refusal := self._refusal(request):
            return refusal
        organisation = request.query_params.get("organisation", "")
        address = request.query_params.get("address", "")
        try:
            proposal = self._registration.propose(organisation, address, _origin(request))
        except SetupError as error:
            field = error.field if isinstance(error, FieldError) else "form"
            return self._form(request, **{field: str(error)})
        return self._page(
            request, "review", proposal=proposal, permissions=PERMISSIONS, owner=organisation
        )

    def registered(self, request: Request) -> Response:
        if self._registration.credentials():
            return self._require(request)
        code = request.query_params.get("code", "")
        if not self._registration.issued(request.query_params.get("state", "")) or not code:
            text = "This registration was not started by this run of the service."
            return self._problem(request, HTTPStatus.FORBIDDEN, text)
        try:
            app = self._registration.complete(code)
        except (NotFoundError, RejectedError):
            text = "GitHub no longer accepts this registration's code, which lasts an hour."
            return self._problem(request, HTTPStatus.BAD_REQUEST, text)
        except GitHubError as error:
            return self._problem(request, HTTPStatus.BAD_GATEWAY, str(error), reload=True)
        except SetupError as error:
            return self._problem(request, HTTPStatus.CONFLICT, str(error))
        file = self._registration.settings.credentials_file
        return self._page(request, "install", app_url=app.html_url, file=file)

    def installed(self, request: Request) -> Response:
        # GitHub adds an `installation_id`. Anyone could forge it, so it is not read.
        return self._require(request) if self._registration.credentials() else self._locked(request)

    def ruleset_file(self, request: Request) -> Response:
        credentials = self._registration.credentials()
        if credentials is None:
            return self._locked(request)
        download = {"Content-Disposition": 'attachment; filename="truegreen-ruleset.json"'}
        text = json.dumps(ruleset(credentials.app_id), indent=2) + "\n"
        return Response(text, media_type="application/json", headers=_HEADERS | download)

    def _refusal(self, request: Request) -> Response | None:
        if self._registration.credentials():
            return self._require(request)
        admitted = self._registration.admits(request.query_params.get("token", ""))
        return None if admitted else self._locked(request)

    def _form(self, request: Request, **errors: str) -> Response:
        suggested = "" if is_local(_origin(request)) else _origin(request)
        return self._page(
            request,
            "start",
            HTTPStatus.BAD_REQUEST if errors else HTTPStatus.OK,
            errors=errors,
            token=self._registration.token,
            public_url=self._registration.settings.public_url,
            address=request.query_params.get("address", suggested),
            organisation=request.query_params.get("organisation", ""),
        )

    def _require(self, request: Request) -> Response:
        return self._page(request, "require")

    def _locked(self, request: Request) -> Response:
        return self._page(request, "locked", HTTPStatus.FORBIDDEN)

    def _problem(self, request: Request, status: int, text: str, reload: bool = False) -> Response:
        return self._page(request, "problem", status, text=text, reload=reload)

    def _page(self, request: Request, name: str, status: int = 200, **values: Any) -> Response:
        # Links are relative, so that they hold behind a proxy that adds a prefix.
        folder = "setup/" if request.url.path.endswith("/setup") else ""
        template = templates().get_template(f"setup/{name}.html")
        html = template.render(folder=folder, root="." if folder else "..", **values)
        return HTMLResponse(html, status, _HEADERS)


def _origin(request: Request) -> str:
    return str(request.base_url).rstrip("/")
