"""Serves the policy that a repository's own `extends`, to its users and its jobs."""

from http import HTTPStatus

from truegreen_app.gather.receipts.policy_context import revision_at
from truegreen_app.github.client import RepositoryClient
from truegreen_app.refusals import RefusedError
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.users import member_of
from truegreen_core.exchange.bundle import ParentPolicy
from truegreen_core.governance.revision import policy_of
from truegreen_core.verdict.findings import quote


def show_parent_policy(call: Call) -> ParentPolicy:
    """The file that the policy extends: on the default branch, or for a job at its own commit."""
    if call.is_from_job:
        claims = call.verify_job()
        client = call.client(claims.repository_id)
        return _parent(call, client, claims.sha, may_be_private=True)
    member = member_of(call)
    client = call.client(member.repository.id)
    tip = client.git.branch_tip(member.repository.default_branch)
    return _parent(call, client, tip, may_be_private=member.may_write)


def _parent(
    call: Call, client: RepositoryClient, commit: str, *, may_be_private: bool
) -> ParentPolicy:
    """Only a valid policy that this repository names, so no other file can be read this way."""
    wanted = call.request.query_params.get("extends", "")
    revision = revision_at(client, commit)
    parent = policy_of(revision).extends
    if parent is None or str(parent) != wanted:
        raise RefusedError(
            "parent-not-found",
            f"The App knows no valid policy here that extends {quote(wanted)}.",
            "Check that both files are valid, and that the App is installed on both repositories."
            " A private one is served once the default branch names it. It must have the same"
            " owner, and for a public repository lie in that owner's `.github` repository.",
            HTTPStatus.NOT_FOUND,
        )
    if not may_be_private and client.describe(parent.repository).private:
        cause = "The policy that this one extends is private, and takes write access here."
        remedy = "Ask an admin of the repository for it."
        raise RefusedError("write-access-needed", cause, remedy, HTTPStatus.FORBIDDEN)
    return ParentPolicy(content=(revision.content(wanted) or b"").decode(errors="replace"))
