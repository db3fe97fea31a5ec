"""Pull requests, and what people leave on them."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING

from truegreen_simulator.payloads.accounts import Json, identity, links, repository, user

if TYPE_CHECKING:
    from truegreen_simulator.state.discussion import Comment, Review, TimelineEvent
    from truegreen_simulator.state.pulls import PullRequest
    from truegreen_simulator.state.repository import Repository

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")
PULL_LINKS = "comments commits statuses html issue review_comments review_comment self"


def association(repo: Repository, login: str) -> str:
    return "COLLABORATOR" if login in repo.collaborators else "NONE"


def label(repo: Repository, name: str) -> Json:
    return {
        **identity("L", zlib.crc32(name.encode())),
        "name": name,
        "url": f"{repo.url}/labels/{name}",
        "color": "ededed",
        "default": False,
        "description": None,
        "archived_at": None,
        "archived_by": None,
    }


def _url(request: PullRequest, kind: str = "pulls") -> str:
    return f"{request.repository.url}/{kind}/{request.number}"


def _html_url(request: PullRequest) -> str:
    return f"{request.repository.html_url}/pull/{request.number}"


def _shared_with_issue(request: PullRequest) -> Json:
    return {
        **identity("PR", request.id),
        "number": request.number,
        "html_url": _html_url(request),
        "state": "open" if request.is_open else "closed",
        "title": request.title,
        "body": request.body,
        "draft": request.draft,
        "user": user(request.github, request.author),
        "author_association": association(request.repository, request.author),
        "labels": [label(request.repository, name) for name in request.labels],
        "locked": False,
        "active_lock_reason": None,
        "milestone": None,
        "assignee": None,
        "assignees": [],
        "created_at": request.created_at,
        "updated_at": request.updated_at,
        "closed_at": request.closed_at,
    }


def _side(repo: Repository, branch: str, sha: str) -> Json:
    return {
        "label": f"{repo.owner}:{branch}",
        "ref": branch,
        "sha": sha,
        "user": user(repo.github, repo.owner),
        "repo": repository(repo),
    }


def pull_summary(request: PullRequest) -> Json:
    url = _url(request)
    return {
        **_shared_with_issue(request),
        "url": url,
        **links(url, "diff patch issue commits review_comments review_comment comments statuses"),
        "_links": {name: {"href": url} for name in PULL_LINKS.split()},
        "head": _side(request.source, request.branch, request.head),
        "base": _side(request.repository, request.base, request.base_sha),
        "merged_at": request.closed_at if request.merged_by else None,
        "auto_merge": None,
        "requested_reviewers": [],
        "requested_teams": [],
    }


def pull(request: PullRequest) -> Json:
    """The full form, with mergeability still unknown, as it is in a webhook."""
    changes = request.changes
    return {
        **pull_summary(request),
        "merged": request.merged_by is not None,
        "merged_by": user(request.github, request.merged_by) if request.merged_by else None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "comments": len(request.comments),
        "review_comments": 0,
        "commits": len(request.commits),
        "additions": sum(change.additions for change in changes),
        "deletions": sum(change.deletions for change in changes),
        "changed_files": len(changes),
    }


def matching_pulls(repo: Repository, sha: str, branch: str | None = None) -> list[Json]:
    """`pull_requests[]`: open ones that match, as they are now, and never those from forks."""
    named = {"id": repo.id, "name": repo.name, "url": repo.url}
    return [
        {
            "id": request.id,
            "number": request.number,
            "url": _url(request),
            "head": {"ref": request.branch, "sha": request.head, "repo": named},
            "base": {"ref": request.base, "sha": request.base_sha, "repo": named},
        }
        for request in repo.pulls.values()
        if (request.head == sha or request.branch == branch)
        and request.is_open
        and not request.is_fork
    ]


def _no_reactions(url: str) -> Json:
    return {"url": f"{url}/reactions", "total_count": 0, **dict.fromkeys(REACTIONS, 0)}


def issue(request: PullRequest) -> Json:
    url = _url(request, "issues")
    return {
        **_shared_with_issue(request),
        "url": url,
        **links(url, "comments events labels"),
        "repository_url": request.repository.url,
        "comments": len(request.comments),
        "reactions": _no_reactions(url),
        "pull_request": {
            "url": _url(request),
            "html_url": _html_url(request),
            **links(_url(request), "diff patch"),
        },
    }


def comment(remark: Comment) -> Json:
    url = f"{remark.pull.repository.url}/issues/comments/{remark.id}"
    return {
        **identity("IC", remark.id),
        "url": url,
        "html_url": f"{_html_url(remark.pull)}#issuecomment-{remark.id}",
        "issue_url": _url(remark.pull, "issues"),
        "body": remark.body,
        "user": user(remark.github, remark.author),
        "author_association": association(remark.pull.repository, remark.author),
        "created_at": remark.created_at,
        "updated_at": remark.updated_at,
        "performed_via_github_app": None,
        "reactions": _no_reactions(url),
    }


def review(remark: Review) -> Json:
    html_url = f"{_html_url(remark.pull)}#pullrequestreview-{remark.id}"
    return {
        **identity("PRR", remark.id),
        "user": user(remark.github, remark.author),
        "author_association": association(remark.pull.repository, remark.author),
        "body": remark.body,
        "state": remark.state,
        "commit_id": remark.commit,
        "submitted_at": remark.created_at,
        "html_url": html_url,
        "pull_request_url": _url(remark.pull),
        "_links": {"html": {"href": html_url}, "pull_request": {"href": _url(remark.pull)}},
    }


def timeline_event(remark: TimelineEvent) -> Json:
    return {
        **identity("E", remark.id),
        "url": f"{remark.pull.repository.url}/issues/events/{remark.id}",
        "event": remark.event,
        "actor": user(remark.github, remark.author),
        "created_at": remark.created_at,
        "commit_id": None,
        "commit_url": None,
        "performed_via_github_app": None,
        **remark.details,
    }
