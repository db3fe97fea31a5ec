"""What a visitor to a public repository may see of a stored record. The record never changes."""

import json

from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_core.facts.evidence import Evidence, Reuse, Trust
from truegreen_core.history.merge_events import Task
from truegreen_core.receipts.bounds import FileList
from truegreen_core.receipts.receipt import Environment

# A merge copies these from synced history, and does not record which of them came that way.
_FROM_SYNC = (*Task.model_fields, "union")


def public_row(row: LedgerRow) -> LedgerRow:
    """A copy outside the session. Its hash remains that of the whole entry."""
    event = {key: value for key, value in json.loads(row.event).items() if key not in _FROM_SYNC}
    if environment := event.get("reuse", {}).get("environment"):
        environment["env"] = {}
    text = json.dumps(event, ensure_ascii=False, separators=(",", ":"))
    return LedgerRow(**row.model_dump(exclude={"event"}), event=text)


def public_evidence(evidence: Evidence) -> Evidence:
    receipt = evidence.receipt.without_output()
    hidden: dict[str, object] = {"environment": _public(receipt.environment)}
    if evidence.trust is Trust.LOCAL:
        hidden |= dict.fromkeys((*Task.model_fields, "session_id", "reason"))
        hidden["dirty"] = FileList(count=receipt.dirty.count)
        hidden["leftovers"] = None
        hidden["changed"] = FileList(count=receipt.changed.count)
        if receipt.check is None:  # a check's command stands in the repository's policy
            hidden["command"] = "(not shown)"
    return evidence.model_copy(update={"receipt": receipt.model_copy(update=hidden)})


def public_reuse(reuse: Reuse) -> Reuse:
    environment = _public(reuse.environment) if reuse.environment else None
    return reuse.model_copy(update={"environment": environment})


def _public(environment: Environment) -> Environment:
    """A short value can be guessed from its hash."""
    return environment.model_copy(update={"env": {}})
