"""What the soak's threads share, and its two sizes."""

import random
import threading
from collections import Counter
from dataclasses import dataclass, field

from tests.soak.record import Record


@dataclass(frozen=True)
class Size:
    pulls: int
    repositories: int
    at_once: int  # pull requests that are being worked on
    roles: tuple[str, ...]  # the first is never killed, so that its memory has a long history
    takeover_seconds: int
    sweep_seconds: int
    calls_between_faults: int  # so that a slow machine gets no more faults for its work
    seconds_between_process_faults: float
    silence_seconds: float  # after a write that GitHub has applied


# The App gives up on a call after 15 s. The short form hangs up on it sooner.
FULL = Size(200, 6, 12, ("all", "web", "worker"), 5, 5, 120, 12, 16)
SHORT = Size(15, 3, 15, ("all", "all"), 3, 3, 45, 2, 2)


class StoppedError(Exception):
    """Ends a thread that is still at work when the soak stops."""


@dataclass
class World:
    seed: int
    size: Size
    github: object
    postgres: object
    cluster: object
    record: Record = field(default_factory=Record)
    fired: Counter = field(default_factory=Counter)
    problems: list = field(default_factory=list)
    killed: list = field(default_factory=list)
    calm: threading.Event = field(default_factory=threading.Event)  # the stories are over
    stopped: threading.Event = field(default_factory=threading.Event)

    @property
    def url(self):
        return self.cluster.url

    def dice(self, purpose):
        """Each thread has its own, so a seed gives the same choices however they interleave."""
        return random.Random(f"{self.seed}/{purpose}")

    def sleep(self, seconds):
        if self.stopped.wait(seconds):
            raise StoppedError
