"""The sentences that the terminal and the page share."""

from collections.abc import Sequence

from truegreen_app.admin.trial.backtest import Backtest
from truegreen_app.admin.trial.outcomes import Merge, Outcome
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.verdict.findings import counted


def answer(name: str, merges: Sequence[Merge]) -> str:
    if not merges:
        return f"{name} has no merged pull request to judge."
    outcomes = [each.outcome for each in merges]
    if set(outcomes) == {Outcome.UNKNOWN}:
        return f"No merge in {name} could be judged."
    found = outcomes.count(Outcome.GREEN_UNPROVEN)
    verb = "were" if found > 1 else "was"
    among = counted(len(merges), "merge")
    return f"{found or 'None'} of {among} in {name} {verb} green on GitHub but unproven."


def period(merges: Sequence[Merge]) -> str:
    days = sorted(at.date() for each in merges if (at := each.judgement.pull.merged_at))
    span = f"on {days[0]}" if days[0] == days[-1] else f"from {days[0]} to {days[-1]}"
    return (
        f"Merged {span}, each judged as it stood then. A merge is proven if every job that"
        " should have run on its commit did run, and passed."
    )


def held(merges: Sequence[Merge]) -> str:
    count = sum(each.outcome.is_held for each in merges)
    unknown = sum(each.outcome is Outcome.UNKNOWN for each in merges)
    among = f"the {len(merges) - unknown} that could be judged" if unknown else f"the {len(merges)}"
    return f"As a required check, Truegreen would have held {count or 'none'} of {among}."


def advice(backtest: Backtest) -> str:
    count, freed = sum(e.outcome.is_held for e in backtest.merges), len(backtest.proposal.frees)
    if backtest.stopped_by:
        return "A policy is proposed once every merge is judged."
    if freed:
        return (
            f"{freed} of the {count} {'were' if freed > 1 else 'was'} held only by what seems"
            f" to be no test. If you agree, save this as {DEFAULT_PATH}. With it, Truegreen would"
            f" have held {count - freed or 'none'}:"
        )
    if count:
        return "No exception is proposed: none would have let a healthy merge through."
    return "No change of policy is needed."
