"""The gate's answer for one commit."""

from datetime import datetime
from enum import StrEnum

from truegreen_core.model import Frozen
from truegreen_core.verdict.findings import Effect, Finding, Start

# Raise this when the same facts can give another verdict, so that a replay can tell why it differs.
RULES_VERSION = 2


class State(StrEnum):
    WAITING = "waiting"
    PROVEN = "proven"
    BLOCKED = "blocked"
    # The three ways to be deliberately unproven.
    UNGATED = "ungated"
    OVERRIDDEN = "overridden"
    REPORTED = "reported"


class Verdict(Frozen):
    """Holds no clock reading of its own, so two verdicts are equal when nothing has changed."""

    state: State
    title: str
    findings: tuple[Finding, ...] = ()

    def having(self, *effects: Effect) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.effect in effects)

    @property
    def codes(self) -> frozenset[str]:
        return frozenset(finding.code for finding in self.findings)

    @property
    def allows_merge(self) -> bool:
        return self.state not in (State.WAITING, State.BLOCKED)

    @property
    def recheck_at(self) -> datetime | None:
        """When to evaluate again even if no event arrives."""
        return min((finding.until for finding in self.findings if finding.until), default=None)

    def starts(self, check: str | None = None) -> tuple[Start, ...]:
        """What the App could start for one check, or for everything that lacks evidence."""
        wanted = (f.start for f in self.findings if check in (None, f.check))
        return tuple(dict.fromkeys(filter(None, wanted)))

    @property
    def runs_to_repeat(self) -> tuple[int, ...]:
        return tuple(sorted({finding.rerun for finding in self.findings if finding.rerun}))
