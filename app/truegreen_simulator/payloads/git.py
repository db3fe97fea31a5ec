"""Commits, refs, differences and pushes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from truegreen_simulator.clock import stamp
from truegreen_simulator.git.history import Change
from truegreen_simulator.git.objects import Entry, Signature
from truegreen_simulator.payloads.accounts import Json, user

if TYPE_CHECKING:
    from truegreen_simulator.state.repository import Repository

NO_COMMIT = "0" * 40
MAX_PUSHED_COMMITS = 2048
UNSIGNED = {
    "verified": False,
    "reason": "unsigned",
    "signature": None,
    "payload": None,
    "verified_at": None,
}


def person(signature: Signature) -> Json:
    return {"name": signature.name, "email": signature.email, "date": stamp(signature.time)}


def git_object(repo: Repository, sha: str) -> Json:
    kind = repo.objects.kind(sha)
    return {"sha": sha, "type": kind, "url": f"{repo.url}/git/{kind}s/{sha}"}


def ref(repo: Repository, name: str) -> Json:
    return {
        "ref": name,
        "node_id": f"REF_{name}",
        "url": f"{repo.url}/git/{name}",
        "object": git_object(repo, repo.refs[name]),
    }


def commit_link(repo: Repository, sha: str) -> Json:
    return {
        "sha": sha,
        "url": f"{repo.url}/commits/{sha}",
        "html_url": f"{repo.html_url}/commit/{sha}",
    }


def simple_commit(repo: Repository, sha: str) -> Json:
    found = repo.objects.commit(sha)
    return {
        "id": sha,
        "tree_id": found.tree,
        "message": found.message,
        "timestamp": stamp(found.committer.time),
        "author": {"name": found.author.name, "email": found.author.email},
        "committer": {"name": found.committer.name, "email": found.committer.email},
    }


def git_commit(repo: Repository, sha: str) -> Json:
    found = repo.objects.commit(sha)
    return {
        **commit_link(repo, sha),
        "node_id": f"C_{sha}",
        "author": person(found.author),
        "committer": person(found.committer),
        "message": found.message,
        "tree": {"sha": found.tree, "url": f"{repo.url}/git/trees/{found.tree}"},
        "parents": [commit_link(repo, parent) for parent in found.parents],
        "verification": UNSIGNED,
    }


def commit(repo: Repository, sha: str) -> Json:
    inner = git_commit(repo, sha)
    outer = {key: inner.pop(key) for key in ("sha", "node_id", "html_url", "parents")}
    return {
        **outer,
        "url": inner["url"],
        "comments_url": f"{inner['url']}/comments",
        "commit": inner | {"comment_count": 0},
        "author": user(repo.github, inner["author"]["name"]),
        "committer": user(repo.github, inner["committer"]["name"]),
    }


def tree_entry(repo: Repository, path: str, entry: Entry) -> Json:
    described: Json = {"path": path, "mode": entry.mode, "type": entry.kind, "sha": entry.sha}
    if entry.kind == "blob":
        described["size"] = len(repo.objects.read(entry.sha))
    if entry.kind != "commit":
        described["url"] = f"{repo.url}/git/{entry.kind}s/{entry.sha}"
    return described


def changed_file(repo: Repository, head: str, change: Change) -> Json:
    return {
        "sha": change.sha,
        "filename": change.path,
        "status": change.status,
        "additions": change.additions,
        "deletions": change.deletions,
        "changes": change.additions + change.deletions,
        "blob_url": f"{repo.html_url}/blob/{head}/{change.path}",
        "raw_url": f"{repo.html_url}/raw/{head}/{change.path}",
        "contents_url": f"{repo.url}/contents/{change.path}?ref={head}",
        **({"previous_filename": change.previous_path} if change.previous_path else {}),
    }


def push(repo: Repository, name: str, before: str | None, after: str | None, by: str) -> Json:
    old, new = (repo.objects.peel(sha) if sha else None for sha in (before, after))
    is_branch = name.startswith("refs/heads/")
    pushed = repo.history.between(old or repo.tip(), new) if new and is_branch else []
    return {
        "ref": name,
        "before": before or NO_COMMIT,
        "after": after or NO_COMMIT,
        "created": before is None,
        "deleted": after is None,
        "forced": bool(old and new and old not in repo.history.log(new)),
        "base_ref": None,
        "compare": f"{repo.html_url}/compare/{before}...{after}",
        "commits": [_pushed_commit(repo, sha) for sha in pushed[:MAX_PUSHED_COMMITS]],
        "head_commit": _pushed_commit(repo, new) if new else None,
        "pusher": {"name": by},
    }


def _pushed_commit(repo: Repository, sha: str) -> Json:
    files: dict[str, list[str]] = {"added": [], "modified": [], "removed": []}
    for change in repo.history.diff(next(iter(repo.objects.commit(sha).parents), None), sha):
        if change.previous_path:  # A push event knows no renames.
            files["removed"].append(change.previous_path)
            files["added"].append(change.path)
        else:
            files.get(change.status, files["modified"]).append(change.path)
    url = f"{repo.html_url}/commit/{sha}"
    return simple_commit(repo, sha) | {"distinct": True, "url": url, **files}
