"""A job's legs and their names, worked out apart from the gate's own reading."""

import itertools

from tests.repositories.expressions import COMPUTED, equal, fill, text

MADE_UP = ["first", "second"]  # the values of an axis that a step computes


def legs_of(job, context):
    """Each leg's `matrix` context and name."""
    strategy = fill(job.get("strategy") or {}, context)
    matrix = COMPUTED if strategy is COMPUTED else strategy.get("matrix")
    written = text(job.get("name"))
    for values, shown in _combinations({"leg": COMPUTED} if matrix is COMPUTED else matrix or {}):
        name = text(fill(written, context | {"matrix": values})).strip()
        if not (name and "${{" in written):
            suffix = ", ".join(filter(None, _scalars(shown)))
            name = (name or job["key"]) + (f" ({suffix})" if suffix else "")
        yield values, cut(name)


def cut(name):
    units = name.encode("utf-16-le")
    return name if len(units) <= 200 else units[:194].decode("utf-16-le", "ignore") + "..."


def _combinations(matrix):
    """Each leg's values, and those of them that its name shows."""
    axes = {key: MADE_UP if value is COMPUTED else value for key, value in matrix.items()}
    include, exclude = axes.pop("include", None) or [], axes.pop("exclude", None) or []
    if include is MADE_UP:
        include = [{"leg": value} for value in MADE_UP]
    crossed = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    kept = [leg for leg in crossed if not any(_matches(entry, leg) for entry in exclude)]
    legs = [(dict(leg), leg) for leg in kept if axes or not include]
    added = []
    for entry in include:
        on_axes = {key: value for key, value in entry.items() if key in axes}
        matching = [values for values, original in legs if _matches(on_axes, original)]
        for values in matching:
            values.update({key: value for key, value in entry.items() if key not in axes})
        if not matching:
            added.append((entry, on_axes | entry))
    return legs + added


def _matches(wanted, found):
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(_matches(wanted[k], found.get(k)) for k in wanted)
    if COMPUTED in (wanted, found):
        return False
    return wanted == found if isinstance(wanted, list) else equal(wanted, found)


def _scalars(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _scalars(each)
    else:
        yield text(value)
