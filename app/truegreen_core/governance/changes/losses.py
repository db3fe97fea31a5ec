"""Losses: the edits of a workflow or an action that can be seen to verify less."""

import re

from truegreen_core.governance.changes.differences import Difference

_STEP = r"(jobs\.\*|runs)\.steps\.\*"
_JOB_OR_STEP = rf"(jobs\.\*|{_STEP})"
# Patterns of `Difference.place`, and the verbs that make an edit there a loss.
_LOSSES = (
    (rf"|jobs|jobs\.\*\.(steps|strategy(\.matrix)?)|{_JOB_OR_STEP}", ("removes", "changes")),
    (rf"{_JOB_OR_STEP}\.(run|uses)|{_STEP}\.parallel", ("removes", "changes")),
    (rf"{_JOB_OR_STEP}\.(if|continue-on-error|needs)", ("adds", "changes")),
    # These decide which program a command is given to, and where.
    (
        rf"{_STEP}\.(shell|working-directory)|(jobs\.\*\.)?defaults.*",
        ("adds", "removes", "changes"),
    ),
)


def is_loss(edit: Difference) -> bool:
    return any(edit.verb in verbs and re.fullmatch(place, edit.place) for place, verbs in _LOSSES)
