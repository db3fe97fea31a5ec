"""Serves the routes, in the main thread or beside other work."""

import socket
import threading
from typing import Self

import uvicorn

from truegreen_app.service import Service
from truegreen_app.web.routes import create_app
from truegreen_core.errors import TruegreenError

SHUTDOWN_SECONDS = 10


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
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        self._server = uvicorn.Server(config)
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
