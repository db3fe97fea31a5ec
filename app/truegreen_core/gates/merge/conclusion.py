"""From findings to a state and a title."""

from collections import Counter
from collections.abc import Iterable, Sequence

from truegreen_core.facts.decisions import Override
from truegreen_core.facts.evidence import Evidence
from truegreen_core.governance import words
from truegreen_core.policy.policy import Policy
from truegreen_core.verdict.findings import Effect, Finding, counted
from truegreen_core.verdict.verdict import State, Verdict

# The first blocker becomes the title and the next step, so causes go before their consequences.
_RANKS = {
    "policy-invalid": -3,
    "workflow-invalid": -3,
    "receipt-not-green": -2,
    "run-failed": -2,
    "job-failed": -1,
    "job-unfinished": 1,
    "job-missing": 2,
    "job-skipped-after-failure": 3,
    "receipt-refused": 3,
    "check-awaited": 4,
    "check-missing": 4,
}


def conclude(
    found: Iterable[Finding],
    policy: Policy,
    override: Override | None,
    evidence: Sequence[Evidence] = (),
) -> Verdict:
    findings = _ordered(found)
    blockers = [finding for finding in findings if finding.blocks]
    awaited = [finding for finding in findings if finding.effect is Effect.WAITS]
    if override and (blockers or awaited):
        note = words.overridden(override)
        return Verdict(state=State.OVERRIDDEN, title=note.headline, findings=(note, *findings))
    if blockers and policy.mode == "report":
        title = f"Report only, would block: {_first_of(blockers)}"
        return Verdict(state=State.REPORTED, title=title, findings=findings)
    if blockers:
        return Verdict(
            state=State.BLOCKED, title=f"Blocked: {_first_of(blockers)}", findings=findings
        )
    if awaited:
        return Verdict(
            state=State.WAITING, title=f"Waiting: {_first_of(awaited)}", findings=findings
        )
    if policy.tests == "none":
        note = words.ungated()
        return Verdict(state=State.UNGATED, title=note.headline, findings=(note, *findings))
    return Verdict(state=State.PROVEN, title=_proven_title(findings, evidence), findings=findings)


def _ordered(found: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(dict.fromkeys(found), key=_rank))


def _rank(finding: Finding) -> float:
    """Losses come before all but a file that cannot be read."""
    return -2.5 if finding.losses else _RANKS.get(finding.code, 0)


def _first_of(findings: Sequence[Finding]) -> str:
    headline = findings[0].headline
    more = f", and {len(findings) - 1} more" if len(findings) > 1 else ""
    return headline[0].lower() + headline[1:] + more


def _proven_title(findings: Sequence[Finding], evidence: Sequence[Evidence]) -> str:
    proofs = [finding for finding in findings if finding.effect is Effect.PROVES]
    # An ad hoc command is no check. It shows in the number of tests.
    codes = Counter(each.code for each in proofs if each.check or each.code != "receipt-passed")
    if not proofs:
        return "Nothing required: no workflow applies to this change"
    jobs, reused = codes.pop("job-passed", 0), codes.pop("check-reused", 0)
    passed = [counted(n, noun) for n, noun in ((jobs, "job"), (codes.total(), "check")) if n]
    executed = {each.evidence for each in proofs if each.code != "check-reused"}
    sets = {each.receipt.id: each.receipt.tests for each in evidence if each.receipt.id in executed}
    tests = sum(each.passed for each in sets.values() if each)
    size = f" ({counted(tests, 'test')})" if tests else ""
    parts = (
        [f"{' and '.join(passed) or 'the commands'} passed{size}"] if passed or not reused else []
    )
    if reused:
        parts.append(f"{counted(reused, 'check')} reused")
    return f"Proven: {', '.join(parts)}"
