"""The simulator's entry point: `with GitHub() as github:`."""

from typing import Self

from truegreen_simulator.server import Server
from truegreen_simulator.state.world import World


class GitHub(World):
    """The state and its verbs, served on loopback."""

    def __init__(self, port: int = 0) -> None:
        self._server = Server(self, port)
        super().__init__(self._server.port)

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        self.close()
        if self._server.crashes:
            raise ExceptionGroup("The simulator crashed while answering", self._server.crashes)
