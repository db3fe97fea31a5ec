"""Whether GitHub starts a workflow for a change, on one event."""

from dataclasses import dataclass
from enum import Enum, auto

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.workflows.triggers import Trigger
from truegreen_core.workflows.workflow import Workflow

# GitHub tests path filters against this many files for certain. Beyond it, its pages disagree.
FILES_THAT_GITHUB_TESTS = 300


class Start(Enum):
    CERTAIN = auto()
    POSSIBLE = auto()
    PATHS_UNMATCHED = auto()
    BASE_UNMATCHED = auto()
    NEVER = auto()


class PathFilterCaveat(Enum):
    """Why GitHub may have left out a workflow that the change does need."""

    MANY_FILES = auto()
    RENAMED_OUT = auto()


@dataclass(frozen=True)
class Starting:
    start: Start
    caveat: PathFilterCaveat | None = None


def starting(
    workflow: Workflow | None, event: str, facts: CommitFacts, subject: PullRequest | MergeGroup
) -> Starting:
    trigger = workflow.triggers.get(event) if workflow else None
    if trigger is None:
        return Starting(Start.NEVER)
    if event == "push":
        if is_fork(facts, subject) or not trigger.accepts_branch(subject.head_ref):
            return Starting(Start.NEVER)
        return _by_paths(trigger, subject.change.files)
    if isinstance(subject, MergeGroup):
        return Starting(Start.CERTAIN if trigger.accepts_branch(subject.base_ref) else Start.NEVER)
    return _for_pull_request(trigger, facts, subject)


def is_fork(facts: CommitFacts, subject: PullRequest | MergeGroup) -> bool:
    return isinstance(subject, PullRequest) and subject.head_repository_id != facts.repository.id


def arrivals(facts: CommitFacts, pull: PullRequest) -> set[str]:
    """The activities by which this head may have come to the pull request."""
    # A commit made after the pull request was opened can only have arrived by a push.
    pushed = facts.head_committed_at is not None and facts.head_committed_at > pull.created_at
    return {"synchronize"} if pushed else {"opened", "synchronize"}


def _for_pull_request(trigger: Trigger, facts: CommitFacts, pull: PullRequest) -> Starting:
    possible = arrivals(facts, pull)
    if not possible & trigger.types:
        return Starting(Start.NEVER)
    if not trigger.accepts_branch(pull.stack_base_ref or pull.base_ref):
        return Starting(Start.BASE_UNMATCHED)
    by_paths = _by_paths(trigger, pull.change.files)
    if by_paths.start is Start.CERTAIN and not possible <= trigger.types:
        return Starting(Start.POSSIBLE)
    return by_paths


def _by_paths(trigger: Trigger, files: ChangedFiles) -> Starting:
    if not trigger.filters_paths:
        return Starting(Start.CERTAIN)
    if files.complete and trigger.matching_path(files.paths) is None:
        return Starting(Start.PATHS_UNMATCHED)
    if not files.complete or len(files.paths) > FILES_THAT_GITHUB_TESTS:
        return Starting(Start.CERTAIN, PathFilterCaveat.MANY_FILES)
    if trigger.matching_path(set(files.paths) - set(files.renamed_from)) is None:
        return Starting(Start.CERTAIN, PathFilterCaveat.RENAMED_OUT)
    return Starting(Start.CERTAIN)
