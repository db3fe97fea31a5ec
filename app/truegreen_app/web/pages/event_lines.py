"""Each ledger entry as one line for people. Its texts are worded as a finding's are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.web.pages.formats import label, tone
from truegreen_core.history.sync_events import happening
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.verdict.findings import counted, quote, quote_some

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Line:
    sequence: int
    at: datetime
    type: str
    tone: str
    title: str
    detail: str
    prose: str  # a person's or an agent's own sentence, which is shown as plain text
    path: str  # under the repository's address
    pull_request: int | None
    commit: str | None
    actor: str | None  # who gave the command, if it was one
    synced_by: str | None  # then it is self-reported by that user


@dataclass(frozen=True)
class _Words:
    title: str
    tone: str = "plain"
    detail: str = ""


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
    "verification_planned": ("Verification was planned for the {stage} stage", "plain"),
    "verification_requested": ("A reviewer changed what a local gate requires", "plain"),
    "admission_decided": ("Admission was decided for {command}", "plain"),
    "stopped_unproven": ("An agent stopped with its work unproven", "wait"),
    "synced_receipt_refused": ("A receipt from {user} was refused as {code}", "wait"),
    "artifact_refused": ("An artifact's receipts were refused", "wait"),
}


def line_of(row: LedgerRow) -> Line:
    seen = happening(row.entry)
    event, words = seen.event, _words(seen.event)
    own_sentences = (event.get(name) for name in ("question", "summary", "intent", "reason"))
    prose = event["title"] if seen.type == "task_merged" else next(filter(None, own_sentences), "")
    return Line(
        sequence=row.sequence,
        at=row.at,
        type=seen.type,
        tone=words.tone,
        title=words.title,
        detail=words.detail,
        prose="" if words.detail == prose else str(prose),
        path=f"/{'verdicts' if seen.type == 'verdict_reached' else 'history'}/{row.sequence}",
        pull_request=row.pull_request,
        commit=row.commit_sha,
        actor=event.get("user") if "permission" in event else None,
        synced_by=seen.synced_by,
    )


def _words(event: Fields) -> _Words:
    kind = event["type"]
    if kind in _SENTENCES:
        sentence, colour = _SENTENCES[kind]
        return _Words(sentence.format_map(_Quoted(event)), colour)
    # A newer replica may have written a type that this one does not know.
    return _DESCRIBERS[kind](event) if kind in _DESCRIBERS else _Words(label(kind))


def _merged(event: Fields) -> _Words:
    standing = event["standing"]
    detail = f"Merged by {quote(event['merged_by'])}." if "merged_by" in event else ""
    if standing == "bypassed":
        verdict = event.get("verdict")
        if verdict and verdict["state"] not in ("waiting", "blocked"):
            detail += " The check's verdict did not cover what was merged."
        else:
            detail += f" {verdict['title']}." if verdict else " It had no verdict."
    return _Words(f"#{event['pull_request']} {_MERGES[standing]}", tone(standing), detail.strip())


def _pushed(event: Fields) -> _Words:
    push = "A forced push" if event["forced"] else "A direct push"
    by = f"Pushed by {quote(event['pushed_by'])}." if "pushed_by" in event else ""
    return _Words(f"{push} to {quote(event['base_ref'])} bypassed the gate", "bad", by)


def _receipt(receipt: Fields, where: str) -> _Words:
    """A pass is never shown without its set, reference and confinement, so a line omits it."""
    what = f"check {quote(receipt['check'])}" if receipt["check"] else "a command"
    title, outcome = f"A receipt for {what} {where}", receipt["outcome"]
    if outcome == Outcome.PASS:
        return _Words(title)
    return _Words(f"{title}: {quote(outcome)}", tone(outcome))


def _requirement(event: Fields) -> _Words:
    verb = "withdrew" if event["withdrawn"] else "requires"
    return _Words(f"{quote(event['user'])} {verb} {quote(event['target'])}", "aside")


def _stage_verdict(event: Fields) -> _Words:
    subject = event["tag"] or event["deployment"]
    gate = f"The {event['gate']} gate" + (f", for {quote(subject)}" if subject else "")
    return _Words(event["title"], tone(event["state"]), gate)


def _deployment(event: Fields) -> _Words:
    title = f"A deployment to {quote(event['environment'])} was {event['decision']}"
    return _Words(title, "good" if event["decision"] == "approved" else "bad")


def _runs(event: Fields) -> _Words:
    files = [run["path"].rpartition("/")[2] for run in event["runs"]]
    return _Words(f"{counted(len(files), 'finished run')} imported", detail=quote_some(files))


_DESCRIBERS: dict[str, Callable[[Fields], _Words]] = {
    "verdict_reached": lambda event: _Words(event["title"], tone(event["state"])),
    "stage_verdict_reached": _stage_verdict,
    "deployment_decided": _deployment,
    "runs_imported": _runs,
    "requirement_changed": _requirement,
    "command_refused": lambda event: _Words(
        "{command} by {user} was refused".format_map(_Quoted(event)), "wait", event["cause"]
    ),
    "task_merged": _merged,
    "task_unmerged": lambda event: _Words(f"#{event['pull_request']} was closed without merging"),
    "gate_bypassed": _pushed,
    "unverified_merge_blocked": lambda event: _Words(
        "An unverified merge was held back", "wait", event["reason"]
    ),
    "receipt_accepted": lambda event: _receipt(event, "was accepted"),
    "verification_executed": lambda event: _receipt(event["receipt"], "was made locally"),
    "reuse_accepted": lambda event: _Words(
        f"Check {quote(event['reuse']['check'])} was reused", "good"
    ),
}
