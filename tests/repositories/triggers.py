"""Whether GitHub starts a workflow, worked out apart from the gate's own reading."""

import re

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}


def listed(value):
    return value if isinstance(value, list) else [] if value is None else [value]


def filters_of(workflow, event):
    """None if the workflow does not listen to the event."""
    on = workflow.get("on")
    events = on if isinstance(on, dict) else dict.fromkeys(listed(on))
    return events[event] or {} if event in events else None


def starts(workflow, event, branch, paths):
    """For a push to a new `branch`, or a pull request that is opened against `branch`."""
    filters = filters_of(workflow, event)
    if filters is None or "opened" not in listed(filters.get("types", "opened")):
        return False
    kinds = {key.removesuffix("-ignore") for key in filters}
    if event == "push" and "tags" in kinds and "branches" not in kinds:
        return False
    return _admits(filters, "branches", [branch]) and _admits(filters, "paths", paths)


def _admits(filters, key, names):
    if key in filters:
        return any(_selected(filters[key], name) for name in names)
    return not all(_selected(filters.get(f"{key}-ignore"), name) for name in names)


def _selected(patterns, name):
    for pattern in reversed([str(each) for each in listed(patterns)]):
        if re.fullmatch(_regex(pattern.removeprefix("!")), name):
            return not pattern.startswith("!")
    return False


def _regex(pattern):
    parts = re.findall(r"\*\*/|\*\*|\[[^\]]+\]|\\.|.", pattern)
    return "".join(
        _WILDCARDS.get(part) or (part if len(part) > 2 else re.escape(part[-1])) for part in parts
    )
