"""What stories and faults share, and the two sizes of the soak."""

import random
import threading
import time
from collections import Counter
from dataclasses import dataclass

from tests.soak.lag import Lag
from tests.soak.record import Record
from tests.soak.witness import Witness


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
    lag_chance: float  # for each step of a story


# The App gives up on a call after 15 s. The short form hangs up on it sooner.
FULL = Size(200, 6, 12, ("all", "web", "worker"), 5, 5, 120, 12, 16, 0.03)
SHORT = Size(15, 3, 15, ("all", "all"), 3, 3, 45, 2, 2, 0.1)


class StoppedError(Exception):
    """Ends a thread that is still at work when the soak stops."""


class World:
    """A subclass adds the App's `url` and `database`, the number of `repositories`, and `now`."""

    def __init__(self, seed, github, lag_chance):
        self.seed, self.github = seed, github
        self.record = Record(self.now)
        self.lag = Lag(self, lag_chance)
        self.fired = Counter()
        self.problems = []
        github.calls = Witness(github, self.record)

    def dice(self, purpose):
        """Each purpose has its own, so a seed gives the same choices however they interleave."""
        return random.Random(f"{self.seed}/{purpose}")


class SoakWorld(World):
    now = staticmethod(time.monotonic)

    def __init__(self, seed, size, github, postgres, cluster):
        super().__init__(seed, github, size.lag_chance)
        self.size, self.postgres, self.cluster = size, postgres, cluster
        self.url, self.database, self.repositories = (
            cluster.url,
            cluster.database,
            size.repositories,
        )
        self.killed = []
        self.calm = threading.Event()  # the stories are over
        self.stopped = threading.Event()

    def sleep(self, seconds):
        if self.stopped.wait(seconds):
            raise StoppedError

    def play(self, story):
        for seconds in story.play():
            self.sleep(seconds)
