"""Serves the routes, in the main thread or beside other work."""

import socket
import threading
from typing import Self

import structlog
import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from truegreen_app.service.service import Service
from truegreen_app.web.health import Health
from truegreen_app.web.routes import create_app
from truegreen_core.errors import TruegreenError

log = structlog.get_logger()

SHUTDOWN_SECONDS = 10
# A proxy answers 502 if it reuses a connection just as the service closes it. Google's load
# balancer keeps one for 600 s, and most others for less.
KEEP_ALIVE_SECONDS = 620
MAX_HEAD_BYTES = 64 * 1024


class ListenError(TruegreenError):
    """The address cannot be used."""


class WebServer:
    """It listens from the moment it is made, so `url` is known and no early request is lost."""

    def __init__(self, service: Service, host: str = "127.0.0.1", port: int = 0) -> None:
        self._socket = _listen(host, port)
        shown_host = f"[{host}]" if ":" in host else host
        self.url = f"http://{shown_host}:{self._socket.getsockname()[1]}"
        self.app = create_app(service)
        config = uvicorn.Config(
            self.app,
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            http=_BoundedHead,
            forwarded_allow_ips=service.settings.trusted_proxies,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_lame_duck=service.settings.shutdown_delay_seconds,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        self._server = _Server(config, self.app.state.health)
        self._thread = threading.Thread(target=self.run, name="web", daemon=True)

    def run(self) -> None:
        """Serve until `stop` is called or, in the main thread, until a signal arrives."""
        self._server.run([self._socket])

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._server.should_exit = True
        if self._thread.is_alive():
            self._thread.join()
        self._socket.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, health: Health) -> None:
        super().__init__(config)
        self._health = health

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Not ready from now on, but it serves through the delay while load balancers notice."""
        self._health.is_stopping = True
        log.info("stopping", delay=self.config.timeout_lame_duck)
        await super().shutdown(sockets)


class _BoundedHead(HttpToolsProtocol):
    """By itself this parser keeps an address and headers of any length in memory."""

    _head_bytes: int | None = None  # None outside a request's head

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response(f"The headers are larger than {MAX_HEAD_BYTES:,} bytes.")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise ListenError(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
