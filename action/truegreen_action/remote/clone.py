"""The name under which an App keeps this clone's chain."""

import re
import secrets

from filelock import FileLock

from truegreen_action.ledger.ledger import Ledger
from truegreen_core.exchange.sync import ID_PATTERN


def clone_id(ledger: Ledger, *, renew: bool = False) -> str:
    """It lies beside the ledger, so a ledger that is begun afresh begins a new chain."""
    ledger.folder.mkdir(exist_ok=True)
    path = ledger.folder / "clone-id"
    with FileLock(path.with_suffix(".lock")):
        known = path.read_text("ascii", "replace").strip() if path.exists() else ""
        if renew or not re.fullmatch(ID_PATTERN, known):
            known = secrets.token_hex(16)
            path.write_text(f"{known}\n", "ascii")
    return known
