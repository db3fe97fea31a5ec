"""Judges one pull request with the service's gathering and rules: a merged one as it stood."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

from truegreen_app.admin.trial.artifact_evidence import ArtifactEvidence
from truegreen_app.admin.trial.doubts import ABSENCES, Circumstances, judgement_of
from truegreen_app.admin.trial.judgement import Answer, Judgement
from truegreen_app.admin.trial.reader import Reader
from truegreen_app.admin.trial.recent_runs import RecentRuns
from truegreen_app.admin.trial.view import Moment, View
from truegreen_app.gather.commit import gather_commit
from truegreen_app.gather.merge_start import start_of
from truegreen_app.gather.stored_state import StoredGroup, StoredPull, StoredState
from truegreen_app.gather.trees import ListingCutError
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError, UnavailableError
from truegreen_app.github.git import MERGE_QUEUE_PREFIX, QUEUE_ENTRY
from truegreen_app.github.landings import EndedPull
from truegreen_app.github.pulls import Pull, TimelineEvent
from truegreen_app.github.replies import Identified, RepositoryReply
from truegreen_app.github.session import quoted
from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.expectations import Expectation, Scope
from truegreen_core.gates.merge.decide import decide
from truegreen_core.gates.merge.scope import scopes_of
from truegreen_core.verdict.check_run import CHECK_NAME

# Runs are kept for 90 days by default and for one at least, and their steps can go sooner.
USUAL_RETENTION = timedelta(days=80)
SHORTEST_RETENTION = timedelta(days=1)
# How far the clock that dated a commit may be ahead.
_CLOCK_ERROR = timedelta(hours=1)
_QUEUE_EVENTS = ("added_to_merge_queue", "removed_from_merge_queue", "merged")
_PUBLISHED: dict[str | None, Answer] = {None: "waiting", "success": "proven", "neutral": "unproven"}


class _UnknownError(Exception):
    """Its text says what could not be seen."""


@dataclass
class Trial:
    """One repository, under its own policy or under `policy`."""

    reader: Reader
    repository: RepositoryReply
    start_grace_seconds: float
    policy: bytes | None = None
    has_app: bool = True  # False saves a call for each pull request
    closed_pulls: Sequence[Pull] | None = None  # the recent ones, which save another
    recent_runs: RecentRuns | None = None  # saves two for each merge by the queue

    @property
    def client(self) -> RepositoryClient:
        return View(self.reader, self.repository, None).client

    def judge(self, pull: EndedPull) -> Judgement:
        if not (pull.is_open or pull.merged_at):
            return Judgement.unknown(pull, "It was closed without merging, so no gate judges it.")
        try:
            return _Evaluation(self, pull).judge()
        except _UnknownError as error:
            return Judgement.unknown(pull, str(error))
        except (NotFoundError, RejectedError, ListingCutError) as error:
            return Judgement.unknown(pull, f"GitHub does not give all of it. {error}")
        except UnavailableError as error:
            if error.status is None:
                raise
            # A very large change can get a 5xx every time, which must not end every backtest.
            return Judgement.unknown(pull, f"GitHub failed on it. Try again later. {error}")

    def published_on(self, head_sha: str) -> bool:
        try:
            return bool(self.client.checks.list_on(head_sha, name=CHECK_NAME))
        except (NotFoundError, RejectedError):
            return False


class _Evaluation:
    def __init__(self, trial: Trial, pull: EndedPull) -> None:
        self._trial, self._pull = trial, pull
        moment = Moment(pull.merged_at, pull) if pull.merged_at else None
        self._view = View(trial.reader, trial.repository, moment)
        if trial.policy is not None:
            self._view.set_policy(trial.policy)
        self._client = self._view.client
        self._now = pull.merged_at or trial.reader.now()
        # After a merge it is known that a run which had not started came too late.
        self._grace = 0 if pull.merged_at else trial.start_grace_seconds
        self._events = self._client.pulls.timeline(pull.number)
        self._was_queued = any(each.event == _QUEUE_EVENTS[0] for each in self._events)
        self._evidence: ArtifactEvidence | None = None

    def judge(self) -> Judgement:
        pull = self._pull
        if pull.merged_at:
            self._share_runs(self._merge_sha(), pull.created_at)
            self._view.set_tip(pull.base.ref, base_before := self._base_before())
            committer = self._client.git.commit(pull.head.sha).committer
            if committer and committer.date:
                self._share_runs(pull.head.sha, min(pull.created_at, committer.date - _CLOCK_ERROR))
        pulls = tuple(
            StoredPull(number=each.number, seen_at=self._pushed_by(each), is_open=each.is_open)
            for each in self._with_the_same_head()
        )
        own = self._judged(StoredState(head_sha=pull.head.sha, pulls=pulls))
        # A pull request that its own check holds never enters the queue.
        if not pull.merged_at or own.obstacles or not (branch := self._queue_branch(base_before)):
            return own
        self._view.set_tip(branch, self._merge_sha())
        group = StoredGroup(head_ref=branch, base_ref=pull.base.ref, seen_at=self._now)
        queued = self._judged(StoredState(head_sha=self._merge_sha(), merge_group=group))
        return own if own.answer == "unknown" and not queued.obstacles else queued

    def _judged(self, stored: StoredState) -> Judgement:
        gathered = gather_commit(self._client, stored, self._now, self._grace)
        if gathered.facts is None:
            raise _UnknownError("It changed while it was being read. Try again.")
        facts, scopes = gathered.facts, gathered.scopes
        if self._pull.merged_at:
            runs = tuple(run for run in facts.runs if not _is_clean_up(scopes[0], run))
            facts = facts.model_copy(update={"runs": runs})
            scopes = tuple(replace(scope, facts=facts) for scope in scopes)
        self._evidence = self._evidence or ArtifactEvidence(self._client, facts)
        facts = self._evidence.added_to(facts, scopes)
        verdict = decide(facts)
        seen = Circumstances(
            published=self._published(facts),
            refused=self._view.refused,
            comments=[each.body or "" for each in self._events if each.event == "commented"],
            may_have_expired=self._may_have_expired(lacks_any=bool(verdict.codes & {*ABSENCES})),
            push_time_unknown=not facts.runs and self._may_be_older_than_it_seems(facts),
        )
        return judgement_of(self._pull, scopes_of(facts)[0], verdict, seen)

    def _merge_sha(self) -> str:
        named = (each.commit_id for each in self._events if each.event == "merged")
        if sha := self._pull.merge_commit_sha or next(named, None):
            return sha
        raise _UnknownError("GitHub does not name the commit that it was merged as.")

    def _share_runs(self, sha: str, since: datetime) -> None:
        """The repository's list is slow to read, so it pays only where a merge has two commits."""
        if self._was_queued and self._trial.recent_runs:
            self._view.take_runs_from(self._trial.recent_runs, sha, since)

    def _base_before(self) -> str:
        client, pull, sha = self._client, self._pull, self._merge_sha()
        if not (before := self._base_of_group()):
            is_plain = len(client.git.commit(sha).parents) > 1 and sha != pull.head.sha
            own = None if is_plain else client.landings.commits_of(pull.number)
            before = start_of(client, pull, sha, own)[1]
        # Its commits can reach the base by another route, and then it would seem to change nothing.
        if before is None or client.git.is_ancestor(pull.head.sha, before):
            raise _UnknownError("Where its base branch stood before the merge cannot be told.")
        return before

    def _base_of_group(self) -> str | None:
        """A group's branch is named after the commit that it was built on."""
        named = (self._branch_that_ran() or "").rpartition(f"/pr-{self._pull.number}-")
        if named[1] and (base := named[2]) not in (self._pull.head.sha, self._merge_sha()):
            with suppress(NotFoundError):
                if self._client.git.compare(base, self._merge_sha()).merge_base_commit.sha == base:
                    return base
        return None

    def _branch_that_ran(self) -> str | None:
        runs = self._client.actions.runs_on(self._merge_sha()) if self._was_queued else ()
        branches = (run.head_branch or "" for run in runs)
        return next(filter(QUEUE_ENTRY.fullmatch, branches), None)

    def _queue_branch(self, base_before: str) -> str | None:
        """Of the merge group that landed, if one did."""
        pull = self._pull
        if branch := self._branch_that_ran():
            return branch
        branch = f"{MERGE_QUEUE_PREFIX}{pull.base.ref}/pr-{pull.number}-{base_before}"
        return branch if _was_queued_until_merged(self._events) else None

    def _with_the_same_head(self) -> list[Pull]:
        """The open ones all show one check, and a run may be that of a closed one."""
        pull, head, listed = self._pull, self._pull.head, self._trial.closed_pulls
        found: list[Pull] = [*self._client.landings.pulls_with(head.sha)] if pull.is_open else []
        if listed is not None:
            found += listed
        elif head.repo:
            found += self._client.pulls.from_branch(head.repo.full_name.partition("/")[0], head.ref)
        same = (e for e in found if e.head.sha == head.sha and e.created_at <= self._now)
        # One that is still open has no base as of this merge, so it cannot be judged with it.
        others = (each for each in same if pull.is_open or each.closed_at)
        return list({each.number: each for each in (*others, pull)}.values())

    def _pushed_by(self, pull: Pull) -> datetime:
        """The latest time at which it can have got this head. GitHub does not give the time."""
        runs = self._client.actions.runs_on(pull.head.sha)
        starts = [run.created_at for run in runs if run.head_branch == pull.head.ref]
        return max(pull.created_at, min([*starts, pull.updated_at or self._now, self._now]))

    def _may_be_older_than_it_seems(self, facts: CommitFacts) -> bool:
        earliest = max(self._pull.created_at, facts.head_committed_at or self._pull.created_at)
        return (self._now - earliest).total_seconds() >= self._grace

    def _may_have_expired(self, *, lacks_any: bool) -> bool:
        reader = self._trial.reader
        since = self._pull.merged_at or self._pushed_by(self._pull)
        age = reader.now() - since
        if age > USUAL_RETENTION or age < SHORTEST_RETENTION or not lacks_any:
            return age > USUAL_RETENTION
        # Only an admin can read the setting. A run that is as old shows that it is long enough.
        path = f"repos/{quoted(self._client.full_name)}/actions/runs"
        created = f"<={since + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"
        older = reader.session.pages(path, Identified, "workflow_runs", per_page=1, created=created)
        return next(older, None) is None

    def _published(self, facts: CommitFacts) -> Answer | None:
        if self._trial.policy is not None or not self._trial.has_app:
            return None
        jobs = {job.check_run_id for run in facts.runs for job in run.jobs}
        listed = self._client.checks.list_on(facts.head_sha, name=CHECK_NAME)
        checks = [check for check in listed if check.id not in jobs]
        return _PUBLISHED.get(checks[-1].conclusion, "blocked") if checks else None


def _was_queued_until_merged(events: Sequence[TimelineEvent]) -> bool:
    names = [each.event for each in events if each.event in _QUEUE_EVENTS]
    return (_QUEUE_EVENTS[0], "merged") in pairwise(names)


def _is_clean_up(scope: Scope, run: WorkflowRun) -> bool:
    """Times are whole seconds, so a run that the merge started can have the merge's own time."""
    if run.created_at < scope.facts.now:
        return False
    try:
        activities = Expectation(scope, run.path, run.event).activities
    except InvalidFileError:
        return False
    is_first = not any(e.id < run.id and e.path == run.path for e in scope.facts.runs)
    return "closed" in activities and not (is_first and activities & {"opened", "synchronize"})
