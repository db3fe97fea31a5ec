"""Reads back the ledger's head that each published check carries."""

import re

from truegreen_app.github.checks import CheckRun
from truegreen_core.history.chain import ChainHead

# Users' text stands above it and could imitate it, so only the very end counts.
_FOOTER = re.compile(r"<sub>Ledger entry (\d{1,18}): `([0-9a-f]{64})`</sub>\s*\Z")


def published_head(run: CheckRun) -> ChainHead | None:
    found = _FOOTER.search(run.output.text or "")
    return ChainHead(sequence=int(found[1]), hash=found[2]) if found else None
