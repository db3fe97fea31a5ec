"""Lost tests at the merge gate. A merge group rests on its pull requests' own verdicts."""

from collections.abc import Iterator
from itertools import starmap

from truegreen_core.facts.evidence import Evidence
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.subject import judge_completeness
from truegreen_core.gates.merge.checks import merge_plan
from truegreen_core.gates.merge.receipts import sent_by
from truegreen_core.governance.approvers import unreadable_teams
from truegreen_core.governance.consent import approvers_of, may_approve
from truegreen_core.governance.lost_tests.pairing import counts_tests
from truegreen_core.governance.lost_tests.words import lost_test_findings
from truegreen_core.governance.words import how_to_approve, team_unreadable
from truegreen_core.planning.standing import CheckState
from truegreen_core.verdict.findings import Effect, Finding

_GET_A_BASE = (
    "The base branch has no receipt of it yet. It gets one when a pull request that runs it merges."
)


def runs_to_compare(scope: Scope) -> Iterator[list[tuple[Evidence, str | None]]]:
    """The receipts that stand for the head, each with the test merge that it stands for, if any.

    There are none while a job is awaited, since a shard is compared only with all the others.
    Runs for different bases of one branch have a list each, so that none stands in for another.
    """
    facts = scope.facts
    if scope.pull is None or not any(map(counts_tests, facts.evidence)):
        return
    report = judge_completeness(scope)
    if any(finding.effect is Effect.WAITS for finding in report.findings):
        return
    by_id = {each.receipt.id: each for each in facts.evidence}
    by_place: dict[int, dict[str, str | None]] = {0: {}}
    for job in (each for each in report.executed if not each.is_allowed_failure):
        tested = by_place.setdefault(job.place, {})
        for reuse in sent_by(job, facts.reuses):
            tested[reuse.original] = reuse.commit if reuse.commit != reuse.head_sha else None
        for each in sent_by(job, facts.evidence):
            commit = each.receipt.commit
            tested[each.receipt.id] = commit if commit != each.head_sha else None
    sent = {key for tested in by_place.values() for key in tested}
    for check in merge_plan(scope, report.executed).checks:
        proofs = (e.evidence for e in check.standings if e.state is CheckState.PROVEN)
        by_place[0] |= {e.receipt.id: None for e in proofs if e and e.receipt.id not in sent}
    for tested in by_place.values():
        yield [(by_id[key], commit) for key, commit in tested.items() if key in by_id]


def lost_tests(scope: Scope) -> list[Finding]:
    """Another head can lose other tests, so an approval holds for one head going into one base."""
    if (pull := scope.pull) is None or not pull.comparisons:
        return []
    approvers = approvers_of(scope.facts, pull)
    users = (
        each.user
        for each in sorted(pull.approvals, key=lambda each: (each.decided_at, each.user))
        if each.head_sha == scope.facts.head_sha
        and (pull.base_changed_at is None or each.decided_at > pull.base_changed_at)
        and may_approve(each, pull.author)
        and approvers.include(each.user)
    )
    findings = lost_test_findings(
        pull.comparisons,
        scope.policy,
        approved_by=next(users, None),
        how_to_approve=f"Is that intended? {how_to_approve(approvers.entries)}",
        how_to_get_a_base=_GET_A_BASE,
    )
    if any(each.blocks for each in findings):
        findings += starmap(team_unreadable, unreadable_teams(scope.revisions.base_tip, pull.teams))
    return findings
