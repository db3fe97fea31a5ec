"""What an entry is found by, and what it adds to the charts.

Both are stored beside the entry and checked against it, so a change here needs a migration that
rebuilds them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any

from truegreen_core.history.chain import Entry, canonical_digest
from truegreen_core.history.merge_events import MergeStanding
from truegreen_core.history.sync_events import Happening

DELIVERY_TYPES = ("task_merged", "gate_bypassed")
# Senders report durations themselves. With this limit no sum can overflow.
MAX_SAVED_MS = 24 * 60 * 60 * 1000


class Label(StrEnum):
    BRANCH = "branch"
    COMMIT = "commit"  # beyond the one that the entry is listed under
    PULL_REQUEST = "pull"  # likewise
    PLAN = "plan"
    TASK = "task"
    STANDING = "standing"
    RECEIPT = "receipt"
    RESULT = "result"
    REUSE = "reuse"
    RUN = "run"


class Figure(StrEnum):
    VERIFIED = "verified"
    UNGATED = "ungated"
    OVERRIDDEN = "overridden"
    REPORTED = "reported"
    BYPASSED = "bypassed"  # merges and direct pushes
    COMMITS = "commits"
    INSERTIONS = "insertions"
    DELETIONS = "deletions"
    SAVED_MS = "saved_ms"  # by jobs, releases and deployments that reused evidence
    SAVED_LOCALLY_MS = "saved_locally_ms"  # as synced ledgers report it
    FLAKY_CHECKS = "flaky_checks"  # failures of checks that also passed on the same inputs
    INVESTIGATIONS = "investigations"


def listed_commit(event: Mapping[str, Any]) -> str | None:
    """The commit that an event is about."""
    about = event.get("receipt") or event.get("reuse") or event
    sha: str | None = about.get("head_sha", about.get("commit") or about.get("merge_sha"))
    return sha


def named_pull_requests(event: Mapping[str, Any]) -> list[int]:
    single = event.get("pull_request")
    return [single] if single else sorted(event.get("pull_requests", ()))


def labels_of(seen: Happening) -> set[tuple[Label, str]]:
    return {(label, str(value)) for label, value in _labels(seen.event) if value}


def _labels(event: Mapping[str, Any]) -> Iterator[tuple[Label, object]]:
    about, kind = event.get("receipt", event), event["type"]
    yield Label.PLAN, about.get("plan_name")
    yield Label.TASK, about.get("task_ref")
    yield Label.BRANCH, event.get("branch")
    for number in named_pull_requests(event)[1:]:
        yield Label.PULL_REQUEST, number
    if kind in DELIVERY_TYPES:
        yield Label.STANDING, event["standing"]
        commits = {event.get("merge_sha"), *(each["sha"] for each in event.get("commits", ()))}
        yield from ((Label.COMMIT, sha) for sha in commits - {listed_commit(event)})
    elif kind == "receipt_accepted":
        yield Label.RECEIPT, event["id"]
        yield Label.RESULT, result_label(event, event["outcome"])
    elif kind == "reuse_accepted":
        yield Label.REUSE, reuse_label(event["reuse"])
    elif kind == "runs_imported":
        yield from ((Label.RUN, run["id"]) for run in event["runs"])


def result_label(accepted: Mapping[str, Any], outcome: str) -> str | None:
    """The same for every pass, or every failure, of one check on the same inputs."""
    identity = [accepted["check"], accepted["variant"], accepted["inputs_digest"]]
    if None in identity or outcome not in ("pass", "fail"):
        return None
    return canonical_digest([*identity, outcome])[:32]


def reuse_label(reuse: Mapping[str, Any]) -> str:
    return canonical_digest(reuse)[:32]


def own_figures(seen: Happening) -> Counter[Figure]:
    """The figures that follow from this event alone."""
    event, figures = seen.event, Counter[Figure]()
    if seen.type in DELIVERY_TYPES:
        figures[Figure(MergeStanding(event["standing"]).value)] = 1
        figures[Figure.COMMITS] = event.get("commit_count", 0)
        figures[Figure.INSERTIONS] = event.get("insertions", 0)
        figures[Figure.DELETIONS] = event.get("deletions", 0)
    elif seen.type == "recon_started":
        figures[Figure.INVESTIGATIONS] = 1
    elif seen.type == "verification_planned":
        figures[Figure.SAVED_LOCALLY_MS] = locally_saved_ms(event)
    return +figures


def locally_saved_ms(planned: Mapping[str, Any]) -> int:
    saved: int = sum(line.get("saved_ms", 0) for line in planned["checks"])
    return min(saved, MAX_SAVED_MS)


def day_of(entry: Entry, seen: Happening) -> date:
    return happened_at(entry, seen).date()


def happened_at(entry: Entry, seen: Happening) -> datetime:
    """In UTC. A sender's clock cannot put that after the App received it."""
    received = datetime.fromisoformat(entry.recorded_at)
    times = map(seen.event.get, ("merged_at", "closed_at", "noticed_at"))
    said = next(filter(None, times), seen.recorded_at)
    try:
        return min(datetime.fromisoformat(said), received).astimezone(UTC)
    except (ValueError, TypeError, OverflowError):
        return received
