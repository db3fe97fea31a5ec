"""Judges the recent merges of a repository, or of all that an owner has."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from truegreen_app.admin.trial.judge import Trial
from truegreen_app.admin.trial.judgement import Judgement
from truegreen_app.admin.trial.outcomes import Merge, merge_of
from truegreen_app.admin.trial.proposal import Proposal, propose
from truegreen_app.admin.trial.reader import Reader
from truegreen_app.admin.trial.recent_runs import RecentRuns
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import ForbiddenError, GitHubError, NotFoundError
from truegreen_app.github.landings import EndedPull
from truegreen_app.github.replies import RepositoryReply
from truegreen_app.github.session import quoted
from truegreen_app.github.users import UserClient
from truegreen_core.policy.load import POLICY_PATHS

# More would meet GitHub's limit of 900 calls a minute.
WORKERS = 4
# A fifth of a call: all that is lost where the list of runs does not reach a merge.
RUNS_LISTED_FOR_A_MERGE = 20


@dataclass(frozen=True)
class Backtest:
    name: str
    merges: Sequence[Merge]  # newest first
    proposal: Proposal
    wanted: int  # how many merges there were to judge
    stopped_by: GitHubError | None = None

    def as_json(self) -> dict[str, object]:
        return {
            "repository": self.name,
            "complete": self.stopped_by is None,
            "pulls": [each.as_json() for each in self.merges],
            "proposed_policy": self.proposal.text,
        }


def repositories_of(reader: Reader, owner: str) -> list[RepositoryReply]:
    """The lately pushed first."""
    session = reader.session
    with suppress(NotFoundError):
        return list(session.pages(f"orgs/{quoted(owner)}/repos", RepositoryReply, sort="pushed"))
    # Only a person's own list has their private ones. A workflow's token is no person.
    with suppress(ForbiddenError):
        if UserClient(session).account().login.casefold() == owner.casefold():
            own = session.pages("user/repos", RepositoryReply, affiliation="owner", sort="pushed")
            return list(own)
    return list(session.pages(f"users/{quoted(owner)}/repos", RepositoryReply, sort="pushed"))


def backtest(trial: Trial, last: int, tell: Callable[[str], None]) -> Backtest:
    """An error of GitHub's ends it with the merges that were judged by then."""
    name, judged = trial.repository.full_name, list[Judgement]()
    pulls, current, stopped_by, proposal = list[EndedPull](), trial.policy, None, None
    try:
        tell(f"{name}: listing merges")
        pulls, trial.closed_pulls = _last_merged(trial.client, last)
        runs = trial.reader.session.pages(
            f"repos/{quoted(name)}/actions/runs", Run, "workflow_runs"
        )
        trial.recent_runs = RecentRuns(runs, RUNS_LISTED_FOR_A_MERGE * len(pulls))
        if pulls and current is None:
            current = _policy_file(trial.client)
            trial.has_app = trial.published_on(pulls[0].head.sha)
        for judgement in _judged(trial, pulls):
            judged.append(judgement)
            tell(f"{name}: judged {len(judged)} of {len(pulls)} merges")
        proposal = _tried(trial, propose(judged, current), pulls)
    except GitHubError as error:
        stopped_by = error
    merges = [merge_of(each) for each in judged]
    return Backtest(name, merges, proposal or propose((), current), len(pulls), stopped_by)


def _tried(trial: Trial, proposal: Proposal, pulls: Sequence[EndedPull]) -> Proposal | None:
    """Judges those merges again under it, since a merge group may still have held one."""
    under_it = replace(trial, policy=proposal.text.encode())
    again = _judged(under_it, [pull for pull in pulls if pull.number in proposal.frees])
    freed = {each.pull.number for each in again if each.answer == "proven"}
    return replace(proposal, frees=frozenset(freed)) if freed else None


def _judged(trial: Trial, pulls: Sequence[EndedPull]) -> Iterator[Judgement]:
    pool = ThreadPoolExecutor(WORKERS)
    try:
        yield from pool.map(trial.judge, pulls)
    finally:
        pool.shutdown(cancel_futures=True)


def _last_merged(client: RepositoryClient, last: int) -> tuple[list[EndedPull], list[EndedPull]]:
    """With all that were listed. GitHub sorts by the last update, which is never before a merge."""
    listed = []
    merged: list[tuple[datetime, int, EndedPull]] = []
    for pull in client.landings.recent_pulls("closed"):
        if len(merged) == last and pull.updated_at and pull.updated_at < merged[-1][0]:
            break
        listed.append(pull)
        # One that is updated meanwhile pushes another onto the next page again.
        if pull.merged_at and all(pull.number != number for _, number, _ in merged):
            merged = sorted([*merged, (pull.merged_at, pull.number, pull)], reverse=True)[:last]
    return [pull for _, _, pull in merged], listed


def _policy_file(client: RepositoryClient) -> bytes | None:
    for path in POLICY_PATHS:
        with suppress(NotFoundError):
            return client.git.foreign_file(client.full_name, path, None)[1]
    return None
