"""The policy for a tagged or deployed commit. It always comes from the default branch's history."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.facts.definitions import Definitions
from truegreen_core.facts.stages import LateGate, Lineage, StageFacts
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


def governing(facts: StageFacts, gate: LateGate) -> Governing:
    lineage = facts.lineage
    tip = _read(Source.TIP, lineage.tip, facts.sources)
    if lineage.merge_base is None or lineage.is_unreviewed:
        return tip
    is_on_branch = lineage.merge_base.commit == lineage.commit.commit
    source = Source.OWN if is_on_branch else Source.MERGE_BASE
    earlier = _read(source, lineage.merge_base, facts.sources)
    if earlier.problems and is_on_branch:
        return earlier
    # Whoever tags or deploys chooses the commit, and could go back to before a check came.
    # But an old commit cannot run a newer check, and what was proven must stay fit for a rollback.
    lacks_checks = _lacks_checks(earlier, tip, gate) and not (is_on_branch and facts.was_proven)
    is_laxer = lacks_checks or _waives_proof(earlier.policy, tip.policy)
    return tip if earlier.problems or is_laxer else earlier


def has_checks(facts: StageFacts) -> bool:
    """A broken policy may have some."""
    both = (governing(facts, facts.gate), _read(Source.TIP, facts.lineage.tip, facts.sources))
    return any(each.policy.checks or each.problems for each in both)


def differs_from_tip(lineage: Lineage, sources: Sources) -> bool:
    """Whether the merge base's policy does."""
    tip, earlier = (
        _read(Source.TIP, each, sources)
        for each in (lineage.tip, lineage.merge_base or lineage.tip)
    )
    return (tip.policy, tip.problems) != (earlier.policy, earlier.problems)


def _waives_proof(before: Policy, now: Policy) -> bool:
    return (before.mode, now.mode) == ("report", "enforce") or (
        before.tests == "none" and now.tests is None
    )


def _lacks_checks(earlier: Governing, tip: Governing, gate: LateGate) -> bool:
    had = earlier.checks(gate)
    return any(
        name not in had or accepts_more(had[name], check)
        for name, check in tip.checks(gate).items()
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
    revision = Revision(definitions, sources)
    try:
        return Governing(source, definitions.commit, revision.policy())
    except InvalidFileError as error:
        return Governing(source, definitions.commit, revision.stand_in, error.problems)
