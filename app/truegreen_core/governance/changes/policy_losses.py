"""What an edit of one key of the policy gives up. One that is not known to tighten is a loss."""

from typing import Any

from truegreen_core.verdict.findings import quote, quote_some

# A key's values, from the strictest.
_ORDERS = {
    "mode": ("enforce", "advisory", "report"),
    "override": ("none", "admin", "write"),
    "definition-changes": ("approve", "losses", "report"),
    "lost-tests": ("approve", "report"),
    "changed-tests": ("approve", "report"),
}
_CHANGED = {
    ("lost-tests", "report"): "Losing tests no longer needs approval",
    ("changed-tests", "report"): "Changing tests no longer needs approval",
    ("mode", "report"): "The gate no longer blocks any merge",
    ("mode", "advisory"): "A needless broad run is no longer denied",
    ("override", "admin"): "Admins can now override the gate",
    ("override", "write"): "Anyone with write access can now override the gate",
    ("definition-changes", "losses"): "Only losses still need approval, and no other weakening",
    ("definition-changes", "report"): "Weakening a workflow or the policy no longer needs approval",
}
_ADDED = {
    "ignore": "The gate no longer requires {items}, and ignores failures there",
    "no-impact": "A change to {items} no longer reruns any check",
    "claimed": "A change to {items} no longer reruns checks whose inputs leave it out",
    "scratch": "A run may now find or leave {items}, and still count",
    "rewritten": "A job may now rewrite {items}, and still count",
    "accept": "{owner} can now be proven by {items} receipts",
    "confinement": "{owner} can now be proven in {items}",
    "approvers": "{items} can now approve losses",
}
_REMOVED = {
    "must-run": "{items} may now be skipped",
    "external": "The gate no longer requires {items}",
    "variants": "{owner} is no longer needed on {items}",
    "inputs": "{owner} no longer reruns when {items} changes",
    "depends-on": "{owner} no longer reruns when the inputs of {items} change",
    "proves": "{owner} no longer proves {items}",
}
# An empty list allows everything, so its first entries restrict.
_OPEN_WHEN_EMPTY = ("inputs", "confinement", "approvers")
_STRICTER_WHEN_LONGER = ("depends-on", "env", "toolchain", "proves", "files", "tools", "inputs")
_STRICTER_WHEN_SHORTER = (
    "ignore",
    "no-impact",
    "claimed",
    "scratch",
    "rewritten",
    "accept",
    "confinement",
    "approvers",
)


def added_entries(keys: tuple[str, ...], items: list[str], *, was_empty: bool) -> str | None:
    key = keys[-1]
    if was_empty and key == "inputs":
        return f"{_owner(keys)} now reruns only for {quote_some(items)} and for unclaimed files"
    if key in _STRICTER_WHEN_LONGER or (was_empty and key in _OPEN_WHEN_EMPTY):
        return None
    return _filled(_ADDED.get(key, "{owner} now has {items} under {key}"), keys, items)


def removed_entries(keys: tuple[str, ...], items: list[str], *, is_empty: bool) -> str | None:
    key = keys[-1]
    if is_empty and key == "approvers":
        return "Anyone with write access can now approve losses"
    if key in _STRICTER_WHEN_SHORTER and not (is_empty and key in _OPEN_WHEN_EMPTY):
        return None
    return _filled(_REMOVED.get(key, "{owner} no longer has {items} under {key}"), keys, items)


def changed_value(keys: tuple[str, ...], old: Any, new: Any, shown: tuple[str, str]) -> str | None:
    key, owner = keys[-1], _owner(keys)
    was, now = map(quote, shown)
    order = _ORDERS.get(key, ())
    if key == "timeout" or (old in order and new in order and order.index(new) < order.index(old)):
        return None
    if key == "min-tests":
        return f"{owner} now passes with {new} tests, down from {old}" if new < old else None
    if key == "max-age" and new is not None and (old is None or new < old):
        return None
    if key == "run":
        return f"{owner} now runs {now} in place of {was}"
    if key == "kind" and old == "test":
        return f"{owner} now passes without running a test"
    return _CHANGED.get((key, shown[1]), f"{owner} now has {quote(key)} {now} in place of {was}")


def _filled(sentence: str, keys: tuple[str, ...], items: list[str]) -> str:
    return sentence.format(owner=_owner(keys), items=quote_some(items), key=quote(keys[-1]))


def _owner(keys: tuple[str, ...]) -> str:
    return f"Check {quote(keys[1])}" if keys[0] == "checks" else "The policy"
