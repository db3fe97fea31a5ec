"""Works out each day's figures again from the entries, without the tables that first gave them."""

from collections import Counter, defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from sqlmodel import Session, select

from truegreen_app.store.columns import UNREADABLE
from truegreen_app.store.gates.stage_verdicts import StageVerdictRow
from truegreen_app.store.ledger.figures import time_of
from truegreen_app.store.ledger.flaky_checks import MOST_EARLIER_RESULTS
from truegreen_app.store.ledger.release_reuses import reused_in
from truegreen_core.facts.evidence import Trust
from truegreen_core.history.chain import Entry
from truegreen_core.history.listing import Figure, day_of, own_figures, result_label
from truegreen_core.history.sync_events import Happening, happening
from truegreen_core.verdict.verdict import Verdict

Sums = Counter[tuple[date, str]]


@dataclass(slots=True)
class _Failure:
    is_from_ci: bool
    is_counted: bool


class Recount:
    """Takes a repository's entries in their order."""

    def __init__(self, repository_id: int) -> None:
        self.sums = Sums()
        self._repository_id = repository_id
        # These two grow with the ledger, so they keep only hashes.
        self._reused: set[int] = set()  # a commit and a receipt
        self._passes_since_ci: dict[int, int] = {}  # by check and inputs
        self._failures: dict[int, deque[_Failure]] = defaultdict(
            lambda: deque(maxlen=MOST_EARLIER_RESULTS)
        )

    def add(self, session: Session, entry: Entry) -> None:
        seen = happening(entry)
        figures = own_figures(seen)
        with suppress(*UNREADABLE):  # what lies beside an entry is verified, and told, elsewhere
            for receipt in self._newly_reused(session, entry, seen):
                figures[Figure.SAVED_MS] += time_of(session, self._repository_id, receipt)
        for figure, amount in figures.items():
            self.sums[day_of(entry, seen), figure.value] += amount
        if seen.type == "receipt_accepted":
            day = datetime.fromisoformat(entry.recorded_at).date()
            self.sums[day, Figure.FLAKY_CHECKS.value] += self._new_flakes(entry)

    def _newly_reused(self, session: Session, entry: Entry, seen: Happening) -> list[str]:
        """Each job's reuse counts. A verdict's counts if it is the first for its commit."""
        if seen.type == "reuse_accepted":
            commit, new = seen.event["reuse"]["head_sha"], [seen.event["reuse"]["original"]]
        elif seen.type == "stage_verdict_reached":
            query = select(StageVerdictRow.content).filter_by(repository_id=self._repository_id)
            content = session.exec(query.filter_by(sequence=entry.sequence)).first()
            reused = reused_in(Verdict.model_validate_json(content or ""))
            commit = seen.event["head_sha"]
            new = [each for each in reused if hash((commit, each)) not in self._reused]
        else:
            return []
        self._reused.update(
            hash((commit, each)) for each in (*new, *seen.event.get("evidence", ()))
        )
        return new

    def _new_flakes(self, accepted: Entry) -> int:
        event = accepted.event
        if result_label(event, event["outcome"]) is None:
            return 0
        key = hash((event["check"], event["variant"], event["inputs_digest"]))
        is_from_ci = event["trust"] == Trust.CI
        if event["outcome"] == "fail":
            since = self._passes_since_ci.get(key, MOST_EARLIER_RESULTS)
            is_flake = is_from_ci and since < MOST_EARLIER_RESULTS
            self._failures[key].append(_Failure(is_from_ci, is_flake))
            return int(is_flake)
        if not is_from_ci:
            if key in self._passes_since_ci:
                self._passes_since_ci[key] += 1
            return 0
        self._passes_since_ci[key], flakes = 0, 0
        for failure in reversed(self._failures.get(key, ())):
            if failure.is_counted:
                break
            failure.is_counted = failure.is_from_ci
            flakes += failure.is_from_ci
        return flakes
