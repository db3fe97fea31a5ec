"""Builds the facts of a pull request or a merge group."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.gather.lag import LagDetector
from truegreen_app.gather.stored_state import StoredGroup, StoredPull, StoredState
from truegreen_app.gather.teams import read_teams
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.github.git import QUEUE_ENTRY
from truegreen_app.github.pulls import Pull, Review, TimelineEvent
from truegreen_app.github.together import together
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.decisions import Approval, Team
from truegreen_core.facts.definitions import Change
from truegreen_core.facts.subjects import MergeGroup, PullRequest, QueuedPullRequest, Subject
from truegreen_core.governance.lost_tests.rules import is_held
from truegreen_core.governance.revision import Revision

_BASE_CHANGES = ("base_ref_changed", "automatic_base_change_succeeded")
_DRAFT_TOGGLES = ("convert_to_draft", "ready_for_review")
# A review that only comments leaves its author's earlier decision standing.
_DECIDING_REVIEWS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


def branch_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/")


def deciding_reviews(reviews: Iterable[Review]) -> dict[str, Review]:
    """Each reviewer's latest decision, by login."""
    return {r.user.login: r for r in reviews if r.user and r.state in _DECIDING_REVIEWS}


class SubjectReader:
    """Serves one evaluation, in which each base branch has one tip."""

    def __init__(
        self,
        client: RepositoryClient,
        definitions: DefinitionReader,
        lag: LagDetector,
        tips: Mapping[str, str] | None = None,
    ) -> None:
        self._lag = lag
        self._client = client
        self._definitions = definitions
        self._tips = dict(tips or {})

    def pull_request(
        self, pull: Pull, stored: StoredPull, timeline: Sequence[TimelineEvent] | None
    ) -> PullRequest:
        """The timeline is read unless it is given."""
        change, listed = together(
            lambda: self._change_of(pull),
            lambda: self._client.pulls.timeline(pull.number) if timeline is None else timeline,
        )
        events = [(e.event, e.created_at) for e in listed]
        base_changes = [at for event, at in events if at and event in _BASE_CHANGES]
        # The timeline can lag behind the webhook, and a missed change would be a wrong pass.
        base_changes += [stored.base_changed_at] if stored.base_changed_at else []
        base_changed_at = max(base_changes, default=None)
        self._lag.compare_base_change(pull.number, base_changed_at)
        toggles = {at for event, at in events if at and event in _DRAFT_TOGGLES}
        toggles |= {stored.ready_at} if stored.ready_at else set()
        approvals = self._approvals(pull.number, change, stored.approvals)
        return PullRequest(
            number=pull.number,
            author=pull.author,
            head_ref=pull.head.ref,
            head_repository_id=pull.head.repo.id if pull.head.repo else None,
            head_repository=pull.head.repo.full_name if pull.head.repo else None,
            base_ref=pull.base.ref,
            stack_base_ref=pull.stack_base_ref,
            draft=pull.draft,
            has_conflict=pull.mergeable is False,
            created_at=pull.created_at,
            seen_at=stored.seen_at,
            base_changed_at=base_changed_at,
            draft_toggled_at=tuple(sorted(toggles)),
            change=change,
            approvals=approvals,
            teams=self._teams(change, approvals),
            overrides=stored.overrides,
            refused_commands=stored.refused_commands,
            requests=stored.requests,
        )

    def merge_group(self, group: StoredGroup, stored: StoredState) -> MergeGroup:
        head_sha, recorded = stored.head_sha, stored.queued_approvals
        head_ref, base_ref = branch_name(group.head_ref), branch_name(group.base_ref)
        change = self._definitions.change(self._tip(base_ref), head_sha)
        numbers = set(self._member_numbers(head_ref, base_ref, head_sha))
        # Their changes matter only for their approvals.
        members = sorted(numbers) if _may_need_approval(change) else ()
        return MergeGroup(
            head_ref=head_ref,
            base_ref=base_ref,
            seen_at=group.seen_at,
            change=change,
            members=tuple(self._member(n, recorded.get(n, ())) for n in members),
            member_verdicts=tuple(
                each for each in stored.queued_verdicts if each.number in numbers
            ),
        )

    def _tip(self, branch: str) -> str:
        if branch not in self._tips:
            self._tips[branch] = self._client.git.branch_tip(branch)
        self._lag.compare_tip(branch, self._tips[branch])
        return self._tips[branch]

    def _change_of(self, pull: Pull) -> Change:
        tip = self._tip(pull.base.ref)
        return self._definitions.change(tip, pull.head.sha)

    def _member_numbers(self, head_ref: str, base_ref: str, head_sha: str) -> Iterator[int]:
        """The group's own pull request, and those of the entries that it is built on."""
        git = self._client.git
        tips = {ref.branch: ref.object.sha for ref in git.merge_queue_refs(base_ref)}
        for branch, tip in (tips | {head_ref: head_sha}).items():
            entry = QUEUE_ENTRY.fullmatch(branch)
            if entry is None or entry["base"] != base_ref:
                continue
            if git.is_ancestor(tip, head_sha):
                yield int(entry["number"])

    def _member(self, number: int, recorded: tuple[Approval, ...]) -> QueuedPullRequest:
        pull = self._client.pulls.get(number)
        change = self._change_of(pull)
        approvals = self._approvals(number, change, recorded)
        return QueuedPullRequest(
            number=number,
            author=pull.author,
            head_ref=pull.head.ref,
            change=change,
            approvals=approvals,
            teams=self._teams(change, approvals),
        )

    def _teams(self, change: Change, approvals: Iterable[Approval]) -> tuple[Team, ...]:
        if not _may_need_approval(change):
            return ()
        base = Revision(change.base_tip, self._definitions.sources)
        return read_teams(self._client, base, {approval.user for approval in approvals})

    def _approvals(
        self, number: int, change: Change, recorded: tuple[Approval, ...]
    ) -> tuple[Approval, ...]:
        if not _may_need_approval(change):
            return recorded
        given = (*recorded, *self.approving_reviews(number, change))
        return tuple(approval for approval in given if not self._is_outdated(approval, change))

    def _is_outdated(self, approval: Approval, change: Change) -> bool:
        """Whether it matches a changed file that was no change when it was given.

        Undoing what the base has gained since leaves the very content that the approver saw.
        """
        if approval.head_sha == change.head.commit:
            return False
        try:
            comparison = self._client.git.compare(change.base_tip.commit, approval.head_sha)
            base_then = self._definitions.files_at(comparison.merge_base_commit.sha, change)
        except (NotFoundError, RejectedError):  # nobody can tell any more what was approved
            return True
        base, head = change.merge_base.files, change.head.files
        return any(
            base.get(path) != head.get(path) == approval.files.get(path) == base_then.get(path)
            for path in base.keys() | head.keys()
        )

    def approving_reviews(self, number: int, change: Change) -> Iterator[Approval]:
        reviews = self._client.pulls.reviews(number)
        self._lag.compare_reviews(number, reviews)
        for login, review in deciding_reviews(reviews).items():
            if approval := self._approval(login, review, change):
                yield approval

    def _approval(self, login: str, review: Review, change: Change) -> Approval | None:
        if review.state != "APPROVED" or not review.commit_id or not review.submitted_at:
            return None
        try:
            files = self._definitions.files_at(review.commit_id, change)
        except (NotFoundError, RejectedError):  # nobody can tell any more what was approved
            return None
        return Approval(
            user=login,
            permission=self._client.access.permission(login),
            head_sha=review.commit_id,
            decided_at=review.submitted_at,
            via="review",
            files=files,
        )


def with_reviews_of_lost_tests(
    client: RepositoryClient, facts: CommitFacts, lag: LagDetector
) -> CommitFacts:
    """Reviews are read only where they matter, and lost tests show only after the receipts."""

    def completed(pull: Subject) -> Subject:
        if pull.kind != "pull_request" or _may_need_approval(pull.change):
            return pull
        if not any(is_held(each) or each.changed for each in pull.comparisons):
            return pull
        reader = SubjectReader(client, DefinitionReader(client), lag)
        recorded = (each for each in pull.approvals if each.via != "review")
        approvals = (*recorded, *reader.approving_reviews(pull.number, pull.change))
        base = Revision(pull.change.base_tip, facts.sources)
        teams = read_teams(client, base, {approval.user for approval in approvals})
        return pull.model_copy(update={"approvals": approvals, "teams": teams})

    return facts.model_copy(update={"subjects": tuple(map(completed, facts.subjects))})


def _may_need_approval(change: Change) -> bool:
    return change.merge_base.files != change.head.files
