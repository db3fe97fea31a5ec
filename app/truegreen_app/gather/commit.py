"""Gathers the facts of one commit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.gather.earlier_pushes import earlier_push_runs
from truegreen_app.gather.external import check_runs, commit_statuses
from truegreen_app.gather.first_reads import FirstReads, read_first
from truegreen_app.gather.incremental import advance
from truegreen_app.gather.lag import LagDetector
from truegreen_app.gather.recent_subjects import keep_subjects
from truegreen_app.gather.remote import resolved_calls
from truegreen_app.gather.runs import RunReader, matters
from truegreen_app.gather.siblings import siblings_of
from truegreen_app.gather.stored_state import StoredState
from truegreen_app.gather.subjects import SubjectReader
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.pulls import Pull
from truegreen_app.github.together import together
from truegreen_core.facts.commit import CommitFacts, Repository
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import Subject
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.extra_facts import earlier_push_runs_wanted
from truegreen_core.gates.merge.scope import scopes_of
from truegreen_core.governance.revision import policy_of
from truegreen_core.workflows.paths import is_workflow_path


@dataclass(frozen=True)
class Gathered:
    facts: CommitFacts | None  # None when no open pull request or merge group has this head
    pulls: tuple[Pull, ...] = ()  # as just read, the moved and the closed ones too
    # GitHub's API is behind its webhooks, and no event will say when it has caught up.
    # Publish no pass, and evaluate again soon.
    api_lags: bool = False
    # False when `known.previous` was reused. Such facts may only be published as waiting:
    # for any other verdict, gather again without `previous`.
    fresh: bool = True
    scopes: tuple[Scope, ...] = ()  # of `facts.subjects`, each with the policy that governs it


def gather_commit(
    client: RepositoryClient, stored: StoredState, now: datetime, start_grace_seconds: float
) -> Gathered:
    grace = timedelta(seconds=start_grace_seconds)
    runs = RunReader(client, now, grace, reread_jobs=stored.reread_jobs)
    if facts := advance(stored, runs, now):
        return Gathered(facts, api_lags=runs.api_lags, fresh=False, scopes=scopes_of(facts))

    first = read_first(client, stored, with_runs=True)
    # What a webhook showed a moment ago and cannot be found may not have reached the API yet.
    unfound = [pull.seen_at for pull in stored.pulls if first.pulls[pull.number] is None]
    unfound += [stored.merge_group.seen_at] if stored.merge_group and not first.group else []
    subject_lags = any(now - seen_at < grace for seen_at in unfound)
    if not first.current and not first.group:
        return Gathered(None, first.found, subject_lags)

    listed = client.actions.runs_on(stored.head_sha) if first.runs is None else first.runs
    lag = LagDetector(stored.updates, now, grace)
    facts, read = together(
        lambda: _read_subjects(client, stored, first, listed, now, start_grace_seconds, lag),
        lambda: _read_runs(runs, listed, stored),
    )
    facts = facts.model_copy(update={"runs": read})
    scopes = scopes_of(facts)
    facts = _with_what_the_rules_want(client, facts, scopes, runs, stored, first.found, lag)
    # What was added does not bear on which policy governs.
    pairs = zip(scopes, facts.subjects, strict=True)
    scopes = tuple(replace(scope, facts=facts, subject=subject) for scope, subject in pairs)
    api_lags = subject_lags or runs.api_lags or lag.api_lags
    return Gathered(facts, first.found, api_lags, scopes=scopes)


def gather_subjects(
    client: RepositoryClient, stored: StoredState, now: datetime, start_grace_seconds: float
) -> CommitFacts | None:
    """Facts without runs: enough to settle which policy governs, and never for a verdict."""
    first = read_first(client, stored, with_runs=False)
    if not first.current and not first.group:
        return None
    lag = LagDetector(stored.updates, now, timedelta(seconds=start_grace_seconds))
    return _read_subjects(client, stored, first, (), now, start_grace_seconds, lag)


def _read_subjects(
    client: RepositoryClient,
    stored: StoredState,
    first: FirstReads,
    listed: Sequence[Run],
    now: datetime,
    start_grace_seconds: float,
    lag: LagDetector,
) -> CommitFacts:
    repository = _repository(client, first.current)
    definitions = DefinitionReader(client, resolved_calls(listed))
    reader = SubjectReader(client, definitions, lag, first.tips)
    recorded = {pull.number: pull for pull in stored.pulls}
    subjects: list[Subject] = [
        reader.pull_request(pull, recorded[pull.number], first.timelines.get(pull.number))
        for pull in sorted(first.current, key=lambda pull: pull.number)
    ]
    if first.group:
        subjects.append(reader.merge_group(first.group, stored))
    head = client.git.commit(stored.head_sha)
    facts = CommitFacts(
        repository=repository,
        head_sha=stored.head_sha,
        head_message=head.message,
        head_committed_at=head.committer.date if head.committer else None,
        now=now,
        start_grace_seconds=start_grace_seconds,
        subjects=tuple(subjects),
        sources=definitions.sources,
    )
    is_as_told = {p.number: p.base.ref for p in first.current} == {
        pull.number: pull.base_ref for pull in stored.pulls if pull.is_open
    }
    if is_as_told and not lag.api_lags:
        keep_subjects(client, stored, facts)
    return facts


def _read_runs(
    reader: RunReader, listed: Sequence[Run], stored: StoredState
) -> tuple[WorkflowRun, ...]:
    imported = {run.id: run for run in stored.runs}
    announced = {reported.run_id: reported for reported in stored.announcements}
    runs = reader.read_all(listed, imported, announced)
    return tuple(run for run in runs if run.head_sha == stored.head_sha)


def _repository(client: RepositoryClient, pulls: Sequence[Pull]) -> Repository:
    reply = (pulls[0].base.repo if pulls else None) or client.describe()
    if reply.id != client.id:
        raise NotFoundError(f"{client.full_name} is now the name of another repository.")
    return Repository(id=reply.id, full_name=reply.full_name, default_branch=reply.default_branch)


def _with_what_the_rules_want(
    client: RepositoryClient,
    facts: CommitFacts,
    scopes: Sequence[Scope],
    runs: RunReader,
    stored: StoredState,
    pulls: Sequence[Pull],
    lag: LagDetector,
) -> CommitFacts:
    """Adds the facts that cost calls and seldom matter."""

    def completed(scope: Scope) -> Subject:
        subject = scope.subject
        if subject.kind != "pull_request":
            return subject
        paths = earlier_push_runs_wanted(scope)
        earlier = earlier_push_runs(client, runs, subject, paths, stored) if paths else ()
        siblings = siblings_of(client, facts, subject, pulls)
        return subject.model_copy(update={"earlier_push_runs": earlier, "siblings": siblings})

    more: dict[str, object] = {"subjects": tuple(map(completed, scopes))}
    # The base's too: a change that stops requiring a check may be excusing its failure.
    policies = [p for s in scopes for p in (s.policy, policy_of(s.revisions.base_tip))]
    if wanted := list(dict.fromkeys(each for policy in policies for each in policy.external)):
        checks, statuses = together(
            lambda: check_runs(client, facts.head_sha),
            lambda: commit_statuses(client, facts.head_sha, wanted),
        )
        lag.compare_checks("check_runs", facts.head_sha, checks)
        if statuses is not None and any(each.status for each in wanted):
            lag.compare_checks("statuses", facts.head_sha, statuses)
        more["external_checks"] = checks + (statuses or ())
        more["statuses_forbidden"] = statuses is None
    if _a_run_may_be_overdue(facts):
        more["disabled_workflows"] = client.actions.disabled_workflows()
    return facts.model_copy(update=more)


def _a_run_may_be_overdue(facts: CommitFacts) -> bool:
    started = {run.path for run in facts.runs if matters(run)}
    return any(
        (facts.now - subject.seen_at).total_seconds() >= facts.start_grace_seconds
        and is_workflow_path(path)
        for subject in facts.subjects
        for path in subject.change.head.files.keys() - started
    )
