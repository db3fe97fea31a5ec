"""What an operator's probes and Prometheus read."""

import asyncio
import hmac
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from ipaddress import ip_address

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from truegreen_app.service.service import Service
from truegreen_app.settings import Role
from truegreen_app.store.background.backlog import Backlog, read_backlog
from truegreen_app.store.background.replicas import live_replicas

PROBE_SECONDS = 3.0
_NO_ANSWER = "The database does not answer."
_METRICS_REFUSED = (
    "Read the metrics from a private address with no proxy between, or set TRUEGREEN_METRICS_TOKEN"
    " and send it as a bearer token. Once it is set, every request needs it."
)
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-proto", "x-real-ip")


@dataclass(frozen=True)
class Condition(Collector):
    """The state of this replica and, if the database answered, of the whole service."""

    fault: str | None
    backlog: Backlog | None = None
    roles: Counter[str] | None = None

    @property
    def has_workers(self) -> bool:
        return any(role != Role.WEB for role in self.roles or ())

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _gauge("ready", "Whether this replica is ready.", self.fault is None)
        yield _gauge("database_up", "Whether the database answers.", self.backlog is not None)
        if backlog := self.backlog:
            yield _gauge("queue_age_seconds", "The wait of the oldest queued job.", backlog.age)
            yield _gauges("queue_jobs", "Jobs of all replicas.", "state", backlog.counts)
        if self.roles is not None:
            counts = {role.value: self.roles[role] for role in Role}
            yield _gauges("replicas", "Replicas with a fresh heartbeat.", "role", counts)


class Health:
    """Probes from a thread of its own: requests that hang on the database use up the others."""

    def __init__(self, service: Service) -> None:
        self.is_stopping = False
        self._service = service
        self._probe: Future[Condition] | None = None

    async def condition(self) -> Condition:
        if self._probe is None or self._probe.done():
            self._probe = Future()
            threading.Thread(target=self._fill, args=[self._probe], daemon=True).start()
        # `wait` leaves a slow probe running, so later requests join it and threads do not pile up.
        done, _ = await asyncio.wait([asyncio.wrap_future(self._probe)], timeout=PROBE_SECONDS)
        return done.pop().result() if done else Condition(_NO_ANSWER)

    def _fill(self, probe: Future[Condition]) -> None:
        try:
            probe.set_result(self._examine())
        except SQLAlchemyError:
            probe.set_result(Condition(_NO_ANSWER))
        except Exception as error:
            probe.set_exception(error)

    def _examine(self) -> Condition:
        service = self._service
        with service.database.reading() as session:
            backlog = read_backlog(session, service.clock())
            roles = Counter(replica.role for replica in live_replicas(session))
        fault = service.why_not_ready()
        if fault is None and not service.replica.has_lease:  # each heartbeat is a write
            fault = "The database takes no writes. Its disk may be full."
        return Condition(fault, backlog, roles)


async def healthz(_request: Request) -> Response:
    return PlainTextResponse("ok")


async def readyz(request: Request) -> Response:
    health: Health = request.app.state.health
    if health.is_stopping:
        return PlainTextResponse("The service is stopping.", 503)
    condition = await health.condition()
    if condition.fault:
        return PlainTextResponse(condition.fault, 503)
    # Without workers a web replica still stores webhooks, which GitHub would not send again.
    return PlainTextResponse("ready" if condition.has_workers else "ready, but no worker is alive")


async def metrics(request: Request) -> Response:
    service: Service = request.app.state.service
    if not _may_read_metrics(request, service.settings.metrics_token.get_secret_value()):
        return PlainTextResponse(_METRICS_REFUSED, 403)
    condition = await request.app.state.health.condition()
    text = generate_latest(service.metrics.registry) + generate_latest(condition)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


def _may_read_metrics(request: Request, token: str) -> bool:
    if token:
        given = request.headers.get("authorization", "")
        return hmac.compare_digest(given.encode(), f"Bearer {token}".encode())
    if request.client is None or any(name in request.headers for name in _PROXY_HEADERS):
        return False
    address = ip_address(request.client.host)
    return not (getattr(address, "ipv4_mapped", None) or address).is_global


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"truegreen_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"truegreen_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
