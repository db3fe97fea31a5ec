"""The gate page's form that requests a check: what it offers, and what is wrong with an entry."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Self

from sqlmodel import Session

from truegreen_app.gates.commands.requirements import quoted_target
from truegreen_app.store.gates.verdicts import VerdictRow, load_facts
from truegreen_core.gates.merge.scope import settle_scope
from truegreen_core.planning.requests import folded
from truegreen_core.verdict.findings import quote

MAX_FIELD_LENGTH = 1_000
FIELDS = ("target", "reason")


@dataclass(frozen=True)
class Draft:
    target: str = ""
    reason: str = ""
    errors: Mapping[str, str] = field(default_factory=dict)  # by field, or under `form`
    is_unknown: bool = False  # the form then asks whether to require it all the same

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Self:
        return cls(fields.get("target", "").strip(), fields.get("reason", "").strip())

    def checked(self, offered: Mapping[str, str], confirmed: str = "") -> Self:
        """`confirmed` is an unknown target that the sender has said they mean."""
        errors = {}
        known = {folded(each): each for each in offered}
        target = self.target if self.target in offered else known.get(folded(self.target))
        is_unknown = False
        if not self.target:
            errors["target"] = "Name a check, or a property for some check to prove."
        elif quoted_target(self.target) is None:
            errors["target"] = "It holds every kind of quotation mark. Name the check instead."
        elif (is_unknown := target is None) and confirmed != self.target:
            errors["target"] = _unknown(self.target, known)
        if not self.reason:
            errors["reason"] = "Say what risk you see."
        for name, text in zip(FIELDS, (self.target, self.reason), strict=True):
            if len(text) > MAX_FIELD_LENGTH:
                errors[name] = f"It has {len(text):,} characters. The most is {MAX_FIELD_LENGTH:,}."
        return replace(self, target=target or self.target, errors=errors, is_unknown=is_unknown)


def offered_targets(session: Session, row: VerdictRow | None) -> dict[str, str]:
    """The policy's checks, and the properties that they prove, each with what it is."""
    facts = load_facts(session, row) if row else None
    if facts is None or not facts.subjects:
        return {}
    checks = settle_scope(facts, facts.subjects[0]).scope.policy.checks
    usable = {name: check for name, check in checks.items() if not check.post_deploy}
    offered = dict.fromkeys(usable, "Check")
    for name, check in usable.items():
        for proven in check.proves:
            offered.setdefault(proven, f"Proven by {name}")
    return offered


def _unknown(target: str, known: Mapping[str, str]) -> str:
    nearest = get_close_matches(folded(target)[:MAX_FIELD_LENGTH], known, n=1)
    hint = f"Did you mean {quote(known[nearest[0]])}?" if nearest else "A job is not a check."
    return f"The policy has no check or property {quote(target)}. {hint}"
