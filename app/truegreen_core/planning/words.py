"""Findings about the policy's named checks."""

import shlex
from datetime import UTC

from truegreen_core.facts.decisions import Request
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.planning.acceptance import Need, Reason, expiry
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.receipts import describe
from truegreen_core.verdict.findings import Dispatch, Effect, Finding, Start, quote, quote_some
from truegreen_core.verdict.remedies import START_A_RUN

_REASONS = {
    Reason.NOT_IN_GATE: "This gate does not list it.",
    Reason.UNAFFECTED: "The change touches none of its inputs.",
    Reason.NEVER_RUN: "No receipt shows that it ran on these inputs.",
    Reason.UNCOMMITTED: "It passed on uncommitted changes, which counts once they are committed.",
    Reason.FLAKY: "It has both passed and failed on these inputs, so neither result is reused.",
    Reason.UNTRUSTED: "Its receipt comes from a source that its `accept` does not list.",
    Reason.OTHER_WORKFLOW: "Its receipt comes from another file than its `workflow`.",
    Reason.OTHER_DEPLOYMENT: "A post-deploy check counts only for the deployment that it ran on.",
    Reason.CONFINEMENT: "It ran in a confinement that the check does not accept.",
    Reason.EXPIRED: "Its receipt is older than its `max-age`.",
    Reason.INPUTS: "Its inputs changed since it passed.",
    Reason.DEFINITION: "Its definition changed since it passed.",
    Reason.PLATFORM: "It passed on another platform.",
    Reason.TOOLCHAIN: "Its toolchain changed since it passed.",
    Reason.ENV: "A variable under its `env` changed since it passed.",
    Reason.SETUP: "It passed with steps or variables that its workflow may not give it here.",
    Reason.UNMEASURED: "Its receipt is from release 0.1.0, which recorded too little to reuse it.",
    Reason.HISTORY: "It reads git's history, so a pass counts only for the commit that it ran on.",
    Reason.OTHER_LEG: "One job passed, but not every job that runs it is known to have.",
}


def explain(standing: Standing, changed_file: str | None = None, *, with_ids: bool = True) -> str:
    """Why a check stands as it does, in a sentence or two."""
    evidence = standing.evidence
    if evidence and standing.reason is Reason.REUSED:
        return f"{_origin(evidence)} {describe_evidence(evidence, with_ids=with_ids)}"
    if evidence and standing.reason is Reason.EXECUTED:
        return describe_evidence(evidence, with_ids=with_ids)
    if evidence and standing.reason is Reason.NOT_GREEN:
        return describe.describe_outcome(evidence.receipt)
    if changed_file and standing.reason is Reason.INPUTS:
        return f"{quote(changed_file)} changed since it passed."
    return _REASONS[standing.reason]


def describe_evidence(evidence: Evidence, *, with_ids: bool = True) -> str:
    """No pass is shown without its set, its reference and its confinement."""
    receipt = evidence.receipt
    parts = [
        describe.describe_set(receipt),
        describe.describe_reference(receipt)
        if with_ids
        else ", ".join(describe.departures(receipt)),
        describe.describe_confinement(receipt),
    ]
    if evidence.trust is Trust.FORK:
        parts.append("from a fork")
    elif evidence.user:
        parts.append(f"self-reported by {quote(evidence.user)}")
    text = "; ".join(filter(None, parts))
    return f"{text[0].upper()}{text[1:]}."


def _origin(evidence: Evidence) -> str:
    """Where a reused pass comes from, and why it still holds."""
    day = min(evidence.receipt.started_at, evidence.received_at).astimezone(UTC)
    where = f" for #{evidence.pulls[0]}" if evidence.pulls else ""
    return f"It passed{where} on {day.day} {day:%b %Y}, with the same definition and inputs."


def describe_duration(milliseconds: int) -> str:
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    if minutes:
        return f"{minutes} min {seconds} s"
    return f"{seconds} s" if milliseconds >= 1000 else f"{milliseconds} ms"


def proven(standing: Standing) -> Finding:
    evidence, label = standing.evidence, _label(standing.need)
    assert evidence is not None
    is_reused = standing.reason is Reason.REUSED
    saved = describe_duration(evidence.receipt.duration_ms)
    return Finding(
        code="check-reused" if is_reused else "check-passed",
        effect=Effect.PROVES,
        headline=f"{label} is reused, which saved {saved}" if is_reused else f"{label} passed",
        found=explain(standing),
        gist=explain(standing, with_ids=False),
        url=evidence.url,
        check=standing.need.name,
        evidence=evidence.receipt.id,
        until=expiry(evidence, standing.need.check),
    )


def awaited(standing: Standing) -> Finding:
    return Finding(
        code="check-awaited",
        effect=Effect.WAITS,
        headline=f"{_label(standing.need)} has no receipt yet",
        check=standing.need.name,
    )


def lacking(standing: Standing, changed_file: str | None, start: Start | None = None) -> Finding:
    need, evidence = standing.need, standing.evidence
    if evidence and standing.state is CheckState.FAILED:
        return Finding(
            code="check-failed",
            effect=Effect.BLOCKS,
            headline=f"{_label(need)} is not green: {quote(evidence.receipt.outcome)}",
            expected="It passes on these inputs.",
            found=explain(standing),
            remedy=describe.remedy(evidence.receipt),
            start=start,
            url=evidence.url,
            check=need.name,
            evidence=evidence.receipt.id,
        )
    return Finding(
        code="check-missing",
        effect=Effect.BLOCKS,
        headline=f"{_label(need)} is not proven",
        expected=f"A green receipt for {quote(need.check.run)}.",
        found=explain(standing, changed_file),
        remedy=_how_to_prove(standing, start),
        check=need.name,
        start=start,
    )


def stale(standing: Standing, changed_file: str | None) -> Finding:
    evidence = standing.evidence
    assert evidence is not None
    return Finding(
        code="check-stale",
        effect=Effect.STALE,
        headline=f"The last pass of {_label(standing.need, 'check')} no longer counts",
        found=explain(standing, changed_file),
        url=evidence.url,
        check=standing.need.name,
        evidence=evidence.receipt.id,
    )


def unaffected(standing: Standing) -> Finding:
    return Finding(
        code="check-unaffected",
        effect=Effect.NOT_REQUIRED,
        headline=f"{_label(standing.need)} is not affected",
        found=explain(standing),
        check=standing.need.name,
    )


def requested(check: str, request: Request) -> Finding:
    return Finding(
        code="check-requested",
        effect=Effect.BROADENS,
        headline=f"{quote(request.user)} requires {quote(check)}",
        found=f"Reason: {quote(request.reason)}.",
        check=check,
    )


def uncovered(request: Request) -> Finding:
    withdrawal = quote(f"/truegreen withdraw {request.target}")
    return Finding(
        code="property-uncovered",
        effect=Effect.BLOCKS,
        headline=f"No check proves {quote(request.target)}, which {quote(request.user)} requires",
        expected=f"A check that covers it. Reason: {quote(request.reason)}.",
        found="No check has that name, or lists it under `proves`.",
        remedy=(
            "Add a check that lists it under `proves` and run it,"
            f" or ask {quote(request.user)} or an admin to comment {withdrawal}."
        ),
    )


def impact_confidence_low(check: str, path: str) -> Finding:
    return Finding(
        code="impact-confidence-low",
        effect=Effect.BROADENS,
        headline=f"{quote(check)} is required because no check claims {quote(path)}",
        remedy="List such files under a check's `inputs`, or under `no-impact`.",
        check=check,
    )


def _label(need: Need, noun: str = "Check") -> str:
    return f"{noun} {quote(need.name)}" + (f" ({quote(need.variant)})" if need.variant else "")


def _how_to_prove(standing: Standing, start: Start | None) -> str:
    need = standing.need
    inputs = [f"check: {need.name}", *([f"variant: {need.variant}"] if need.variant else [])]
    job = f"a job of {quote(need.check.workflow)}" if need.check.workflow else "a job"
    ways = []
    if isinstance(start, Dispatch):
        ways.append(f"run {quote(start.workflow)} on {quote(start.ref)}")
    elif start:
        ways.append("re-run the job that produces it")
    elif "ci" in need.check.accept:
        has_producer = standing.evidence is not None and standing.evidence.producer is not None
        ways.append(
            f"start a run that executes it ({START_A_RUN})"
            if has_producer and standing.reason is not Reason.OTHER_WORKFLOW
            else f"have {job} run the Truegreen Action with {quote_some(inputs)}"
        )
    if "local" in need.check.accept:
        variant = ["--variant", need.variant] if need.variant else []
        command = shlex.join(["truegreen", "run", *variant, need.name])
        ways.append(f"run {quote(f'{command} && truegreen sync')}")
    text = ", or ".join(ways)
    return f"{text[0].upper()}{text[1:]}."
