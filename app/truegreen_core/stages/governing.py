"""The policy for a tagged or deployed commit. It always comes from the default branch's history."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.facts.definitions import Definitions
from truegreen_core.facts.stages import LateGate, Lineage
from truegreen_core.governance.revision import Revision, Sources
from truegreen_core.policy.policy import Check, Policy
from truegreen_core.policy.stages import Stage


class Source(Enum):
    OWN = auto()
    MERGE_BASE = auto()
    TIP = auto()


@dataclass(frozen=True)
class Governing:
    source: Source
    commit: str
    policy: Policy
    problems: tuple[Problem, ...] = ()

    def checks(self, gate: LateGate) -> dict[str, Check]:
        """Post-deploy checks cannot run before a deployment, so they have their own verdict."""
        listed = {name: self.policy.checks[name] for name in self.policy.gate(stage_of(gate))}
        is_after = gate is LateGate.POST_DEPLOY
        return {name: check for name, check in listed.items() if check.post_deploy == is_after}


def stage_of(gate: LateGate) -> Stage:
    return Stage.RELEASE if gate is LateGate.RELEASE else Stage.DEPLOYMENT


def governing(lineage: Lineage, sources: Sources, gate: LateGate) -> Governing:
    tip = _read(Source.TIP, lineage.tip, sources)
    if lineage.merge_base is None:
        return tip
    if lineage.merge_base.commit == lineage.commit.commit:
        return _read(Source.OWN, lineage.commit, sources)
    parted = _read(Source.MERGE_BASE, lineage.merge_base, sources)
    # Whoever starts a branch chooses its merge base, and could go back to before a check came.
    return tip if parted.problems or _asks_less(parted, tip, gate) else parted


def has_checks(lineage: Lineage, sources: Sources, gate: LateGate) -> bool:
    """A broken policy may have some."""
    both = (governing(lineage, sources, gate), _read(Source.TIP, lineage.tip, sources))
    return any(each.policy.checks or each.problems for each in both)


def _asks_less(earlier: Governing, tip: Governing, gate: LateGate) -> bool:
    had, before, now = earlier.checks(gate), earlier.policy, tip.policy
    return (
        (before.mode, now.mode) == ("report", "enforce")
        or (before.tests == "none" and now.tests is None)
        or any(
            name not in had or accepts_more(had[name], check)
            for name, check in tip.checks(gate).items()
        )
    )


def accepts_more(earlier: Check, now: Check) -> bool:
    """Commands are not compared: a maintenance branch may rightly need its older one."""
    confined = bool(earlier.confinement) and set(earlier.confinement) <= set(now.confinement)
    return (
        not set(earlier.accept) <= set(now.accept)
        or not set(earlier.variants) >= set(now.variants)
        or now.workflow not in (None, earlier.workflow)
        or (bool(now.confinement) and not confined)
        or (earlier.max_age or math.inf) > (now.max_age or math.inf)
    )


def _read(source: Source, definitions: Definitions, sources: Sources) -> Governing:
    try:
        return Governing(source, definitions.commit, Revision(definitions, sources).policy())
    except InvalidFileError as error:
        return Governing(source, definitions.commit, Policy(), error.problems)
