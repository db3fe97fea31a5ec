"""Holds a submission against GitHub's commits and trees, by whichever route it came.

A submission stands or falls whole: else its green receipts could cover for a refused red one.
"""

import glob
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from truegreen_app.gather.digests import coverage_of, digests_at, remeasured
from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.deployments import deployment_of
from truegreen_app.gather.receipts.legs import Legs, is_of_job
from truegreen_app.gather.receipts.policy_context import PolicyContext, lies_on, revision_at
from truegreen_app.gather.receipts.senders import Sender
from truegreen_app.gather.receipts.source import EvidenceQuery, EvidenceSource, Origin
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_core.exchange.submission import ReuseClaim, Submission
from truegreen_core.facts.evidence import Evidence, Producer, Reuse, Trust
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.history.chain import canonical_digest
from truegreen_core.planning.acceptance import Need
from truegreen_core.planning.standing import assess
from truegreen_core.policy.inputs.digest import whole_tree_digest
from truegreen_core.policy.policy import Check
from truegreen_core.receipts.bounds import MAX_COMMAND, fit
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.verdict.findings import quote

_MASK = "***"  # what the runner leaves of a secret, even in a command


@dataclass(frozen=True)
class Bound:
    origin: Origin
    evidence: tuple[Evidence, ...]
    reuses: tuple[Reuse, ...]


def bind(
    source: EvidenceSource,
    submission: Submission,
    sender: Sender,
    policy_contexts: Sequence[PolicyContext],
) -> Bound:
    producer = sender.producer.model_copy(update={"step": _step_of(submission)})
    binder = _Binder(source, source.client, sender, policy_contexts, producer)
    evidence = tuple(map(binder.evidence, submission.receipts))
    return Bound(binder.origin(), evidence, tuple(map(binder.reuse, submission.reuses)))


def _step_of(submission: Submission) -> str:
    """Named by its content, so that it is the same by either route."""
    sent = [receipt.id for receipt in submission.receipts]
    sent += [f"{claim.original}/{claim.variant}" for claim in submission.reuses]
    return canonical_digest(sent)[:16]


@dataclass(frozen=True)
class _Binder:
    source: EvidenceSource
    client: RepositoryClient
    sender: Sender
    policy_contexts: Sequence[PolicyContext]
    producer: Producer

    def origin(self) -> Origin:
        run = self.sender.run
        is_mainline = run.event == "merge_group" or self._ran_on_default_branch()
        return Origin(run.head_repository_id, run.head_branch, is_mainline, self.sender.job.url)

    def evidence(self, receipt: RunReceipt) -> Evidence:
        run = self.sender.run
        policy_context = (
            self._policy_context_of(receipt.commit) if receipt.commit else self.policy_contexts[0]
        )
        is_defined = receipt.check is None or has_known_definition(receipt, policy_context)
        digest = recomputed_digest(self.client, receipt, policy_context)
        return Evidence(
            receipt=receipt,
            trust=Trust.CI if run.head_repository_id == self.client.id else Trust.FORK,
            received_at=self.source.now(),
            # A definition that nobody could compare with the command must never be reused.
            inputs_digest=digest if is_defined else None,
            coverage=coverage_of(policy_context.policy, receipt.check),
            head_sha=run.head_sha,
            producer=self.producer,
            deployment=self._deployment_of(receipt, policy_context),
        )

    def _deployment_of(self, receipt: RunReceipt, policy_context: PolicyContext) -> str | None:
        checks = (policy.checks.get(receipt.check or "") for policy in policy_context.policies)
        is_own_run = self.sender.run.head_repository_id == self.client.id
        if is_own_run and any(check and check.post_deploy for check in checks):
            sender, ended = self.sender, self.sender.job.completed_at or self.source.now()
            return deployment_of(self.source, sender.run, sender.environment, ended)
        return None

    def reuse(self, claim: ReuseClaim) -> Reuse:
        policy_context = self._policy_context_of(claim.commit)
        if claim.check not in policy_context.policy.checks:
            raise refusals.reuse_refused(claim.check, "the policy has no such check")
        digest = digests_at(self.client, policy_context.policy, claim.commit, [claim.check])[
            claim.check
        ]
        if digest is None:
            raise refusals.reuse_refused(claim.check, "its inputs cannot be listed")
        self._require_reusable(claim, digest, policy_context)
        return Reuse(
            **{name: value for name, value in claim if name != "setup"},
            head_sha=self.sender.run.head_sha,
            inputs_digest=digest,
            producer=self.producer,
        )

    def _require_reusable(
        self, claim: ReuseClaim, digest: str, policy_context: PolicyContext
    ) -> None:
        """The gate judges only its own checks again, yet any reuse replaces a due receipt."""
        found = self.source.evidence(EvidenceQuery([(claim.check, digest)]))
        same_inputs = remeasured(self.client, policy_context.policy, {claim.check: digest}, found)
        original = [each for each in same_inputs if each.receipt.id == claim.original]
        if not original:
            why = f"{quote(claim.original)} is no receipt of it with the same inputs"
            raise refusals.reuse_refused(claim.check, why)
        check = policy_context.policy.checks[claim.check]
        run, job = self.sender.run, self.sender.job
        legs = Legs(
            self.source,
            {claim.check: check},
            lambda: revision_at(self.client, claim.commit),
            asking_run=run.id,
        )
        original = legs.examined(original, lambda each: not is_of_job(each, run.path, job.name))
        variant = claim.variant or None
        need = Need(claim.check, check, digest, variant, claim.environment, setup=claim.setup)
        for evidence in (original, same_inputs):
            standing = assess(need, evidence, policy_context.asker(self.source.now()))
            if not standing.is_met:
                why = f"{quote(claim.original)} may not serve this job ({quote(standing.reason)})"
                raise refusals.reuse_refused(claim.check, why)

    def _policy_context_of(self, commit: str) -> PolicyContext:
        return policy_context_of_commit(self.client, self.sender.run, self.policy_contexts, commit)

    def _ran_on_default_branch(self) -> bool:
        run, branch = self.sender.run, self.source.default_branch()
        if run.event != "pull_request" and run.head_branch == branch:
            # A tag of that name gives the same `head_branch`.
            try:
                return lies_on(self.client, run.head_sha, self.client.git.branch_tip(branch))
            except NotFoundError:  # stored as another branch's, a red receipt would bar nothing
                raise refusals.not_shown_yet(f"the branch {quote(branch)}") from None
        return False


def policy_context_of_commit(
    client: RepositoryClient,
    run: WorkflowRun,
    policy_contexts: Sequence[PolicyContext],
    commit: str,
) -> PolicyContext:
    """Refuses a commit that is neither the run's head nor a test merge of it."""
    if commit == run.head_sha:
        return policy_contexts[0]
    may_be_merge = run.event == "pull_request"
    parents = _parents(client, commit) if may_be_merge else []
    if parents[1:] != [run.head_sha]:
        raise refusals.other_commit(commit, run.head_sha, may_be_merge=may_be_merge)
    for policy_context in policy_contexts:
        if policy_context.base_tip and lies_on(client, parents[0], policy_context.base_tip):
            return policy_context
    raise refusals.other_base(commit, parents[0])


def _parents(client: RepositoryClient, commit: str) -> list[str]:
    """A commit that the job made itself is unknown for good. One 404 does not show that."""
    for _ in range(2):
        with suppress(NotFoundError, RejectedError):
            return [parent.sha for parent in client.git.commit(commit).parents]
    return []


def recomputed_digest(
    client: RepositoryClient, receipt: RunReceipt, policy_context: PolicyContext
) -> str | None:
    """Refuses a tree that is not the commit's. GitHub cannot know a dirty one."""
    if receipt.commit is None or receipt.is_dirty:
        return None
    tree = client.git.commit(receipt.commit).tree.sha
    if receipt.tree_before != tree:
        raise refusals.other_tree(receipt.tree_before, receipt.commit, tree)
    if receipt.check is None:
        return whole_tree_digest(tree)
    digests = digests_at(client, policy_context.policy, receipt.commit, [receipt.check])
    return digests[receipt.check]


def has_known_definition(receipt: RunReceipt, policy_context: PolicyContext) -> bool:
    """Refuses a receipt that has a check's definition, but describes another command."""
    for policy in policy_context.policies:
        for name, check in policy.checks.items():
            if check.definition == receipt.definition:
                if key := _differing_key(receipt, check):
                    raise refusals.other_check(name, key)
                return True
    return False


def _differing_key(receipt: RunReceipt, check: Check) -> str | None:
    unmasked = "*".join(map(glob.escape, receipt.command.split(_MASK)))
    agreements = {
        "run": fnmatchcase(fit(check.run, MAX_COMMAND), unmasked),
        "kind": receipt.kind is check.kind,
        "min-tests": receipt.min_tests == check.min_tests,
        "working-directory": receipt.working_directory == check.working_directory,
    }
    return next((key for key, agrees in agreements.items() if not agrees), None)
