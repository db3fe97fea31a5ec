"""What a check says of the organisation's file and of a parent policy."""

from collections.abc import Iterator
from contextlib import suppress

from truegreen_core.errors import InvalidFileError
from truegreen_core.governance.inheritance import words
from truegreen_core.governance.revision import Revision, Revisions
from truegreen_core.governance.words import invalid_policy
from truegreen_core.policy.baseline import ORGANISATION_PATH
from truegreen_core.policy.organisation import load_organisation
from truegreen_core.verdict.findings import Finding


def shared_policy_findings(
    governing: Revision, edited: Revision | None = None
) -> Iterator[Finding]:
    """`edited` is the head of a change to the policy. No finding quotes a broken file."""
    baseline = governing.definitions.organisation
    if baseline and baseline.is_broken:
        yield words.organisation_invalid(baseline.source)
        return
    yield from map(words.outdated, governing.definitions.outdated)
    if not (baseline or governing.definitions.remote):
        return
    with suppress(InvalidFileError):  # that has a finding of its own
        loaded = governing.loaded_policy()
        if any(each.files != (governing.policy_path,) for each in loaded.origins):
            yield words.inherited(loaded.origins)
        if baseline and (keys := (edited.loaded_policy() if edited else loaded).overruled):
            yield words.locked(keys, baseline.source)


def edited_organisation_findings(revisions: Revisions) -> Iterator[Finding]:
    """Of a pull request in the repository that holds the file, whose readers may see it."""
    try:
        if revisions.changes(ORGANISATION_PATH):
            load_organisation(ORGANISATION_PATH, revisions.head.content(ORGANISATION_PATH) or b"")
    except InvalidFileError as error:
        yield from (invalid_policy(problem, on_base=False) for problem in error.problems)
