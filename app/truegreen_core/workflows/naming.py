"""How GitHub names a job's legs, and a job that it skips whole."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from truegreen_core.workflows.expressions.evaluation import Evaluator
from truegreen_core.workflows.expressions.templates import OPENER, Template, parse_template
from truegreen_core.workflows.expressions.values import (
    UNKNOWN,
    Truth,
    Unknown,
    concatenate,
    fragments_of,
    to_text,
    truth_of,
)
from truegreen_core.workflows.names import Segment
from truegreen_core.workflows.workflow import Job

# Each unknown value doubles the readings of a name, as it may be empty.
_MAX_DROPPABLE = 3
_WORD = re.compile(r"[^\s(),]+")
_PLAIN_REFERENCE = re.compile(r"[\w.-]+")


def leg_segment(job: Job, named: object, context: Mapping[str, object]) -> Segment:
    """The name of one leg. `named` holds the matrix values that a default name lists."""
    values = list(_scalars(named))
    template = parse_template(job.name or "")
    if not template.expressions:
        return _segment(_suffixed(job.name or job.key, values))
    name = concatenate([template.value(Evaluator(context))])
    if name == "":
        return _segment(_suffixed(job.key, values))
    readings: list[object] = [name]
    if "matrix" not in template.contexts:
        # Whether such a name gets the suffix is not confirmed.
        readings += _suffixed(name, values)
    return _segment(readings)


def skipped_segment(job: Job, context: Mapping[str, object]) -> Segment:
    """A job's `if` is decided before its matrix and its name, so both stay unexpanded."""
    template = parse_template(job.name or "")
    if not template.expressions:
        return _segment([job.name or job.key])
    readings: list[object] = [job.name, job.key, *_reprinted(template)]
    evaluated = concatenate([template.value(Evaluator({**context, "matrix": None}))])
    if isinstance(evaluated, str) and evaluated.strip():
        readings.append(evaluated)
    return _segment(readings)


def _reprinted(template: Template) -> Iterator[object]:
    """GitHub may print a name from its parsed form, with its own spacing and parentheses."""
    if len(template.pieces) == 1:
        source = template.expressions[0].source
        yield source
        if not _PLAIN_REFERENCE.fullmatch(source):
            yield Unknown(fragments=("", *_WORD.findall(source), ""))
    pieces: list[object] = []
    for piece in template.pieces:
        if isinstance(piece, str):
            pieces.append(piece)
        else:
            is_plain = _PLAIN_REFERENCE.fullmatch(piece.source)
            pieces += [f"{OPENER} ", piece.source if is_plain else UNKNOWN, " }}"]
    yield concatenate(pieces)


def _segment(readings: Sequence[object]) -> Segment:
    return Segment.of(*(fragments_of(reading) for reading in readings))


def _scalars(value: object) -> Iterator[object]:
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _scalars(item)
    elif isinstance(value, Unknown) or to_text(value):
        yield value


def _may_be_empty(value: object) -> bool:
    return isinstance(value, Unknown) and truth_of(value) is not Truth.TRUE


def _suffixed(base: object, values: Sequence[object]) -> list[object]:
    """`base (a, b)`, with and without each value that may turn out empty."""
    droppable = [index for index, value in enumerate(values) if _may_be_empty(value)]
    if len(droppable) > _MAX_DROPPABLE:
        return _suffixed(base, [*values[: droppable[0]], UNKNOWN])
    choices = [([value], []) if _may_be_empty(value) else ([value],) for value in values]
    readings: list[object] = []
    for choice in itertools.product(*choices):
        listed = [piece for kept in choice for value in kept for piece in (", ", value)][1:]
        readings.append(concatenate([base, " (", *listed, ")"]) if listed else base)
    return readings
