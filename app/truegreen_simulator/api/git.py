"""Refs, commits, trees, blobs, contents and comparisons, with GitHub's limits."""

import base64
import itertools
import posixpath

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.git.objects import SUBMODULE, SYMLINK, TREE, Entry, Signature
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes
from truegreen_simulator.payloads import git as payloads
from truegreen_simulator.payloads.accounts import Json, links

routes = Routes()
MAX_COMPARED_FILES = 300
MAX_COMPARED_COMMITS = 250
MAX_DIRECTORY_ENTRIES = 1000
MAX_INLINE_BYTES = 1024 * 1024


def _object(call: Call, kind: str) -> str:
    sha: str = call.params["sha"]
    return found(sha if call.repo.objects.kind(sha) == kind else None)


@routes.repository("GET /git/ref/{name:path}", "contents")
def get_ref(call: Call) -> Json:
    name = "refs/" + call.params["name"]
    found(call.repo.refs.get(name))
    return payloads.ref(call.repo, name)


@routes.repository("GET /git/matching-refs/{prefix:path}", "contents")
def list_matching_refs(call: Call) -> list[Json]:
    names = sorted(ref for ref in call.repo.refs if ref.startswith("refs/" + call.params["prefix"]))
    # GitHub sends them all unless a page size is asked for.
    return call.page(names, lambda name: payloads.ref(call.repo, name), size=len(names) or 1)


@routes.repository("GET /git/commits/{sha}", "contents")
def get_git_commit(call: Call) -> Json:
    return payloads.git_commit(call.repo, _object(call, "commit"))


@routes.repository("GET /git/tags/{sha}", "contents")
def get_tag(call: Call) -> Json:
    sha = _object(call, "tag")
    fields, message = call.repo.objects.headers(sha)
    return {
        "sha": sha,
        "node_id": f"TA_{sha}",
        "url": f"{call.repo.url}/git/tags/{sha}",
        "tag": fields["tag"][0],
        "message": message,
        "tagger": payloads.person(Signature.parse(fields["tagger"][0])),
        "object": payloads.git_object(call.repo, fields["object"][0]),
    }


@routes.repository("GET /git/trees/{name:path}", "contents")
def get_tree(call: Call) -> Json:
    objects, limit = call.repo.objects, call.github.tree_limit
    name, _, path = call.params["name"].partition(":")
    sha = tree = name
    if objects.kind(name) != "tree":
        commit = call.commit(name)
        tree = found(objects.find(commit, path)).sha
        sha = tree if path else commit  # asked for a commit, GitHub echoes the commit's id
    if objects.kind(tree) != "tree":
        raise ApiError(422, "Invalid object requested. SHA must identify a commit or a tree.")
    recursive = "recursive" in call.query
    entries = list(
        itertools.islice(objects.walk(tree), limit + 1) if recursive else objects.tree(tree).items()
    )
    truncated = recursive and len(entries) > limit
    shown = entries[:limit] if truncated else entries
    return {
        "sha": sha,
        "url": f"{call.repo.url}/git/trees/{sha}",
        "tree": [payloads.tree_entry(call.repo, *entry) for entry in shown],
        "truncated": truncated,
    }


@routes.repository("GET /git/blobs/{sha}", "contents")
def get_blob(call: Call) -> Json:
    sha = _object(call, "blob")
    content = call.repo.objects.read(sha)
    return {
        "sha": sha,
        "node_id": f"B_{sha}",
        "url": f"{call.repo.url}/git/blobs/{sha}",
        "size": len(content),
        "encoding": "base64",
        "content": base64.encodebytes(content).decode(),
    }


@routes.repository("GET /contents", "contents")
@routes.repository("GET /contents/{path:path}", "contents")
def get_contents(call: Call) -> Json | list[Json]:
    objects, path = call.repo.objects, call.params.get("path", "").strip("/")
    commit = call.commit(call.query.get("ref", "HEAD"))
    entry = found(objects.find(commit, path))
    if entry.mode == TREE:
        listed = list(objects.tree(entry.sha).items())[:MAX_DIRECTORY_ENTRIES]
        return [_content(call, posixpath.join(path, name), each) for name, each in listed]
    if entry.mode == SYMLINK:
        target = objects.read(entry.sha).decode()
        linked = objects.find(
            commit, posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        )
        if not linked or linked.mode in (TREE, SYMLINK, SUBMODULE):
            return _content(call, path, entry) | {"target": target}
        entry = linked
    if entry.mode == SUBMODULE:
        return _content(call, path, entry) | {"submodule_git_url": ""}
    content = objects.read(entry.sha)
    if len(content) > MAX_INLINE_BYTES:
        return _content(call, path, entry) | {"encoding": "none", "content": ""}
    encoded = base64.encodebytes(content).decode()
    return _content(call, path, entry) | {"encoding": "base64", "content": encoded}


def _content(call: Call, path: str, entry: Entry) -> Json:
    url = f"{call.repo.url}/contents/{path}"
    return {
        "type": {TREE: "dir", SYMLINK: "symlink", SUBMODULE: "submodule"}.get(entry.mode, "file"),
        "name": posixpath.basename(path),
        "path": path,
        "sha": entry.sha,
        "size": len(call.repo.objects.read(entry.sha)) if entry.kind == "blob" else 0,
        "url": url,
        **links(url, "git html download"),
        "_links": {"self": url, "git": None, "html": None},
    }


@routes.repository("GET /compare/{range:path}", "contents")
def compare(call: Call) -> Json:
    repo, history = call.repo, call.repo.history
    base, head = map(call.commit, call.params["range"].partition("...")[::2])
    merge_base = history.merge_base(base, head)
    if merge_base is None:
        raise ApiError(404, f"No common ancestor between {base} and {head}.")
    ahead, behind = history.between(base, head), history.between(head, base)
    paged = "page" in call.query or "per_page" in call.query
    shown = call.page(ahead, str) if paged else ahead[-MAX_COMPARED_COMMITS:]
    url = f"{repo.url}/compare/{base}...{head}"
    comparison = {
        "url": url,
        **links(url, "html permalink diff patch"),
        "status": ("identical", "ahead", "behind", "diverged")[bool(ahead) + 2 * bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "base_commit": payloads.commit(repo, base),
        "merge_base_commit": payloads.commit(repo, merge_base),
        "commits": [payloads.commit(repo, sha) for sha in shown],
    }
    if call.number("page", 1) == 1:
        changes = history.diff(merge_base, head)[:MAX_COMPARED_FILES]
        comparison["files"] = [payloads.changed_file(repo, head, change) for change in changes]
    return comparison


@routes.repository("GET /commits", "contents")
def list_commits(call: Call) -> list[Json]:
    log = call.repo.history.log(call.commit(call.query.get("sha", "HEAD")))
    return call.page(log[::-1], lambda sha: payloads.commit(call.repo, sha))
