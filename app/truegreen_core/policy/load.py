"""Reads a policy file, with its parent if it has one, and reports every problem at once."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from truegreen_core.documents.yaml import Document, load_yaml
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.policy.policy import DEFAULT_PATH, EXTENDS, Extends, Policy
from truegreen_core.policy.reader import Place, read
from truegreen_core.policy.references import Fault, Fields, faults, is_test

# In order of precedence.
POLICY_PATHS = (DEFAULT_PATH, ".github/truegreen.yaml")
MAX_PROBLEMS = 100


def load_policy(path: str, content: bytes | str, parent: Document | None = None) -> Policy:
    """The policy in `content`. `parent` is the file that it `extends`. Raises InvalidFileError."""
    problems: list[Problem] = []
    own = Place(load_yaml(path, content), problems)
    fields = _read(own)
    documents = [own.document]
    if "extends" in fields and parent is not None:
        fields = _inherit(_read_parent(Place(parent, problems)), fields)
        documents.append(parent)
    elif "extends" in fields:
        cause = f"The policy that this one extends, `{fields['extends']}`, could not be read."
        fix = (
            "Check that it exists and that Truegreen may read it. A private one must be valid, have"
            " the same owner and, for a public repository, lie in the owner's .github repository."
        )
        (own / "extends").refuse(cause, fix)
    # Without its parent, a policy may seem to lack checks that it inherits.
    if len(documents) > 1 or _lookup(own.document, ("extends",))[0] == 0:
        found = (*_missing_commands(fields, documents), *islice(faults(fields), MAX_PROBLEMS))
        problems.extend(_locate(fault, documents) for fault in found)
    if problems:
        problems.sort(key=lambda problem: (problem.path != path, problem.line or 0))
        raise InvalidFileError(problems[:MAX_PROBLEMS])
    return Policy.model_validate(fields)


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


def _missing_commands(fields: Fields, documents: Sequence[Document]) -> Iterator[Fault]:
    for name in fields.get("checks", {}):
        written = [
            check
            for document in documents
            if isinstance(check := _written_checks(document).get(name), dict)
        ]
        # A check or command of the wrong shape has been reported already.
        if written and all(check.get("run") is None for check in written):
            yield Fault(("checks", name), f"The check `{name}` has no command.", "Add `run: …`.")


def _written_checks(document: Document) -> dict[str, Any]:
    checks = document.data.get("checks") if isinstance(document.data, dict) else None
    return checks if isinstance(checks, dict) else {}


def _locate(fault: Fault, documents: Sequence[Document]) -> Problem:
    document = max(documents, key=lambda each: _lookup(each, fault.keys)[0])
    return Problem(document.path, _lookup(document, fault.keys)[1], fault.cause, fault.fix)


def _lookup(document: Document, keys: Sequence[str]) -> tuple[int, int | None]:
    """How many of these keys and list entries a document has, and the line of the last."""
    value = document.data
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
    return len(found), document.line(*found)
