"""Each ledger entry as one line for people, and so for searches. It is worded as a finding is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from truegreen_core.history.listing import locally_saved_ms
from truegreen_core.planning.words import describe_duration
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.verdict.findings import counted, quote, quote_some

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Words:
    title: str
    state: str = "plain"  # a state, a standing or an outcome; else good, bad, wait, aside or plain
    detail: str = ""
    prose: str = ""  # a person's or an agent's own sentence, which is plain text


class _Quoted(dict[str, Any]):
    """For `format_map`: every field goes through `quote`."""

    def __getitem__(self, name: str) -> str:
        return quote(self.get(name) or "")


_MERGES = {
    "verified": "merged, verified",
    "ungated": "merged ungated: no tests were executed",
    "overridden": "merged on an override, not proven",
    "reported": "merged while the gate only reported, not proven",
    "bypassed": "merged past the gate",
}
# Events that one sentence describes.
_SENTENCES = {
    "definitions_approved": ("{user} approved the changed definitions", "plain"),
    "override_requested": ("{user} asked to override the gate", "aside"),
    "rerun_requested": ("{user} re-ran the failed jobs", "wait"),
    "checks_started": ("{user} started what lacked evidence", "wait"),
    "task_classified": ("Task {task_ref} was classified as {classification}", "plain"),
    "dispatch": ("Task {task_ref} was dispatched", "plain"),
    "validate": ("Task {task_ref} went through validation", "plain"),
    "task_complete": ("Work on task {task_ref} ended", "plain"),
    "halt": ("Task {task_ref} was halted", "wait"),
    "disagreement_escalated": ("A disagreement on {task_ref} was escalated in {phase}", "wait"),
    "plan_proposed": ("Plan {plan_name} was proposed", "plain"),
    "plan_run": ("Plan {plan_name} was run from {trigger}", "plain"),
    "recon_started": ("An investigation began", "plain"),
    "recon_completed": ("An investigation ended as {status}", "plain"),
    "union_verified": ("The union with {trunk} was {verdict}", "plain"),
    "verification_requested": ("A reviewer changed what a local gate requires", "plain"),
    "admission_decided": ("Admission was decided for {command}", "plain"),
    "synced_receipt_refused": ("A receipt from {user} was refused as {code}", "wait"),
    "stopped_unproven": ("An agent stopped with its work unproven", "wait"),
    "artifact_refused": ("An artifact's receipts were refused", "wait"),
}


def words_of(event: Fields) -> Words:
    words = _described(event)
    if event["type"] in ("task_merged", "task_unmerged"):
        return replace(words, prose=event["title"])
    own_sentences = (event.get(name) for name in ("question", "summary", "intent", "reason"))
    prose = str(next(filter(None, own_sentences), ""))
    return words if prose == words.detail else replace(words, prose=prose)


def saving(milliseconds: int) -> str:
    saved = describe_duration(milliseconds).removesuffix(" 0 s")
    return f"Reuse saved {saved}." if milliseconds else ""


def checks_of(event: Fields) -> list[str]:
    """The checks that an event is about."""
    parts = (event, *(event.get(name) for name in ("receipt", "reuse", "decision")))
    named = (e.get("check") for e in (*parts, *event.get("checks", ())) if isinstance(e, dict))
    return list(dict.fromkeys(filter(None, named)))


def failing_tests_of(event: Fields) -> list[str]:
    tests = (event.get("ran") or event.get("receipt") or {}).get("tests") or {}
    return list(tests.get("failing", ()))


def _described(event: Fields) -> Words:
    kind = event["type"]
    if kind in _SENTENCES:
        sentence, colour = _SENTENCES[kind]
        return Words(sentence.format_map(_Quoted(event)), colour)
    # A newer replica may have written a type that this one does not know.
    return (
        _DESCRIBERS[kind](event)
        if kind in _DESCRIBERS
        else Words(kind.replace("_", " ").capitalize())
    )


def _merged(event: Fields) -> Words:
    standing = event["standing"]
    detail = f"Merged by {quote(event['merged_by'])}." if "merged_by" in event else ""
    if standing == "bypassed":
        verdict = event.get("verdict")
        if verdict and verdict["state"] not in ("waiting", "blocked"):
            detail += " The check's verdict did not cover what was merged."
        else:
            detail += f" {verdict['title']}." if verdict else " It had no verdict."
    return Words(f"#{event['pull_request']} {_MERGES[standing]}", standing, detail.strip())


def _pushed(event: Fields) -> Words:
    push = "A forced push" if event["forced"] else "A direct push"
    by = f"Pushed by {quote(event['pushed_by'])}." if "pushed_by" in event else ""
    return Words(f"{push} to {quote(event['base_ref'])} bypassed the gate", "bad", by)


def _receipt(receipt: Fields, where: str) -> Words:
    """A pass is never shown without its set, reference and confinement, so a line omits it."""
    what = f"check {quote(receipt['check'])}" if receipt.get("check") else "a command"
    title, outcome = f"A receipt for {what} {where}", receipt["outcome"]
    if outcome == Outcome.PASS:
        return Words(title)
    return Words(f"{title}: {quote(outcome)}", outcome)


def _requirement(event: Fields) -> Words:
    verb = "withdrew" if event["withdrawn"] else "requires"
    return Words(f"{quote(event['user'])} {verb} {quote(event['target'])}", "aside")


def _stage_verdict(event: Fields) -> Words:
    subject = event["tag"] or event["deployment"]
    gate = f"The {event['gate']} gate" + (f", for {quote(subject)}" if subject else "")
    return Words(event["title"], event["state"], f"{gate}.")


def _deployment(event: Fields) -> Words:
    title = f"A deployment to {quote(event['environment'])} was {event['decision']}"
    return Words(title, "good" if event["decision"] == "approved" else "bad")


def _runs(event: Fields) -> Words:
    files = [run["path"].rpartition("/")[2] for run in event["runs"]]
    return Words(f"{counted(len(files), 'finished run')} imported", detail=quote_some(files))


_DESCRIBERS: dict[str, Callable[[Fields], Words]] = {
    "verdict_reached": lambda event: Words(event["title"], event["state"]),
    "stage_verdict_reached": _stage_verdict,
    "deployment_decided": _deployment,
    "runs_imported": _runs,
    "verification_planned": lambda event: Words(
        f"Verification was planned for the {quote(event['stage'])} stage",
        detail=saving(locally_saved_ms(event)),
    ),
    "requirement_changed": _requirement,
    "command_refused": lambda event: Words(
        "{command} by {user} was refused".format_map(_Quoted(event)), "wait", event["cause"]
    ),
    "task_merged": _merged,
    "task_unmerged": lambda event: Words(
        f"#{event['pull_request']} was closed without merging", detail=event["reason"]
    ),
    "gate_bypassed": _pushed,
    "unverified_merge_blocked": lambda event: Words(
        "An unverified merge was held back", "wait", event["reason"]
    ),
    "receipt_accepted": lambda event: _receipt(event, "was accepted"),
    "verification_executed": lambda event: _receipt(event["receipt"], "was made locally"),
    "reuse_accepted": lambda event: Words(
        f"Check {quote(event['reuse']['check'])} was reused", "good"
    ),
}
