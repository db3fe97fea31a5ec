"""Whether a workflow could send receipts. One that cannot is never asked for its artifacts."""

import posixpath

from truegreen_app.gather.receipts.policy_context import PolicyContext
from truegreen_core.errors import InvalidFileError
from truegreen_core.governance.revision import Revision
from truegreen_core.workflows.used_files import ACTION_FILES, references

_NAME = b"truegreen"


def could_use_action(workflow: str, policy_context: PolicyContext) -> bool:
    """Errs towards yes. With named checks, even another repository's action may wrap it."""
    return any(policy.checks for policy in policy_context.policies) or any(
        _names_it(revision, workflow) for revision in policy_context.revisions
    )


def _names_it(revision: Revision, workflow: str) -> bool:
    paths = [workflow]
    for path in paths:
        try:
            content = revision.content(path) or b""
        except InvalidFileError:
            return True
        if _NAME in content.lower():
            return True
        used = references(path, content)
        actions = {posixpath.join(each, n) for each in used.local_actions for n in ACTION_FILES}
        paths += sorted({*actions, *used.local_workflows, *used.remote_workflows} - {*paths})
    return False
