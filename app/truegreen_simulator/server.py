"""Serves one simulated GitHub from a thread."""

from __future__ import annotations

import asyncio
import socket
import threading
from functools import cache

import uvicorn
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from truegreen_simulator.api import actions, apps, checks, git, oauth, pulls, repositories, services
from truegreen_simulator.http.routing import fallback
from truegreen_simulator.state.world import World


@cache
def router() -> Router:
    areas = (checks, actions, pulls, git, apps, repositories, oauth, services)
    routes = [route for area in areas for route in area.routes.all]
    return Router([*routes, fallback()], redirect_slashes=False)


class Server:
    def __init__(self, github: World, port: int) -> None:
        self.github = github
        self.crashes: list[Exception] = []
        # Naming the protocol makes asyncio turn Nagle's algorithm off, which saves 40 ms a call.
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", port))
        self.port: int = self._socket.getsockname()[1]
        config = uvicorn.Config(
            self._answer,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            date_header=False,  # each reply has the simulated time
            timeout_keep_alive=3600,
        )
        self._uvicorn = uvicorn.Server(config)
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="simulator", daemon=True)

    def start(self) -> None:
        self._socket.listen(1024)  # early callers wait in the backlog
        self._thread.start()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def hang_up(self, client: tuple[str, int] | None = None) -> None:
        """Cut one client's connection, or all."""
        for connection in list(self._uvicorn.server_state.connections):
            if client in (None, getattr(connection, "client", None)):
                connection.transport.abort()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        # uvicorn's own shutdown sleeps for up to 0.2 s, which every scenario would pay.
        serving = asyncio.create_task(self._uvicorn.serve([self._socket]))
        await self._stopping.wait()
        while not (self._uvicorn.started or serving.done()):
            await asyncio.sleep(0)
        for listener in self._uvicorn.servers:
            listener.close()
        self.hang_up()
        await asyncio.gather(*self._uvicorn.server_state.tasks, asyncio.sleep(0))
        serving.cancel()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope.update(github=self.github, hang_up=self.hang_up)
        try:
            await router()(scope, receive, send)
        except Exception as crash:
            self.crashes.append(crash)
            raise
