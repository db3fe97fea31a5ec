"""The page of the same repository that the reader came from, as their browser reports it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

# Lists, and pages that cite other pages. A receipt's page is never led back to.
_NAMES = {
    "": "Overview",
    "/history": "History",
    "/plans": "Plans",
    "/trends": "Trends",
    r"/commits/([0-9a-f]{7})[0-9a-f]*": "Gate of {}",
    r"/verdicts/([0-9]+)": "Verdict {}",
    r"/verdicts/[0-9]+/findings/[0-9]+": "Explanation",
    r"/history/([0-9]+)": "Entry {}",
}


@dataclass(frozen=True)
class WayBack:
    name: str
    href: str


def way_back(referer: str, here: str, path: str) -> WayBack | None:
    """`here` is the repository's address, and `path` that of the page which is being shown."""
    try:
        came = urlsplit(referer)
    except ValueError:
        return None
    for pattern, name in _NAMES.items():
        found = re.fullmatch(re.escape(here) + pattern, came.path)
        if found and not came.path.endswith(path):
            query = f"?{came.query}" if came.query else ""
            return WayBack(name.format(*found.groups()), came.path + query)
    return None
