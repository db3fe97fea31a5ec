"""Which findings rest on something that a token cannot see, and whether the verdict does."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from truegreen_app.admin.trial.judgement import Answer, Judgement, answer_of, stands_in_the_way
from truegreen_app.github.landings import EndedPull
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.conclusion import conclude
from truegreen_core.governance.weakenings import changes_policy
from truegreen_core.policy.load import extends_reference
from truegreen_core.verdict.verdict import Verdict

ABSENCES = ("workflow-never-started", "job-missing", "external-missing")
_APPROVABLE = ("definition-weakened", "tests-lost")
_EXTERNAL = ("external-missing", "external-awaited")
_LACKING_RECEIPTS = ("receipt-missing", "receipt-refused")
# Refusals that say nothing against the receipt.
_UNREAD = re.compile(r"artifact-(expired|missing)|github-behind|reuse-refused")
_COMMAND = re.compile(r"^\s*/truegreen\s+(\w+)", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Doubt:
    unseen: str
    codes: Collection[str] = ()  # of the findings that seeing it might remove
    voids_verdict: bool = False  # it might change the verdict, whatever else was found


@dataclass(frozen=True)
class Circumstances:
    refused: Collection[str]  # as `View.refused`
    comments: Sequence[str]
    may_have_expired: bool
    push_time_unknown: bool
    published: Answer | None  # by a Truegreen App on this commit


def judgement_of(pull: EndedPull, scope: Scope, verdict: Verdict, seen: Circumstances) -> Judgement:
    holding = {each.code for each in verdict.findings if stands_in_the_way(each)}
    doubts = [
        doubt
        for doubt in (*_of_github(scope, verdict, seen), *_of_the_app(pull, scope, verdict, seen))
        if doubt.voids_verdict or holding & set(doubt.codes)
    ]
    doubted = {code for doubt in doubts for code in doubt.codes} & holding
    findings = tuple(each for each in verdict.findings if each.code not in doubted)
    unseen = tuple(doubt.unseen for doubt in doubts)
    answer, title = answer_of(verdict.state), verdict.title
    if doubts:
        rest = conclude(findings, scope.policy, None)
        title = rest.title
        is_certain = rest.state is verdict.state and any(map(stands_in_the_way, findings))
        if not is_certain or any(doubt.voids_verdict for doubt in doubts):
            answer, title = "unknown", f"Unknown: {unseen[0]}"
    return Judgement(pull, answer, title, findings, unseen, scope)


def _of_github(scope: Scope, verdict: Verdict, seen: Circumstances) -> Iterator[Doubt]:
    if seen.may_have_expired:
        jobs = (job for run in scope.facts.runs for job in run.jobs)
        lost_steps = any(job.conclusion == "success" and not job.steps for job in jobs)
        yield Doubt(
            "Its runs may have expired: GitHub keeps them for 90 days by default.",
            ABSENCES,
            voids_verdict=lost_steps and verdict.allows_merge,
        )
    if seen.push_time_unknown:
        yield Doubt("No run has started, and GitHub does not say since when.", ["workflow-awaited"])
    if unverified := _unverified_approver(scope, seen):
        yield Doubt(
            unverified,
            _APPROVABLE,
            voids_verdict="definition-weakened" in verdict.codes
            and changes_policy(scope.revisions),
        )
    if {"checks", "statuses"} & set(seen.refused):
        yield Doubt("This token cannot read the checks or statuses under `external`.", _EXTERNAL)
    if "organisation-policy-invalid" in verdict.codes:
        yield Doubt("The organisation's `truegreen-org.yml` is broken.", voids_verdict=True)
    if "policy-invalid" in verdict.codes and _extends_another(scope):
        yield Doubt(
            "Its policy extends another, and the two cannot be read together.", voids_verdict=True
        )


def _unverified_approver(scope: Scope, seen: Circumstances) -> str | None:
    if "permission" in seen.refused:
        return "Whether its reviewer has write access: GitHub tells only those who can push."
    # GitHub answers 404 about a team that the token may not see.
    teams = scope.pull.teams if scope.pull and scope.pull.approvals else ()
    if any(team.problem in ("forbidden", "unknown") for team in teams):
        return "Whether its reviewer is in a team under `approvers`: the token needs `read:org`."
    return None


def _extends_another(scope: Scope) -> bool:
    base = scope.revisions.base_tip
    path = base.policy_path or ""
    content = scope.facts.sources.get(base.definitions.files.get(path, ""))
    return bool(content and extends_reference(path, content))


def _of_the_app(
    pull: EndedPull, scope: Scope, verdict: Verdict, seen: Circumstances
) -> Iterator[Doubt]:
    if all(_UNREAD.fullmatch(each.code) for each in scope.facts.refused_receipts):
        yield Doubt(
            "A receipt has expired, was sent straight to an App, or is on another commit.",
            (*_LACKING_RECEIPTS, "check-missing"),
        )
    commands = {name.lower() for body in seen.comments for name in _COMMAND.findall(body)}
    is_held = any(map(stands_in_the_way, verdict.findings))
    if "approve" in commands:
        yield Doubt("Whether an App took `/truegreen approve`.", _APPROVABLE)
    if (command := "override" if is_held else "require") in commands:
        yield Doubt(f"Whether an App took `/truegreen {command}`.", voids_verdict=True)
    answers = {seen.published or answer_of(verdict.state), answer_of(verdict.state)}
    # A merge is judged with hindsight: what the App still awaited is known never to have come.
    if len(answers) > 1 and not (pull.merged_at and answers == {"waiting", "blocked"}):
        yield Doubt(
            f"The App's own check says {seen.published}, perhaps from what only it keeps.",
            voids_verdict=True,
        )
