"""The questions that a verdict answers. The check and the pages put them in this order."""

from enum import StrEnum

from truegreen_core.verdict.findings import Effect, Finding
from truegreen_core.verdict.loss import Loss
from truegreen_core.verdict.verdict import State, Verdict

LOSSES_TITLE = "What this change gives up"
LEADS = {
    State.PROVEN: "Everything that this commit needs is proven.",
    State.WAITING: "Nothing blocks so far. The gate decides as soon as the evidence is in.",
    State.UNGATED: "The policy lets this merge without tests. **It is not proven.**",
    State.OVERRIDDEN: "An override lets this commit merge. **It is not proven.**",
    State.REPORTED: "The policy has `mode: report`, so nothing blocks. **This is not proven.**",
}


class Topic(StrEnum):
    CHANGED_TESTS = "Changed tests"
    BLOCKS = "What blocks"
    FAILING_TESTS = "About the failing tests"
    AWAITED = "Still to be proven"
    PROVEN = "Proven"
    STALE = "What went stale"
    NOT_REQUIRED = "Not required"
    BROADENED = "Why verification broadened"
    NOTES = "Notes"


_BY_EFFECT = {
    Effect.BLOCKS: Topic.BLOCKS,
    Effect.NEEDS_PERSON: Topic.BLOCKS,
    Effect.WAITS: Topic.AWAITED,
    Effect.PROVES: Topic.PROVEN,
    Effect.STALE: Topic.STALE,
    Effect.NOT_REQUIRED: Topic.NOT_REQUIRED,
    Effect.BROADENS: Topic.BROADENED,
}
# Notes that a reader should meet before the details.
_BY_CODE = {
    "tests-changed": Topic.CHANGED_TESTS,
    "test-flaky": Topic.FAILING_TESTS,
    "test-fails-on-base": Topic.FAILING_TESTS,
    "test-not-known-to-fail": Topic.FAILING_TESTS,
}


def topic_of(finding: Finding) -> Topic:
    return _BY_EFFECT.get(finding.effect) or _BY_CODE.get(finding.code, Topic.NOTES)


def lead_of(verdict: Verdict) -> Finding | None:
    """The blocker that the title names. It is told at the top, and under no topic."""
    blockers = (finding for finding in verdict.findings if finding.blocks)
    return next(blockers, None) if verdict.state is State.BLOCKED else None


def by_topic(verdict: Verdict) -> dict[Topic, list[Finding]]:
    found: dict[Topic, list[Finding]] = {topic: [] for topic in Topic}
    lead = lead_of(verdict)
    for each in verdict.findings:
        if each is not lead:
            found[topic_of(each)].append(each)
    return found


def title_of(topic: Topic, verdict: Verdict) -> str:
    if topic is not Topic.BLOCKS:
        return topic.value
    return "What else blocks" if verdict.state is State.BLOCKED else "What would block"


def losses_of(verdict: Verdict) -> list[Loss]:
    """Approved and allowed ones too: whoever merges should know of them.

    A list that would only repeat the title is empty.
    """
    losses, lead = [loss for each in verdict.findings for loss in each.losses], lead_of(verdict)
    is_told = lead and len(losses) == len(lead.losses) == 1 and losses[0].text in lead.headline
    return [] if is_told else losses
