"""The soak's oracle: what the stories did, and each pass judged against that as GitHub takes it.

It knows none of the App's rules. Everything here happens under the simulator's lock, so changes,
reads and writes have one order.
"""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from truegreen_simulator.faults import CallLog

CHECK = "truegreen"
PROVEN, WAITING, BLOCKED = "success", "in_progress", "failure"
LETS_MERGE = ("success", "neutral", "skipped")
# Where GitHub shows a change: a re-run in the commit's runs, a new base in the pull request.
RUNS, PULL = "runs", "pull"
_CALL = re.compile(r"/repos(?:itories/(?P<id>\d+)|/(?P<name>[^/]+/[^/]+))/(?P<rest>.*)")


@dataclass(eq=False)
class Commit:
    pull: object
    sha: str
    deserves: str = BLOCKED  # once the grace period is over: no run has started
    history: list = field(default_factory=list)
    passes: int = 0
    # Where the change that last ended its proof shows.
    undone_in: str | None = None
    # The places that showed it as proven when the App last read them, since its last pass.
    read_as_proven: set = field(default_factory=set)
    shows_pass: bool = False
    outdated_since: float | None = None

    def __str__(self):
        return f"{self.pull.repository.full_name}#{self.pull.number} at {self.sha[:10]}"

    def check_history(self, name):
        return self.pull.repository.check_history(self.sha, name)

    def told(self):
        return f"{self}: " + " > ".join(self.history)


class Record:
    def __init__(self):
        self.commits = {}
        self.counts = Counter()
        self.wrong_passes = []
        self.outdated_seconds = []  # how long each pass stood after its proof had ended
        self.acknowledged_receipts = set()
        self.left_as_artifacts = {}  # receipts that the present heads rest on, by commit

    def new_head(self, pull, what):
        commit = self.commits[pull.head] = Commit(pull, pull.head)
        self.note(commit, what, BLOCKED)
        return commit

    def note(self, commit, what, deserves, shows_in=RUNS):
        if commit.deserves == PROVEN != deserves:
            commit.undone_in = shows_in
        commit.deserves = deserves
        commit.history.append(what)
        self.counts[what] += 1
        self._time_outdated_pass(commit)

    def read(self, commit, place):
        if commit.deserves == PROVEN:
            commit.read_as_proven.add(place)
        else:
            commit.read_as_proven.discard(place)

    def written(self, commit, state):
        commit.history.append(f"[{state}]")
        commit.shows_pass = state in LETS_MERGE
        self._time_outdated_pass(commit)
        if not commit.shows_pass:
            return
        commit.passes += 1
        if commit.deserves != PROVEN and commit.undone_in in commit.read_as_proven:
            self.counts["passes that crossed a change"] += 1
        elif commit.deserves != PROVEN:
            self.wrong_passes.append(commit.told())
        commit.read_as_proven.clear()

    def open_heads(self):
        commits = list(self.commits.values())
        return [each for each in commits if each.pull.is_open and each.pull.head == each.sha]

    def _time_outdated_pass(self, commit):
        if commit.shows_pass and commit.deserves != PROVEN:
            commit.outdated_since = commit.outdated_since or time.monotonic()
        elif commit.outdated_since:
            self.outdated_seconds.append(time.monotonic() - commit.outdated_since)
            commit.outdated_since = None


class Witness(CallLog):
    """The simulator's log of calls, which also tells the record what the App read and wrote."""

    def __init__(self, github, record):
        super().__init__()
        self._github, self._record = github, record

    def append(self, call):
        super().append(call)
        found = _CALL.search(call.path)
        if found is None or not (call.status < 300 or call.status == 304):
            return
        github, rest = self._github, found["rest"]
        repository = github.repositories[int(found["id"] or github.repository_ids[found["name"]])]
        if call.method == "GET" and call.fault is None:
            self._read(repository, rest, parse_qs(call.query))
        elif call.method != "GET" and rest.startswith("check-runs"):
            runs, number = repository.checks.runs, rest.partition("/")[2]
            self._written(runs[int(number) if number else next(reversed(runs))])

    def _read(self, repository, path, query):
        commits = self._record.commits
        if path == "actions/runs" and (commit := commits.get(query.get("head_sha", [""])[0])):
            self._record.read(commit, RUNS)
        elif found := re.fullmatch(r"pulls/(\d+)", path):
            self._record.read(commits[repository.pulls[int(found[1])].head], PULL)

    def _written(self, check):
        state = check.writes[-1].get("conclusion", WAITING)
        if commit := self._record.commits.get(check.head_sha):
            self._record.written(commit, state)
        elif state in LETS_MERGE:
            self._record.wrong_passes.append(f"{check.head_sha}, which no pull request ever had")
