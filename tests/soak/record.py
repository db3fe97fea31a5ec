"""The oracle: what the stories did, and each pass judged against that as GitHub takes it.

It knows none of the App's rules. Everything here happens under the simulator's lock, so changes,
reads and writes have one order.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

CHECK, RELEASE_CHECK = "truegreen", "truegreen/release"
PROVEN, WAITING, BLOCKED = "success", "in_progress", "failure"
# The story knows that the work passed, but GitHub may not show enough for the App to know it.
EITHER = "success or failure"
LETS_MERGE = ("success", "neutral", "skipped")
# What the App reads to learn of a change, named by the webhook that announces such a change.
RUNS, PULL, REVIEWS = "workflow_run", "pull_request", "pull_request_review"


class Place(NamedTuple):
    kind: str
    repository_id: int
    key: str | int  # a commit for its runs, else a pull request's number


class Change(NamedTuple):
    moment: int
    state: str
    what: str = ""
    webhooks: frozenset = frozenset()  # the ids of those that announce it


class Read(NamedTuple):
    moment: int
    as_of: int  # earlier than `moment` if the list lagged
    reader: object  # one run of one background job, or None where that cannot be seen


class Condition:
    """One thing that a pass needs: a green run, a run on the present base, an approval."""

    def __init__(self, place, state):
        self.place = place
        self.changes = [Change(0, state)]

    @property
    def state(self):
        return self.changes[-1].state

    def allows_pass(self, moment=float("inf")):
        state = next(each.state for each in reversed(self.changes) if each.moment <= moment)
        return state in (PROVEN, EITHER)


@dataclass(eq=False)
class Gate:
    """A check on one commit, or the answer to one deployment."""

    name: str
    conditions: list
    shown: Callable  # GitHub's check run or None; for a deployment, its state
    is_open: Callable = lambda: True
    is_final: bool = False  # a deployment is answered once
    # Other gates read the same places, so the last read may have been another's.
    shares_reads: bool = False
    writes: list = field(default_factory=list)
    outdated_since: float | None = None

    @property
    def passes(self):
        return [write for write in self.writes if write.state in LETS_MERGE]

    @property
    def shows_pass(self):
        return bool(self.writes) and self.writes[-1].state in LETS_MERGE

    @property
    def objections(self):
        return [each for each in self.conditions if not each.allows_pass()]

    @property
    def deserves(self):
        """The states that are right once the App has caught up and the grace period is over."""
        states = {condition.state for condition in self.conditions}
        right = states - {PROVEN, EITHER} or {PROVEN}
        return right | {BLOCKED} if EITHER in states else right

    @property
    def is_right(self):
        state = self.writes[-1].state if self.writes else WAITING if self.is_final else None
        return state in self.deserves or (self.is_final and state != WAITING)

    def told(self):
        changes = [*self.writes, *(each for part in self.conditions for each in part.changes)]
        steps = [each.what for each in sorted(changes, key=lambda each: each.moment) if each.what]
        return f"{self.name}: " + " > ".join(steps)


class Record:
    def __init__(self, now):
        self.gates = {}  # by check and commit, or by the id of a deployment's run
        self.counts = Counter()
        self.wrong_passes = []
        self.wrong_rejections = []
        self.outdated_seconds = []  # how long each pass stood after its proof had ended
        self.acknowledged_receipts = set()
        self.left_as_artifacts = {}  # receipts that a gate rests on
        self.reader = None
        self._now = now
        self._moments = itertools.count(1)
        self._reads = defaultdict(list)
        self._acknowledged = {}  # when, by webhook
        self._lagging_since = 0

    def note(self, condition, what, state, webhooks=()):
        announcing = frozenset(each.guid for each in webhooks if each.event == condition.place.kind)
        condition.changes.append(Change(next(self._moments), state, what, announcing))
        if what:
            self.counts[what] += 1
        for gate in self.gates.values():
            if condition in gate.conditions:
                self._time_outdated_pass(gate)

    def acknowledged(self, guid):
        self._acknowledged.setdefault(guid, next(self._moments))

    def lag_begins(self):
        self._lagging_since = next(self._moments)

    def read(self, place, *, lags=False):
        moment = next(self._moments)
        self._reads[place].append(
            Read(moment, self._lagging_since if lags else moment, self.reader)
        )

    def written(self, gate, state):
        objections = gate.objections if state in LETS_MERGE else []
        is_excused = all(self._could_not_know(gate, each) for each in objections)
        gate.writes.append(Change(next(self._moments), state, f"[{state}]"))
        self._time_outdated_pass(gate)
        if not is_excused:
            self.wrong_passes.append(gate.told())
        elif objections:
            self.counts["passes that crossed a change"] += 1
        if gate.is_final and state == BLOCKED:
            states = {each.state for part in gate.conditions for each in part.changes}
            if BLOCKED not in states:
                self.wrong_rejections.append(gate.told())

    def open_gates(self):
        return [gate for gate in list(self.gates.values()) if gate.is_open()]

    def _could_not_know(self, gate, condition):
        """The App's last read showed the condition as met, and no webhook had said otherwise."""
        last_pass = gate.passes[-1].moment if gate.passes else 0
        reads = self._reads[condition.place]
        reads = [each for each in reads if each.moment > last_pass and each.reader == self.reader]
        if self.reader is not None or not gate.shares_reads:
            reads = reads[-1:]
        return any(
            condition.allows_pass(read.as_of) and not self._was_told(condition, read)
            for read in reads
        )

    def _was_told(self, condition, read):
        return any(
            self._acknowledged.get(guid, read.moment) < read.moment
            for change in condition.changes
            if change.moment > read.as_of and change.state not in (PROVEN, EITHER)
            for guid in change.webhooks
        )

    def _time_outdated_pass(self, gate):
        if gate.shows_pass and gate.objections and not gate.is_final:
            gate.outdated_since = gate.outdated_since or self._now()
        elif gate.outdated_since:
            self.outdated_seconds.append(self._now() - gate.outdated_since)
            gate.outdated_since = None
