"""Which file each rule of a policy comes from, and what a lock overrules."""

from collections.abc import Iterator, Sequence
from typing import Any

from truegreen_core.policy.locks import is_locked
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.references import Fields
from truegreen_core.verdict.origin import Origin


def overruled_keys(wanted: Policy, held: Policy) -> tuple[str, ...]:
    if wanted == held:
        return ()
    before, after = (dict(_rules(each.model_dump())) for each in (wanted, held))
    return tuple(key for key in before | after if before.get(key) != after.get(key))


def origins_of(
    layers: Sequence[tuple[str, Fields]], locked: Sequence[str], overruled: Sequence[str]
) -> tuple[Origin, ...]:
    """`layers` are files with their keys, the lowest first. That one has the locks, if any."""
    files: dict[str, list[str]] = {}
    for path, fields in layers:
        for key, value in _rules(fields):
            is_joined = isinstance(value, list | dict)
            files[key] = [*files.get(key, []), path] if is_joined else [path]
    files |= {key: [layers[0][0]] for key in overruled}
    return tuple(
        Origin(key=key, files=tuple(paths), is_locked=is_locked(key, locked))
        for key, paths in files.items()
    )


def _rules(fields: Fields) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        key = name.replace("_", "-")
        if isinstance(value, dict) and name != "extends":
            for inner, item in value.items():
                yield f"{key}.{inner if name == 'checks' else inner.replace('_', '-')}", item
        elif name not in ("version", "extends"):
            yield key, value
