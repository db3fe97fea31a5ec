"""Reads that are answered from an earlier state, while changes and webhooks go on."""

import re
from collections.abc import Collection

from truegreen_simulator.errors import ScenarioError

# GitHub serves each from a store of its own, so any can lag while the others are current.
LISTS = {
    "pulls": r"/pulls(/\d+)?$",
    "reviews": r"/pulls/\d+/reviews$",
    "comments": r"/issues/\d+/comments$",
    "timeline": r"/issues/\d+/timeline$",
    "runs": r"/actions/runs$",
    "run": r"/actions/runs/\d+$",
    "jobs": r"/actions/runs/\d+/jobs$",
    "artifacts": r"/actions/runs/\d+/artifacts$",
    "check_runs": r"/commits/.+/check-runs$",
    "statuses": r"/commits/.+/statuses$",
    "refs": r"/git/(ref|matching-refs)/",
}


def paths_of(lists: Collection[str]) -> re.Pattern[str]:
    """With no list named, every path matches."""
    if unknown := set(lists) - LISTS.keys():
        raise ScenarioError(f"No list is called {min(unknown)!r}. There are: {', '.join(LISTS)}")
    return re.compile("|".join(LISTS[name] for name in lists))
