"""Lists that go on showing the state before a change, although its webhooks are on their way."""

from truegreen_simulator.lag import paths_of

LISTS = (
    ("runs",),
    ("runs", "run", "jobs", "artifacts"),
    ("jobs",),
    ("artifacts",),
    ("reviews",),
    ("reviews", "timeline"),
    ("pulls",),
)
MOST_SECONDS = 3


class Lag:
    """One repository lags at a time. Call its methods under the simulator's lock."""

    def __init__(self, world, chance):
        self._world, self._chance, self._dice = world, chance, world.dice("lag")
        self._until = 0

    def may_begin(self, repository):
        world, github = self._world, self._world.github
        if not github.snapshots and self._dice.random() < self._chance:
            github.lagging_paths = paths_of(self._dice.choice(LISTS))
            github.snapshots = {repository.id: repository.snapshot()}
            self._until = world.now() + self._dice.uniform(0.5, MOST_SECONDS)
            world.record.lag_begins()
            world.fired["lagging list"] += 1

    def end_if_due(self):
        if self._world.now() >= self._until:
            self._world.github.thaw()
