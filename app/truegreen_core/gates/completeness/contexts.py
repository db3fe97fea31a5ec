"""What a workflow's expressions may be assumed to have seen.

A key is given only if its value cannot have been different when the run started. Labels, the title,
the actor and the activity type are left out, so conditions on them are unknown.
"""

from typing import Any

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest


def event_context(
    facts: CommitFacts, subject: PullRequest | MergeGroup, event: str, draft: bool | None
) -> dict[str, Any]:
    repository = facts.repository
    github: dict[str, Any] = {
        "event_name": event,
        "repository": repository.full_name,
        "repository_id": str(repository.id),
        "repository_owner": repository.full_name.partition("/")[0],
        "event": {},
    }
    if event == "pull_request" and isinstance(subject, PullRequest):
        github |= _on_pull_request(facts, subject, draft)
    elif event in ("push", "merge_group"):
        github |= _on_branch(facts, subject, event)
    github["event"]["repository"] = {
        "id": repository.id,
        "full_name": repository.full_name,
        "name": repository.full_name.partition("/")[2],
        "default_branch": repository.default_branch,
    }
    return {"github": github}


def _on_pull_request(facts: CommitFacts, pull: PullRequest, draft: bool | None) -> dict[str, Any]:
    head: dict[str, Any] = {"ref": pull.head_ref, "sha": facts.head_sha}
    if pull.head_repository is not None:
        head["repo"] = {"id": pull.head_repository_id, "full_name": pull.head_repository}
    payload: dict[str, Any] = {
        "number": pull.number,
        "user": {"login": pull.author},
        "head": head,
        "base": {"repo": {"id": facts.repository.id, "full_name": facts.repository.full_name}},
    }
    if draft is not None:
        payload["draft"] = draft
    context = {
        "ref": f"refs/pull/{pull.number}/merge",
        "ref_name": f"{pull.number}/merge",
        "head_ref": pull.head_ref,
        "event": {
            "number": pull.number,
            "pull_request": payload,
            "merge_group": None,
            "head_commit": None,
            "inputs": None,
        },
    }
    if pull.stack_base_ref is None:
        context["base_ref"] = payload["base"]["ref"] = pull.base_ref
    return context


def _on_branch(facts: CommitFacts, subject: PullRequest | MergeGroup, event: str) -> dict[str, Any]:
    ref = f"refs/heads/{subject.head_ref}"
    payload: dict[str, Any] = {"pull_request": None, "inputs": None}
    if event == "push":
        payload |= {"ref": ref, "merge_group": None}
    else:
        payload["merge_group"] = {"head_ref": ref, "base_ref": f"refs/heads/{subject.base_ref}"}
    return {
        "ref": ref,
        "ref_name": subject.head_ref,
        "ref_type": "branch",
        "head_ref": "",
        "base_ref": "",
        "sha": facts.head_sha,
        "event": payload,
    }
