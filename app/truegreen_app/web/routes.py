"""Every route of the service. An endpoint finds the service at `request.app.state.service`."""

from starlette.applications import Starlette
from starlette.routing import BaseRoute, Route

from truegreen_app.evidence.oidc import TokenVerifier
from truegreen_app.service.service import Service
from truegreen_app.settings import Role
from truegreen_app.web import health
from truegreen_app.web.api.limits import Limits
from truegreen_app.web.api.routes import API_ROUTES
from truegreen_app.web.pages.frame import unknown_page
from truegreen_app.web.pages.routes import PAGE_ROUTES
from truegreen_app.web.pages.setup import setup_routes
from truegreen_app.web.throttle import Throttle
from truegreen_app.web.webhooks.intake import Intake
from truegreen_app.web.webhooks.webhook import MAX_BODY_BYTES, receive_webhook

PROBES: list[BaseRoute] = [
    Route("/healthz", health.healthz),
    Route("/readyz", health.readyz),
    Route("/metrics", health.metrics),
]
ROUTES: list[BaseRoute] = [
    Route("/webhook", receive_webhook, methods=["POST"], max_body_size=MAX_BODY_BYTES),
    *PROBES,
]


def create_app(service: Service) -> Starlette:
    routes = [*ROUTES, *API_ROUTES, *PAGE_ROUTES, *setup_routes(service.registration)]
    if service.settings.role is Role.WORKER:
        app = Starlette(routes=PROBES)
    else:
        app = Starlette(routes=routes, exception_handlers={404: unknown_page})
    app.state.service = service
    app.state.health = health.Health(service)
    app.state.limits = Limits(service.settings, service.clock, service.metrics)
    app.add_middleware(Throttle, app.state.limits)
    app.state.intake = Intake(service.queue)
    app.state.token_verifier = TokenVerifier(service.settings, service.clock)
    return app
