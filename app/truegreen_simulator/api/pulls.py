"""Pull requests, their reviews, comments and timelines."""

from truegreen_simulator.errors import found
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes
from truegreen_simulator.payloads import git
from truegreen_simulator.payloads import pulls as payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.pulls import PullRequest

routes = Routes()
MAX_FILES = 3000
MAX_COMMITS = 250
READ_ISSUES = "issues pull_requests"


def _pull(call: Call) -> PullRequest:
    return found(call.repo.pulls.get(call.params["number"]))


def _with_merge_commit(pull: PullRequest, described: Json) -> Json:
    return described | {"merge_commit_sha": pull.merge_commit}


def _summaries(call: Call, pulls: list[PullRequest]) -> list[Json]:
    return call.page(pulls, lambda pull: _with_merge_commit(pull, payloads.pull_summary(pull)))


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
    return _with_merge_commit(pull, described)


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


@routes.repository("GET /issues/{number:int}/comments", READ_ISSUES)
def list_comments(call: Call) -> list[Json]:
    return call.page(_pull(call).comments, payloads.comment)
