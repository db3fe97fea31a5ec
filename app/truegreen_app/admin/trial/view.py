"""GitHub as the gathering sees it: now, or as it stood at a merge.

Replies are rewound before anything parses them, so the gathering knows nothing of the past.
"""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import ValidationError

from truegreen_app.admin.trial.reader import Page, PageSession, Reader
from truegreen_app.admin.trial.recent_runs import RecentRuns
from truegreen_app.github.actions import Actions, Run
from truegreen_app.github.cache import Memo, SizedCache
from truegreen_app.github.client import GIT_CACHE_BYTES, RepositoryClient
from truegreen_app.github.errors import BadCredentialsError, ForbiddenError
from truegreen_app.github.git import ComparisonReply, TreeEntry
from truegreen_app.github.landings import EndedPull
from truegreen_app.github.replies import Reply, RepositoryReply
from truegreen_app.github.session import PAGE_SIZE, quoted
from truegreen_core.policy.load import POLICY_PATHS

Json = dict[str, Any]

# GitHub's lists can lag behind a merge. After this, they hold all that came before it.
SETTLED_AFTER = timedelta(minutes=5)
# A later page names the repository by its id.
_IN_REPOSITORY = re.compile(r"(?:repos/[^/]+/[^/]+|repositories/\d+)/([^?]*)")
_RUNS_OF_A_COMMIT = re.compile(r"/actions/runs\?per_page=\d+&head_sha=(\w+)$")
# What a person's token may be refused although it can read the rest, and what stands for it.
_OPTIONAL: dict[str, tuple[str, Any]] = {
    "permission": (r"collaborators/.+/permission", {"permission": "none"}),
    "checks": (r"commits/\w+/check-runs", {"check_runs": []}),
    "statuses": (r"commits/\w+/statuses", []),
}


class _Dismissal(Reply):
    created_at: str | None = None
    dismissed_review: Json | None = None


@dataclass(frozen=True)
class Moment:
    """Just before a merge."""

    at: datetime
    pull: EndedPull


class View:
    """Serves one pull request. `refused` says afterwards which optional reads were denied."""

    def __init__(self, reader: Reader, repository: RepositoryReply, moment: Moment | None) -> None:
        self.refused: set[str] = set()
        self._reader, self._moment = reader, moment
        self._root = f"repos/{quoted(repository.full_name)}"
        self._given: dict[str, Any] = {}
        self._attempts: dict[int, int] = {}
        self._listed_runs: dict[str, Callable[[], list[Run]]] = {}
        self._as_today = PageSession(reader, self._history)
        memo = Memo(SizedCache(GIT_CACHE_BYTES), repository.id)
        session = PageSession(reader, self._page)
        self.client = RepositoryClient(session, repository.id, repository.full_name, memo)
        if moment:
            still_open = {"state": "open", "mergeable": True, "closed_at": None, "merged_at": None}
            pull = moment.pull.model_dump(mode="json", by_alias=True)
            self._given[f"pulls/{moment.pull.number}"] = pull | still_open

    def set_tip(self, branch: str, sha: str) -> None:
        ref = {"ref": f"refs/heads/{branch}", "object": {"sha": sha}}
        self._given[f"git/ref/heads/{quoted(branch)}"] = ref

    def take_runs_from(self, recent: RecentRuns, sha: str, since: datetime) -> None:
        self._listed_runs[sha] = partial(recent.on, sha, since)

    def set_policy(self, content: bytes) -> None:
        """As if every commit had this policy."""
        sha = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        self._given[f"git/blobs/{sha}"] = {"content": b64encode(content).decode()}
        entry = TreeEntry(path=POLICY_PATHS[0], mode="100644", type="blob", sha=sha)
        self.client.git.stand_ins = dict.fromkeys(POLICY_PATHS) | {entry.path: entry}

    def _page(self, url: str) -> Page:
        found = _IN_REPOSITORY.search(url)
        path = found[1] if found else ""
        if path in self._given:
            return Page.of(self._given[path])
        if path.startswith("compare/"):
            return self._comparison(url, path.rpartition("...")[2])
        try:
            return self._rewound(url, path) if self._moment else self._reader.page(url)
        except ForbiddenError as error:
            for name, (pattern, nothing) in _OPTIONAL.items():
                if re.fullmatch(pattern, path) and not isinstance(error, BadCredentialsError):
                    self.refused.add(name)
                    return Page.of(nothing)
            raise

    def _comparison(self, url: str, head: str) -> Page:
        """It also holds the commits between, and says what of the head's tree need not be read."""
        page = self._reader.page(re.sub(r"per_page=\d+$", f"per_page={PAGE_SIZE}", url))
        try:
            compared = ComparisonReply.model_validate_json(page.content)
        except ValidationError:  # The caller says what is wrong with it.
            return page
        base = compared.merge_base_commit
        for each in (base, *compared.commits):
            commit = each.as_commit()
            self._given[f"git/commits/{each.sha}"] = commit.model_dump(mode="json")
            if each.sha == head and not compared.may_be_cut:
                files = compared.files or ()
                paths = (name for f in files for name in (f.filename, f.previous_filename) if name)
                names = frozenset(path.partition("/")[0] for path in paths)
                self.client.git.alike[commit.tree.sha] = (base.commit.tree.sha, names)
        return page

    def _rewound(self, url: str, path: str) -> Page:
        if path.startswith("git/matching-refs/"):  # today's merge queue
            return Page.of([])
        lists: dict[str, tuple[str | None, Callable[[Json], Json | None]]] = {
            r"actions/runs": ("workflow_runs", self._run),
            r"actions/runs/\d+/jobs": ("jobs", self._job),
            r"actions/runs/\d+/artifacts": ("artifacts", self._entry),
            r"commits/\w+/check-runs": ("check_runs", self._entry),
            r"commits/\w+/statuses|issues/\d+/timeline|pulls(/\d+/commits)?": (None, self._entry),
            r"pulls/\d+/reviews": (None, self._review),
        }
        for pattern, (key, rewind) in lists.items():
            if re.fullmatch(pattern, path):
                page = self._history(url)
                body = json.loads(page.content)
                entries = list(filter(None, map(rewind, body[key] if key else body)))
                return Page.of(body | {key: entries} if key else entries, page.link)
        return self._reader.page(url)

    def _history(self, url: str) -> Page:
        assert self._moment is not None
        is_settled = self._reader.now() - self._moment.at > SETTLED_AFTER
        merge = f"{self._moment.pull.head.sha} {self._moment.at}"
        return self._reader.page(url, merge if is_settled else None, partial(self._known_runs, url))

    def _known_runs(self, url: str) -> Page | None:
        asked = _RUNS_OF_A_COMMIT.search(url)
        listed = self._listed_runs.get(asked[1]) if asked else None
        runs = [run.model_dump(mode="json") for run in listed()] if listed else []
        return Page.of({"workflow_runs": runs}) if runs else None

    def _is_later(self, stamp: str | None) -> bool:
        return bool(self._moment and stamp and datetime.fromisoformat(stamp) > self._moment.at)

    def _entry(self, entry: Json) -> Json | None:
        """None if it did not exist yet, and unfinished if it ended later."""
        if entry.get("event") == "merged":  # which can be stamped a second after `merged_at`
            return entry
        if self._is_later(
            entry.get("created_at") or entry.get("submitted_at") or entry.get("started_at")
        ):
            return None
        if self._is_later(entry.get("completed_at")):
            return entry | {"status": "in_progress", "conclusion": None, "completed_at": None}
        if self._is_later(entry.get("closed_at")):
            return entry | {"state": "open", "closed_at": None, "merged_at": None}
        return entry

    def _job(self, job: Json) -> Json | None:
        # A job that a later attempt carried over keeps its old times.
        attempt = job.get("run_attempt", 1)
        return self._entry(job) if attempt <= self._attempts.get(job["run_id"], attempt) else None

    def _review(self, review: Json) -> Json | None:
        if review.get("state") == "DISMISSED" and self._moment:
            path = f"{self._root}/issues/{self._moment.pull.number}/timeline"
            for event in self._as_today.pages(path, _Dismissal):
                was = event.dismissed_review or {}
                if was.get("review_id") == review["id"] and self._is_later(event.created_at):
                    review = review | {"state": was["state"].upper()}
        return self._entry(review)

    def _run(self, run: Json) -> Json | None:
        if self._is_later(run["created_at"]):
            return None
        while self._is_later(run.get("run_started_at")) and run.get("run_attempt", 1) > 1:
            url = f"{self._root}/actions/runs/{run['id']}/attempts/{run['run_attempt'] - 1}"
            run = json.loads(self._history(url).content) | {"created_at": run["created_at"]}
        self._attempts[run["id"]] = run.get("run_attempt", 1)
        if self._is_later(run.get("updated_at")) and self._had_jobs_left(run):
            return run | {"status": "in_progress", "conclusion": None}
        return run

    def _had_jobs_left(self, run: Json) -> bool:
        """A run has no time of its end, and `updated_at` also moves when its logs are removed."""
        jobs = Actions(self._as_today, self._root).jobs(run["id"])
        return any(
            self._is_later(job.completed_at.isoformat()) if job.completed_at else not job.conclusion
            for job in jobs
            if job.run_attempt == self._attempts[run["id"]]
        )
