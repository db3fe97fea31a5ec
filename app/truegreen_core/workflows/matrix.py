"""Expand a matrix into its combinations: the cross product, less `exclude`, plus `include`."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from truegreen_core.workflows.expressions.evaluation import member
from truegreen_core.workflows.expressions.values import (
    UNKNOWN,
    Known,
    Truth,
    Unknown,
    equal,
    find_key,
    fold_case,
    fragments_of,
)

MAX_LEGS = 256  # GitHub's own limit
MAX_AXES = 100
MAX_ENTRIES = 1_000
MAX_PRODUCT = 20_000

_ENTRY_KINDS = ("include", "exclude")
_Axes = Mapping[str, list[object]]


class MatrixError(Exception):
    """A matrix that cannot be expanded. `keys` lead from the matrix to the fault."""

    def __init__(self, cause: str, fix: str, *keys: str) -> None:
        super().__init__(cause)
        self.cause, self.fix, self.keys = cause, fix, keys


@dataclass(frozen=True)
class Combination:
    """`named` is the part of `values` that the job's default name lists."""

    values: Known
    named: Known
    identity: str
    # False when an unknown value decides whether it is excluded, or merged into another.
    certain: bool = True


def combinations(matrix: object) -> tuple[Combination, ...] | None:
    """Expand a matrix whose expressions are resolved. None when its shape is not known."""
    if isinstance(matrix, Unknown):
        return None
    if not isinstance(matrix, Mapping):
        raise MatrixError("is not a mapping.", "Write each axis as `name: [values]`.")
    lists = {key: _list(key, value) for key, value in matrix.items()}
    axes = {key: values for key, values in lists.items() if values is not None}
    if len(axes) < len(lists):
        return None
    includes, excludes = axes.pop("include", []), axes.pop("exclude", [])
    if any(isinstance(entry, Unknown) for entry in (*includes, *excludes)):
        return None
    _check_axes(axes, includes)
    found = _combine(axes, _entries("include", includes, axes), _entries("exclude", excludes, axes))
    if sum(combination.certain for combination in found) > MAX_LEGS:
        raise _too_many_legs()
    return _numbered(found)


def effort(matrix: object) -> int:
    """Roughly the work of `combinations`, in the units of a `Budget`."""
    text = len(repr(matrix))
    if not isinstance(matrix, Mapping):
        return text
    axes = {key: values for key, values in matrix.items() if isinstance(values, list)}
    entries = [entry for kind in _ENTRY_KINDS for entry in axes.pop(kind, [])]
    names = {fold_case(key) for key in axes}
    # Each value of an axis is compared with what the entries say of the axes, not with extras.
    compared = [
        [value for key, value in entry.items() if fold_case(key) in names]
        for entry in entries
        if isinstance(entry, Mapping)
    ]
    sizes = [len(values) for values in axes.values()]
    product = min(math.prod(sizes), MAX_PRODUCT)
    return text + product * (2 + len(axes) // 2) + sum(sizes) * len(repr(compared)) // 3


def _too_many_legs() -> MatrixError:
    return MatrixError(f"has more than {MAX_LEGS} legs.", "Split it over several jobs.")


def _list(key: str, value: object) -> list[object] | None:
    is_axis = key not in _ENTRY_KINDS
    if isinstance(value, Unknown):
        return None
    if value is None and not is_axis:
        return []
    if not isinstance(value, list):
        raise MatrixError(f"has no list under `{key}`.", "Write the values as a list.", key)
    if is_axis and not value:
        raise MatrixError(f"has no values under `{key}`.", "Add one, or remove the axis.", key)
    if len(value) > MAX_ENTRIES:
        raise MatrixError(f"has more than {MAX_ENTRIES:,} entries under `{key}`.", "Split it.", key)
    return value


def _check_axes(axes: _Axes, includes: Sequence[object]) -> None:
    if not axes and not includes:
        raise MatrixError("has no axis and no `include`.", "Add one, or remove the matrix.")
    if len(axes) > MAX_AXES:
        raise MatrixError(f"has more than {MAX_AXES} axes.", "Move constant values to `env`.")
    if math.prod(len(values) for values in axes.values()) > MAX_PRODUCT:
        raise MatrixError(
            f"has more than {MAX_PRODUCT:,} combinations before `exclude`.",
            f"GitHub runs {MAX_LEGS} legs at most: list those under `include`.",
        )


@dataclass(frozen=True)
class _Entry:
    """An `include` or `exclude` entry: its values for axes, and its other values."""

    selector: Known
    extras: Known


def _entries(kind: str, items: Sequence[object], axes: _Axes) -> list[_Entry]:
    entries = []
    for item in items:
        if not isinstance(item, Mapping) or not item:
            raise MatrixError(f"has an `{kind}` entry with no keys.", "Write `key: value`.", kind)
        entry = _Entry(Known(), Known())
        for key, value in item.items():
            axis = find_key(axes, key)
            if axis is not None:
                entry.selector[axis] = value
            elif kind == "include":
                entry.extras[key] = value
            else:
                raise MatrixError(f"excludes by `{key}`, which is no axis.", "Remove it.", kind)
        entries.append(entry)
    return entries


def _agrees(wanted: object, value: object) -> Truth:
    """GitHub compares each scalar of the entry, so a part of an object is enough."""
    if isinstance(wanted, Mapping):
        return Truth.all(_agrees(item, member(value, key)) for key, item in wanted.items())
    if isinstance(wanted, list):
        return Truth.all(_agrees(item, member(value, index)) for index, item in enumerate(wanted))
    return equal(wanted, value)


class _Selection:
    """Which entries select a combination, as one bit for each entry."""

    def __init__(self, axes: _Axes, entries: Sequence[_Entry]) -> None:
        self._bits = [
            [self._compare(axis, value, entries) for value in values]
            for axis, values in axes.items()
        ]

    @staticmethod
    def _compare(axis: str, value: object, entries: Sequence[_Entry]) -> tuple[int, int]:
        surely = possibly = 0
        for bit, entry in enumerate(entries):
            truth = _agrees(entry.selector[axis], value) if axis in entry.selector else Truth.TRUE
            surely |= (truth is Truth.TRUE) << bit
            possibly |= (truth is not Truth.FALSE) << bit
        return surely, possibly

    def of(self, indexes: Sequence[int]) -> tuple[int, int]:
        """The entries that surely select it, and those that possibly do."""
        surely = possibly = -1
        for axis, index in zip(self._bits, indexes, strict=True):
            surely &= axis[index][0]
            possibly &= axis[index][1]
        return surely, possibly


def _surviving(axes: _Axes, excludes: Sequence[_Entry]) -> Iterator[tuple[tuple[int, ...], bool]]:
    """The value indexes of each combination that `exclude` leaves, and whether that is certain."""
    if not axes:
        return
    excluding = _Selection(axes, excludes)
    for indexes in itertools.product(*(range(len(values)) for values in axes.values())):
        surely, possibly = excluding.of(indexes)
        if not surely:
            yield indexes, not possibly


def _combine(
    axes: _Axes, includes: Sequence[_Entry], excludes: Sequence[_Entry]
) -> list[Combination]:
    surviving = list(_surviving(axes, excludes))
    if len(surviving) > MAX_ENTRIES:
        raise _too_many_legs()
    including = _Selection(axes, includes)
    found = []
    surely_merged = possibly_merged = 0
    for indexes, certain in surviving:
        named = Known({axis: axes[axis][i] for axis, i in zip(axes, indexes, strict=True)})
        surely, possibly = including.of(indexes)
        values = Known(named | _extras(includes, surely, possibly))
        found.append(Combination(values, named, _identity(named), certain))
        surely_merged |= surely if certain else 0
        possibly_merged |= possibly
    unmerged = [
        (entry, not possibly_merged >> bit & 1)
        for bit, entry in enumerate(includes)
        if not surely_merged >> bit & 1
    ]
    return found + _own_legs(unmerged)


def _extras(includes: Sequence[_Entry], surely: int, possibly: int) -> Known:
    extras = Known()
    for bit, entry in enumerate(includes):
        if possibly >> bit & 1:
            for key, value in entry.extras.items():
                extras[find_key(extras, key) or key] = value if surely >> bit & 1 else UNKNOWN
    return extras


def _own_legs(unmerged: Sequence[tuple[_Entry, bool]]) -> list[Combination]:
    """Entries that match no combination. Extras identify one only when its axis values do not."""
    uses = Counter(_identity(entry.selector) for entry, _ in unmerged)
    legs = []
    for entry, certain in unmerged:
        values = Known(entry.selector | entry.extras)
        is_distinct = entry.selector and uses[_identity(entry.selector)] == 1
        identity = _identity(entry.selector if is_distinct else values)
        legs.append(Combination(values, values, identity, certain))
    return legs


def _identity(values: Known) -> str:
    return json.dumps(_canonical(values), sort_keys=True, ensure_ascii=False)


def _canonical(value: object) -> object:
    if isinstance(value, Mapping):
        return {fold_case(key).lower(): _canonical(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return "*".join(fragments_of(value))


def _numbered(found: Sequence[Combination]) -> tuple[Combination, ...]:
    """GitHub runs a repeated combination twice, so each repeat gets an identity of its own."""
    seen: Counter[str] = Counter()
    numbered = []
    for combination in found:
        seen[combination.identity] += 1
        count = seen[combination.identity]
        identity = combination.identity + (f" #{count}" if count > 1 else "")
        numbered.append(replace(combination, identity=identity))
    return tuple(numbered)
