"""Reads a policy file, over those that lie below it, and reports every problem at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any

from truegreen_core.documents.yaml import Document, load_yaml
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.policy.baseline import Baseline
from truegreen_core.policy.origins import origins_of, overruled_keys
from truegreen_core.policy.policy import DEFAULT_PATH, EXTENDS, Extends, Policy
from truegreen_core.policy.reader import Place, read
from truegreen_core.policy.references import Fault, Fields, faults, is_test
from truegreen_core.verdict.origin import Origin

# In order of precedence.
POLICY_PATHS = (DEFAULT_PATH, ".github/truegreen.yaml")
MAX_PROBLEMS = 100


@dataclass(frozen=True)
class LoadedPolicy:
    policy: Policy
    origins: tuple[Origin, ...]  # of the keys that a file sets
    overruled: tuple[str, ...]  # the keys that a lock holds against the repository's files
    unlocked: Policy  # what would hold if the locks were lifted


def load_policy(
    path: str,
    content: bytes | str,
    parent: Document | None = None,
    baseline: Baseline | None = None,
) -> Policy:
    """The policy in `content`. `parent` is the file that it `extends`. Raises InvalidFileError."""
    return load_with_origins(path, content, parent, baseline).policy


def load_with_origins(
    path: str, content: bytes | str, parent: Document | None, baseline: Baseline | None
) -> LoadedPolicy:
    problems: list[Problem] = []
    own = Place(load_yaml(path, content), problems)
    layers, places = [(path, _read(own))], [own]
    if (extends := layers[0][1].get("extends")) and parent is not None:
        places.append(Place(parent, problems))
        layers.insert(0, (str(extends), _read_parent(places[1])))
    elif extends:
        cause = f"The policy that this one extends, `{extends}`, could not be read."
        fix = (
            "Check that it exists and that Truegreen may read it. A private one must be valid, have"
            " the same owner and, for a public repository, lie in the owner's .github repository."
        )
        (own / "extends").refuse(cause, fix)
    fields = reduce(_inherit, (keys for _, keys in layers))
    locked = baseline.locked if baseline else ()
    if baseline:
        layers.insert(0, (baseline.source, baseline.defaults))
        # Joined to the organisation's, a shorter list of approvers could tighten nothing.
        chosen = fields.get("approvers") if "approvers" in locked else None
        fields = _inherit(baseline.defaults, fields) | ({"approvers": chosen} if chosen else {})
    # Without its parent, a policy may seem to lack checks that it inherits.
    if len(places) > 1 or _lookup(own, ("extends",))[0] == 0:
        problems += combined_problems(fields, places)
    if problems:
        problems.sort(key=lambda problem: (problem.path != path, problem.line or 0))
        raise InvalidFileError(problems[:MAX_PROBLEMS])
    wanted = Policy.model_validate(fields)
    policy = baseline.hold(wanted) if baseline else wanted
    overruled = overruled_keys(wanted, policy)
    return LoadedPolicy(policy, origins_of(layers, locked, overruled), overruled, wanted)


def combined_problems(fields: Fields, places: Sequence[Place]) -> list[Problem]:
    """Those that show only once the policies at these places are laid over each other."""
    found = (*_missing_commands(fields, places), *islice(faults(fields), MAX_PROBLEMS))
    return [_locate(fault, places) for fault in found]


def extends_reference(path: str, content: bytes | str) -> Extends | None:
    """The parent to fetch before `load_policy`, which is the one to report a broken file."""
    try:
        document = load_yaml(path, content)
    except InvalidFileError:
        return None
    if not isinstance(document.data, dict):
        return None
    reference: Extends | None = EXTENDS.read(
        Extends, document.data.get("extends"), Place(document, []) / "extends"
    )
    return reference


def _read(place: Place) -> Fields:
    data = place.document.data
    return {} if data is None else read(Policy, data, place) or {}


def _read_parent(place: Place) -> Fields:
    fields = _read(place)
    if "extends" in fields:
        cause = "A policy that is extended cannot extend another."
        (place / "extends").refuse(cause, "Copy that policy's keys into this one.")
    return fields


def _inherit(parent: Fields, own: Fields) -> Fields:
    fields: Fields = _overlay(parent, own, join_lists=True)
    fields["checks"] = _overlay(parent.get("checks", {}), own.get("checks", {}), join_lists=False)
    if "tests" not in own and any(map(is_test, fields["checks"].values())):
        fields.pop("tests", None)
    return fields


def _overlay(under: Any, over: Any, *, join_lists: bool) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        overlaid = {key: _overlay(under.get(key), over[key], join_lists=join_lists) for key in over}
        return {**under, **overlaid}
    if join_lists and isinstance(under, list) and isinstance(over, list):
        return under + [item for item in over if item not in under]
    return over


def _missing_commands(fields: Fields, places: Sequence[Place]) -> Iterator[Fault]:
    for name, read_check in fields.get("checks", {}).items():
        written = [
            check for place in places if isinstance(check := _written_checks(place).get(name), dict)
        ]
        # A check or command of the wrong shape has been reported already.
        if written and "run" not in read_check and all(c.get("run") is None for c in written):
            yield Fault(("checks", name), f"The check `{name}` has no command.", "Add `run: …`.")


def _written(place: Place) -> Any:
    value = place.document.data
    for key in place.keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _written_checks(place: Place) -> dict[str, Any]:
    checks = _written(place / "checks")
    return checks if isinstance(checks, dict) else {}


def _locate(fault: Fault, places: Sequence[Place]) -> Problem:
    place = max(places, key=lambda each: _lookup(each, fault.keys)[0])
    return Problem(place.document.path, _lookup(place, fault.keys)[1], fault.cause, fault.fix)


def _lookup(place: Place, keys: Sequence[str]) -> tuple[int, int | None]:
    """How many of these keys and list entries a policy has, and the line of the last."""
    value = _written(place)
    found: list[str | int] = []
    for key in keys:
        if isinstance(value, dict) and value.get(key) is not None:
            found.append(key)
            value = value[key]
        elif key in (value if isinstance(value, list) else [value]):
            found.append(value.index(key) if isinstance(value, list) else 0)
            value = None
        else:
            break
    return len(found), place.document.line(*place.keys, *found)
