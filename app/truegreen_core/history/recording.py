"""Turns what a tool says about its work into an event, or refuses it."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from truegreen_core.errors import TruegreenError
from truegreen_core.history.catalogue import RECORDABLE, declaration
from truegreen_core.history.chain import Event
from truegreen_core.history.work_events import PROSE_FIELDS, cut
from truegreen_core.receipts.bounds import fit


class UnrecordableError(TruegreenError):
    """Not a work event, or not one of its shape."""


def recordable_shape(event_type: object) -> type[Event]:
    declared = declaration(event_type)
    if declared and declared.type in RECORDABLE:
        return declared.shape
    if declared:
        raise UnrecordableError(
            f"`{declared.type}` cannot be recorded: Truegreen writes it only for what it saw "
            "itself. To prove a check, use `truegreen run`."
        )
    named = "The event has no type" if event_type is None else f"`{event_type}` is no work event"
    raise UnrecordableError(f"{fit(named, 100)}. Choose from: {', '.join(RECORDABLE)}.")


def work_event(fields: Mapping[str, Any]) -> Event:
    """Cuts long prose. Raises UnrecordableError, naming every field that is at fault."""
    shape = recordable_shape(fields.get("type"))
    # Tools write null for what they do not have. An unknown field is refused even so.
    values = {k: v for k, v in fields.items() if v is not None or k not in shape.model_fields}
    values = _with_whole_numbers(values)
    for name in PROSE_FIELDS:
        if isinstance(text := values.get(name), str):
            values[name] = cut(fit(text, len(text)))
    if isinstance(waves := values.get("waves"), list):
        values["waves"] = [{"task_refs": w} if isinstance(w, list) else w for w in waves]
    if isinstance(values.get("usage"), dict):
        values["usage"] = [values["usage"]]
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        faults = " ".join(_describe(fault, shape) for fault in error.errors()[:10])
        raise UnrecordableError(f"`{values['type']}` was not recorded. {faults}") from None


def _with_whole_numbers(value: Any, depth: int = 4) -> Any:
    """JSON has one kind of number, and many tools write 12000 as 12000.0."""
    if isinstance(value, dict) and depth:
        return {key: _with_whole_numbers(each, depth - 1) for key, each in value.items()}
    if isinstance(value, list) and depth:
        return [_with_whole_numbers(each, depth - 1) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _describe(fault: Mapping[str, Any], shape: type[Event]) -> str:
    place = fit(".".join(map(str, fault["loc"])), 100)
    if fault["type"] == "missing":
        return f"It needs `{place}`."
    if fault["type"] == "extra_forbidden":
        near = get_close_matches(place, shape.model_fields, n=1)
        return f"It has no field `{place}`" + (f"; did you mean `{near[0]}`?" if near else ".")
    return f"`{place}`: {fault['msg']}."
