"""What a run's receipts are measured against: a base branch, and the policy that governs there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.source import EvidenceSource
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import Subject
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.governance.revision import Revision, policy_of
from truegreen_core.planning.acceptance import Asker
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.stages import Stage


@dataclass(frozen=True)
class PolicyContext:
    policy: Policy
    revisions: tuple[Revision, ...]  # where the job may have got its workflow and its policy
    base_tip: str | None = None
    pull_number: int | None = None
    base_ref: str | None = None

    def asker(self, now: datetime) -> Asker:
        """Whatever stage a job asks about, its claim of a reuse is judged as at the merge gate."""
        pulls = frozenset([self.pull_number] if self.pull_number else ())
        return Asker(Stage.MERGE, now, pulls, base=self.base_ref)

    @property
    def policies(self) -> tuple[Policy, ...]:
        return self.policy, *map(policy_of, self.revisions)


def policy_contexts_of(
    source: EvidenceSource,
    run: WorkflowRun,
    scopes: Sequence[Scope],
    pull_number: int | None = None,
) -> list[PolicyContext]:
    """One for each subject that the run may belong to, and never none.

    A token names the run's pull request, of which no webhook may have told yet.
    """
    client = source.client
    policy_contexts = [policy_context_of(scope) for scope in scopes if _owns(scope.subject, run)]
    if policy_contexts := [
        each for each in policy_contexts if pull_number in (None, each.pull_number)
    ]:
        return policy_contexts
    own = revision_at(client, run.head_sha)
    if run.event != "pull_request":
        return [PolicyContext(policy_of(own), (own,))]
    if pull_number:
        try:
            return [_of_pull(client, pull_number, own)]
        except NotFoundError:
            raise refusals.not_shown_yet(f"the base of pull request #{pull_number}") from None
    for number in source.pulls_that_had_head(run.head_sha):
        with suppress(NotFoundError):
            policy_contexts.append(_of_pull(client, number, own))
    return policy_contexts or [PolicyContext(Policy(), (own,))]


def revision_at(client: RepositoryClient, commit: str) -> Revision:
    reader = DefinitionReader(client)
    return Revision(reader.at(commit), reader.sources)


def lies_on(client: RepositoryClient, commit: str, tip: str) -> bool:
    try:
        return client.git.is_ancestor(commit, tip)
    except NotFoundError:  # GitHub answers so while it lags, too: that is no "no"
        raise refusals.not_shown_yet(f"how {commit[:7]} stands to {tip[:7]}") from None
    except RejectedError:
        return False


def _owns(subject: Subject, run: WorkflowRun) -> bool:
    if run.head_branch not in (None, subject.head_ref):
        return False
    if subject.kind == "merge_group":
        return run.event != "pull_request"
    return len({run.head_repository_id, subject.head_repository_id} - {None}) <= 1


def policy_context_of(scope: Scope) -> PolicyContext:
    subject, revisions = scope.subject, scope.revisions
    return PolicyContext(
        scope.policy,
        (revisions.base_tip, revisions.head, revisions.merge_base),
        subject.change.base_tip.commit,
        scope.pull.number if scope.pull else None,
        subject.base_ref,
    )


def _of_pull(client: RepositoryClient, number: int, own: Revision) -> PolicyContext:
    """A pull request that has moved on, closed or had no webhook yet still cannot judge itself."""
    branch = client.pulls.get(number).base.ref
    tip = client.git.branch_tip(branch)
    base = revision_at(client, tip)
    return PolicyContext(policy_of(base), (base, own), tip, number, branch)
