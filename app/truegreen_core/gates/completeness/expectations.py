"""What each workflow must run for one pull request or merge group."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, cached_property, partial

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.gates.completeness.contexts import event_context
from truegreen_core.gates.completeness.plan import (
    PlannedJob,
    PlannedLeg,
    leaves,
    plan_jobs,
    prospects,
)
from truegreen_core.gates.completeness.starts import Start, Starting, starting
from truegreen_core.governance.revision import Revision, Revisions
from truegreen_core.policy.policy import Policy
from truegreen_core.workflows.expected import expand
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.housekeeping import Excuses, find_excuses
from truegreen_core.workflows.tracing import Keys
from truegreen_core.workflows.workflow import Workflow

_STARTS = (Start.CERTAIN, Start.POSSIBLE)


@dataclass(frozen=True)
class Scope:
    """One subject, with the definitions and the policy that judge it."""

    facts: CommitFacts
    subject: PullRequest | MergeGroup
    revisions: Revisions
    policy: Policy

    @property
    def own_event(self) -> str:
        return self.subject.kind

    @property
    def pull(self) -> PullRequest | None:
        return self.subject if isinstance(self.subject, PullRequest) else None

    @cached_property
    def merged(self) -> Revision:
        return self.revisions.merged if self.pull else self.revisions.head

    @cached_property
    def excuses(self) -> Callable[[str], Excuses]:
        """Of the workflow at a path, in the base's version and the head's."""
        versions = (self.revisions.base_tip, self.revisions.head, self.merged)
        return cache(partial(excuses_in, versions, self.policy))

    def grace_ends(self, since: datetime) -> datetime:
        return since + timedelta(seconds=self.facts.start_grace_seconds)

    def revisions_for(self, event: str) -> tuple[Revision, ...]:
        """Where a run on this event may have got its files."""
        if event == "push" or self.merged is self.revisions.head:
            return (self.revisions.head,)
        return (self.merged, self.revisions.head)


@dataclass(frozen=True)
class Expectation:
    """One workflow on one event. Its readers raise InvalidFileError for a broken file."""

    scope: Scope
    path: str
    event: str
    only: frozenset[Keys] | None = None  # the jobs that it must run, where that is not all of them
    sources: tuple[Revision, ...] = ()  # the versions to read, where not those that a run may use

    @property
    def file(self) -> str:
        return posixpath.basename(self.path)

    @cached_property
    def workflows(self) -> tuple[tuple[Revision, Workflow | None], ...]:
        first, *others = self.sources or self.scope.revisions_for(self.event)
        return ((first, first.workflow(self.path)), *_readable(others, self.path))

    @cached_property
    def startings(self) -> tuple[Starting, ...]:
        facts, subject = self.scope.facts, self.scope.subject
        return tuple(starting(each, self.event, facts, subject) for _, each in self.workflows)

    @property
    def is_required(self) -> bool:
        return all(each.start is Start.CERTAIN for each in self.startings)

    @property
    def may_start(self) -> bool:
        return any(each.start in _STARTS for each in self.startings)

    @property
    def moved_with_base(self) -> bool:
        return len({each.start in _STARTS for each in self.startings}) > 1

    @property
    def activities(self) -> set[str]:
        """The `types` that start it, in any version."""
        triggers = [each.triggers.get(self.event) for _, each in self.workflows if each]
        return {activity for trigger in triggers if trigger for activity in trigger.types}

    def starts_on(self, activity: str) -> bool:
        return activity in self.activities

    def expects(self, keys: Keys) -> bool:
        """With a job, it must run the calls that lead to it and the jobs that it calls."""
        return self.only is None or any(
            keys[: len(wanted)] == wanted[: len(keys)] for wanted in self.only
        )

    @cached_property
    def jobs(self) -> tuple[PlannedJob, ...]:
        pull = self.scope.pull
        was_toggled = pull is not None and bool(pull.draft_toggled_at)
        # A draft that was ready before may have runs from either time.
        draft = None if pull is None or (pull.draft and was_toggled) else pull.draft
        context = event_context(self.scope.facts, self.scope.subject, self.event, draft)
        versions = [expand(each, context, source.called) for source, each in self.workflows if each]
        return plan_jobs(versions, required=self.is_required)

    @cached_property
    def prospects(self) -> dict[Keys, Truth]:
        return prospects(self.jobs)

    @cached_property
    def work_prospects(self) -> dict[Keys, Truth]:
        return prospects(self.jobs, of_steps=True)

    @property
    def legs_that_may_run(self) -> list[PlannedLeg]:
        """Those that count, and that no known condition rules out."""
        return [
            leg
            for _, leg in leaves(self.jobs)
            if self.work_prospects[leg.keys] is not Truth.FALSE and not self.exempts(leg.keys)
        ]

    @property
    def excuses(self) -> Excuses:
        return self.scope.excuses(self.path)

    def exempts(self, keys: Keys) -> bool:
        """Whether the job is neither awaited nor counted as proof."""
        return keys in self.excuses.jobs or self.scope.policy.ignores(self.file, keys)

    @property
    def has_only_ignored_jobs(self) -> bool:
        policy = self.scope.policy
        return bool(policy.workflows.ignore) and all(
            policy.ignores(self.file, leg.keys) for _, leg in leaves(self.jobs)
        )


def excuses_in(revisions: Iterable[Revision], policy: Policy, path: str) -> Excuses:
    try:
        versions = [(w, each.called) for each in revisions if (w := each.workflow(path))]
    except InvalidFileError:
        return Excuses()
    file = posixpath.basename(path)
    return find_excuses(versions, partial(policy.must_run, file), partial(policy.ignores, file))


def principal_expectation(scope: Scope, path: str) -> Expectation:
    """The subject's own event where that starts the workflow, else `push` where that does."""
    own = Expectation(scope, path, scope.own_event)
    if own.is_required or (own.moved_with_base and own.startings[0].start is Start.CERTAIN):
        return own
    push = Expectation(scope, path, "push")
    is_silent = all(each.start is Start.NEVER for each in own.startings)
    return push if push.is_required or is_silent else own


def _readable(revisions: list[Revision], path: str) -> Iterator[tuple[Revision, Workflow | None]]:
    """A file that the base has repaired since must not block through its older version."""
    for revision in revisions:
        try:
            yield revision, revision.workflow(path)
        except InvalidFileError:
            continue
