"""Pull requests, their reviews, comments and timelines."""

from starlette.responses import JSONResponse, Response

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes, created
from truegreen_simulator.payloads import git
from truegreen_simulator.payloads import pulls as payloads
from truegreen_simulator.payloads.accounts import Json, identity, user
from truegreen_simulator.state.discussion import Comment, Reaction
from truegreen_simulator.state.pulls import PullRequest

routes = Routes()
MAX_FILES = 3000
MAX_COMMITS = 250
READ_ISSUES = "issues pull_requests"
WRITE_ISSUES = "issues:write pull_requests:write"


def _pull(call: Call) -> PullRequest:
    return found(call.repo.pulls.get(call.params["number"]))


def _versioned(call: Call, pull: PullRequest, described: Json) -> Json:
    if call.headers.get("x-github-api-version") == "2026-03-10":
        del described["assignee"]
        return described
    return described | {"merge_commit_sha": pull.merge_commit}


def _summaries(call: Call, pulls: list[PullRequest]) -> list[Json]:
    return call.page(pulls, lambda pull: _versioned(call, pull, payloads.pull_summary(pull)))


@routes.repository("GET /pulls", "pull_requests")
def list_pulls(call: Call) -> list[Json]:
    state, sort = call.query.get("state", "open"), call.query.get("sort", "created")
    pulls = [
        pull
        for pull in call.repo.pulls.values()
        if state in ("all", "open" if pull.is_open else "closed")
    ]
    pulls = call.filtered(pulls, base=lambda pull: pull.base)
    if ":" in call.query.get("head", ""):  # GitHub ignores a head that names no owner
        pulls = call.filtered(pulls, head=lambda pull: f"{pull.source.owner}:{pull.branch}")
    if sort == "updated":
        pulls.sort(key=lambda pull: pull.updated_at)
    direction = call.query.get("direction", "desc" if sort == "created" else "asc")
    return _summaries(call, pulls[::-1] if direction == "desc" else pulls)


@routes.repository("GET /pulls/{number:int}", "pull_requests")
def get_pull(call: Call) -> Json:
    pull = _pull(call)
    described = payloads.pull(pull)
    if pull.is_open and not pull.computing_mergeability:
        mergeable = not pull.conflicted
        state = "clean" if pull.github_allows_merge() else "blocked" if mergeable else "dirty"
        described |= {"mergeable": mergeable, "mergeable_state": state}
    return _versioned(call, pull, described)


@routes.repository("GET /pulls/{number:int}/files", "pull_requests")
def list_files(call: Call) -> list[Json]:
    pull = _pull(call)
    return call.page(
        pull.changes[:MAX_FILES], lambda each: git.changed_file(call.repo, pull.head, each)
    )


@routes.repository("GET /pulls/{number:int}/commits", "pull_requests")
def list_commits(call: Call) -> list[Json]:
    return call.page(_pull(call).commits[:MAX_COMMITS], lambda sha: git.commit(call.repo, sha))


@routes.repository("GET /pulls/{number:int}/reviews", "pull_requests")
def list_reviews(call: Call) -> list[Json]:
    return call.page(_pull(call).reviews, payloads.review)


@routes.repository("GET /commits/{ref:path}/pulls", "pull_requests")
def list_pulls_of_commit(call: Call) -> list[Json]:
    sha, history = call.commit(call.params["ref"]), call.repo.history

    def holds_commit(pull: PullRequest) -> bool:
        if pull.merged_by and pull.merge_commit:
            return sha in history.between(pull.base_sha, pull.merge_commit) or sha in pull.commits
        return pull.is_open and not pull.is_fork and sha in pull.commits

    return _summaries(call, list(filter(holds_commit, call.repo.pulls.values())))


@routes.repository("GET /issues/{number:int}", READ_ISSUES)
def get_issue(call: Call) -> Json:
    return payloads.issue(_pull(call))


@routes.repository("GET /issues/{number:int}/events", READ_ISSUES)
def list_events(call: Call) -> list[Json]:
    return call.page(_pull(call).events, payloads.timeline_event)


@routes.repository("GET /issues/{number:int}/timeline", READ_ISSUES)
def list_timeline(call: Call) -> list[Json]:
    """Commits carry no id, actor or `created_at`, and reviews have `submitted_at` instead."""
    pull = _pull(call)
    remarks = [payloads.timeline_event(each) for each in pull.events]
    for comment in map(payloads.comment, pull.comments):
        remarks.append(comment | {"event": "commented", "actor": comment["user"]})
    for review in map(payloads.review, pull.reviews):
        remarks.append(review | {"event": "reviewed", "state": review["state"].lower()})
    commits = [git.git_commit(call.repo, sha) | {"event": "committed"} for sha in pull.commits]
    return call.page(commits + sorted(remarks, key=lambda remark: remark["id"]), dict)


def _updated_since(call: Call, comments: list[Comment]) -> list[Json]:
    since = call.query.get("since", "")[:19]
    return call.page([each for each in comments if each.updated_at >= since], payloads.comment)


def _all_comments(call: Call) -> dict[int, Comment]:
    return {each.id: each for pull in call.repo.pulls.values() for each in pull.comments}


def _comment(call: Call) -> Comment:
    return found(_all_comments(call).get(call.params["id"]))


def _comment_body(call: Call) -> str:
    body = call.json().get("body")
    if not isinstance(body, str) or not 0 < len(body) <= 65536:
        raise ApiError(422, "Validation Failed: body is missing or too long")
    return body


@routes.repository("GET /issues/{number:int}/comments", READ_ISSUES)
def list_comments(call: Call) -> list[Json]:
    return _updated_since(call, _pull(call).comments)


@routes.repository("GET /issues/comments", READ_ISSUES)
def list_repository_comments(call: Call) -> list[Json]:
    by_update = call.query.get("sort") == "updated"
    comments = sorted(
        _all_comments(call).values(),
        key=lambda each: (each.updated_at if by_update else "", each.id),
        reverse="sort" in call.query and call.query.get("direction") == "desc",
    )
    return _updated_since(call, comments)


@routes.repository("POST /issues/{number:int}/comments", WRITE_ISSUES)
def create_comment(call: Call) -> Response:
    return created(payloads.comment(_pull(call).comment(_comment_body(call), by=call.caller.login)))


@routes.repository("GET /issues/comments/{id:int}", READ_ISSUES)
def get_comment(call: Call) -> Json:
    return payloads.comment(_comment(call))


@routes.repository("PATCH /issues/comments/{id:int}", WRITE_ISSUES)
def update_comment(call: Call) -> Json:
    _comment(call).edit(_comment_body(call), by=call.caller.login)
    return get_comment(call)


def _reaction(call: Call, reaction: Reaction) -> Json:
    return {
        **identity("REA", reaction.id),
        "user": user(call.github, reaction.author),
        "content": reaction.content,
        "created_at": reaction.created_at,
    }


@routes.repository("GET /issues/comments/{id:int}/reactions", READ_ISSUES)
def list_reactions(call: Call) -> list[Json]:
    return call.page(_comment(call).reactions, lambda each: _reaction(call, each))


@routes.repository("POST /issues/comments/{id:int}/reactions", WRITE_ISSUES)
def create_reaction(call: Call) -> Response:
    reactions, content = _comment(call).reactions, call.json().get("content", "")
    if content not in payloads.REACTIONS:
        raise ApiError(422, "Validation Failed: content is not a reaction")
    for reaction in reactions:
        if (reaction.author, reaction.content) == (call.caller.login, content):
            return JSONResponse(_reaction(call, reaction))
    github = call.github
    reactions.append(Reaction(github.next_id(), call.caller.login, content, github.clock.stamp()))
    return created(_reaction(call, reactions[-1]))
