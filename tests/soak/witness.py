"""Tells the record what the App read, was told and wrote, as the simulator saw it."""

import re
from urllib.parse import parse_qs

from tests.soak.record import BLOCKED, LETS_MERGE, PROVEN, PULL, REVIEWS, RUNS, WAITING, Place
from truegreen_simulator.faults import CallLog

_CALL = re.compile(r"/repos(?:itories/(?P<id>\d+)|/(?P<name>[^/]+/[^/]+))/(?P<rest>.*)")
_ANSWERS = {"approved": PROVEN, "rejected": BLOCKED}


class Witness(CallLog):
    """Takes the place of the simulator's log of calls."""

    def __init__(self, github, record):
        super().__init__()
        self._github, self._record = github, record
        self._deliveries_seen = 0

    def append(self, call):
        super().append(call)
        self._note_deliveries()
        found = _CALL.search(call.path)
        if found is None or not (call.status < 300 or call.status == 304):
            return
        github, rest = self._github, found["rest"]
        repository = github.repositories[int(found["id"] or github.repository_ids[found["name"]])]
        if call.method == "GET":
            if call.fault is None and (place := _place(repository, rest, parse_qs(call.query))):
                lags = repository.id in github.snapshots and github.lagging_paths.search(call.path)
                self._record.read(place, lags=bool(lags))
        elif rest.startswith("check-runs"):
            runs, number = repository.checks.runs, rest.partition("/")[2]
            self._check_written(runs[int(number) if number else next(reversed(runs))])
        elif answered := re.fullmatch(r"actions/runs/(\d+)/deployment_protection_rule", rest):
            gate = self._record.gates[int(answered[1])]
            if state := _ANSWERS.get(gate.shown()):
                self._record.written(gate, state)

    def _note_deliveries(self):
        deliveries = self._github.webhooks.deliveries
        for delivery in deliveries[self._deliveries_seen :]:
            if delivery.accepted:
                self._record.acknowledged(delivery.webhook.guid)
        self._deliveries_seen = len(deliveries)

    def _check_written(self, check):
        state = check.writes[-1].get("conclusion", WAITING)
        if gate := self._record.gates.get((check.name, check.head_sha)):
            self._record.written(gate, BLOCKED if state == "action_required" else state)
        elif state in LETS_MERGE:
            self._record.wrong_passes.append(f"{check.name} on {check.head_sha}, never asked for")


def _place(repository, path, query):
    if path == "actions/runs" and "head_sha" in query:
        return Place(RUNS, repository.id, query["head_sha"][0])
    if found := re.fullmatch(r"pulls/(\d+)(/reviews)?", path):
        return Place(REVIEWS if found[2] else PULL, repository.id, int(found[1]))
    return None
