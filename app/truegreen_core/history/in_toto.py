"""Run receipts as in-toto statements with the test-result predicate."""

from collections.abc import Mapping
from typing import Any

from truegreen_core.history.chain import Entry
from truegreen_core.history.sync_events import happening

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "https://in-toto.io/attestation/test-result/v0.1"

Json = dict[str, Any]

_RESULTS = {"pass": "PASSED", "pass_dirty": "WARNED"}
_ANNOTATED = (
    *("id", "variant", "kind", "command", "outcome", "tests", "confinement", "inputs_digest"),
    *("trust", "producer"),
)


def statement_of(entry: Entry) -> Json | None:
    """None unless the entry tells of a command that ran on a known commit or tree."""
    seen = happening(entry)
    if seen.type == "verification_executed":
        receipt = {**seen.event["receipt"], "trust": "local"}
    elif seen.type == "receipt_accepted" and seen.event["trust"] != "local":
        # A local one stands in the history already, in full.
        receipt = {**seen.event, **(seen.event.get("ran") or {})}
    else:
        return None
    subject = _subject(receipt)
    if not subject or receipt["outcome"] == "no_tests":
        return None
    annotations = {name: receipt[name] for name in _ANNOTATED if receipt.get(name)}
    configuration: Json = {
        "name": receipt.get("check") or receipt.get("command") or "command",
        "annotations": annotations | {"ledger_entry": f"{entry.sequence}:{entry.hash}"},
    }
    if receipt.get("definition"):
        configuration["digest"] = {"sha256": receipt["definition"]}
    predicate: Json = {
        "result": _RESULTS.get(receipt["outcome"], "FAILED"),
        "configuration": [configuration],
    }
    if failing := (receipt.get("tests") or {}).get("failing"):
        predicate["failedTests"] = failing
    return {
        "_type": STATEMENT_TYPE,
        "subject": [{"digest": subject}],
        "predicateType": PREDICATE_TYPE,
        "predicate": predicate,
    }


def _subject(receipt: Mapping[str, Any]) -> dict[str, str]:
    """A run over uncommitted changes says nothing about the commit."""
    is_dirty = receipt["outcome"] == "pass_dirty" or receipt.get("dirty", {}).get("count")
    is_dirty = is_dirty or receipt.get("is_dirty")
    ids = {
        "gitCommit": None if is_dirty else receipt.get("commit"),
        "gitTree": receipt.get("tree_before"),
    }
    return {name: value for name, value in ids.items() if value}
