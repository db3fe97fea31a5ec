"""Sorts judged merges by how GitHub showed them, and by what would have held them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from truegreen_app.admin.trial.judgement import Judgement
from truegreen_core.gates.completeness.words.workflows import Silence
from truegreen_core.verdict.findings import Effect, Finding


class Outcome(StrEnum):
    GREEN_UNPROVEN = "green_unproven"
    PAST_FAILURE = "past_failure"
    UNFINISHED = "unfinished"
    UNGATED = "ungated"
    UNKNOWN = "unknown"
    PROVEN = "proven"

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def is_held(self) -> bool:
        return self in (Outcome.GREEN_UNPROVEN, Outcome.PAST_FAILURE, Outcome.UNFINISHED)


_LABELS = {
    Outcome.GREEN_UNPROVEN: "Green on GitHub, but unproven",
    Outcome.PAST_FAILURE: "Merged past a visible failure",
    Outcome.UNFINISHED: "Merged before CI had finished",
    Outcome.UNGATED: "Let through by `tests: none`",
    Outcome.UNKNOWN: "Unknown",
    Outcome.PROVEN: "Proven",
}
_RED = ("job-failed", "run-failed", "job-unfinished", "run-unfinished", "external-failed")
# A finding's headline names the job. These say why GitHub did not mind.
_WHY_GREEN = {
    "workflow-never-started": "GitHub shows nothing for a workflow that has no run.",
    "job-missing": "GitHub shows nothing for a job that a run left out.",
    "job-skipped-without-cause": "GitHub counts a skipped job as passed.",
    "job-skipped-after-failure": "GitHub counts a skipped job as passed.",
    "job-must-run": "GitHub counts a skipped job as passed.",
    "stale-draft-skip": "The skip from its time as a draft still counted as a pass.",
    "stale-base": "The green runs had tested a merge with another branch.",
    "nothing-verified": "No job that checks anything ran, so none could fail.",
    "definition-weakened": "It changed the checks that judged it, and nobody else approved.",
    "receipt-not-green": "The job was green, but its command proved nothing or failed.",
    "workflow-invalid": "A workflow that cannot be read starts no job.",
}


@dataclass(frozen=True)
class Merge:
    judgement: Judgement
    outcome: Outcome
    cause: str = ""
    why_green: str = ""

    def as_json(self) -> dict[str, object]:
        return self.judgement.as_json() | {"outcome": self.outcome, "cause": self.cause}


@dataclass(frozen=True)
class Cause:
    text: str
    why_green: str
    merges: list[Merge]


def merge_of(judgement: Judgement) -> Merge:
    """Without the facts, which an owner's thousands of merges could not all keep."""
    kept = replace(judgement, scope=None)
    if judgement.answer == "unknown":
        return Merge(kept, Outcome.UNKNOWN, judgement.unseen[0])
    obstacles = judgement.obstacles
    for outcome, found in (
        (Outcome.PAST_FAILURE, [each for each in obstacles if _was_red(judgement, each)]),
        (Outcome.UNFINISHED, [each for each in obstacles if each.effect is Effect.WAITS]),
        (Outcome.GREEN_UNPROVEN, obstacles),
    ):
        if found:
            why = _why_green(found[0]) if outcome is Outcome.GREEN_UNPROVEN else ""
            return Merge(kept, outcome, _cause(found), why)
    return Merge(kept, Outcome.PROVEN if judgement.answer == "proven" else Outcome.UNGATED)


def _cause(findings: Sequence[Finding]) -> str:
    """The first finding, with others of its kind. The rest mostly follow from it."""
    alike = [each.headline for each in findings if each.code == findings[0].code]
    more = f", and {len(alike) - 2} more" if len(alike) > 2 else ""
    return "; ".join(alike[:2]) + more


def _why_green(finding: Finding) -> str:
    likely = (each.value[0] for each in Silence if each.value[0] in finding.found)
    return " ".join([*likely, _WHY_GREEN.get(finding.code, "")]).strip()


def _was_red(judgement: Judgement, finding: Finding) -> bool:
    runs = judgement.scope.facts.runs if judgement.scope else ()
    jobs = (job for run in runs for job in run.jobs if job.id == finding.job)
    return finding.code in _RED or any(job.conclusion != "success" for job in jobs)


def by_outcome(merges: Iterable[Merge]) -> dict[Outcome, list[Merge]]:
    """In the order in which they are reported, and without those that no merge had."""
    grouped: dict[Outcome, list[Merge]] = {outcome: [] for outcome in Outcome}
    for merge in merges:
        grouped[merge.outcome].append(merge)
    return {outcome: found for outcome, found in grouped.items() if found}


def by_cause(merges: Iterable[Merge]) -> list[Cause]:
    """The most frequent first."""
    causes: dict[tuple[str, str], Cause] = {}
    for merge in merges:
        key = (merge.cause, merge.why_green)
        causes.setdefault(key, Cause(*key, [])).merges.append(merge)
    return sorted(causes.values(), key=lambda cause: -len(cause.merges))
