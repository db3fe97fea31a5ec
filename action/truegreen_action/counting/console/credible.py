"""Tells a runner's own summaries from lines like them that its tests printed."""

from collections.abc import Sequence

from truegreen_action.counting.console.summary import Summary
from truegreen_action.counting.runners import WRITE_TAP

_ON_STANDARD_ERROR = ("unittest", "jest", "nextest")
# These print a summary for each package or binary. The others print one, at the end.
_MANY_SUMMARIES = ("go test", "cargo test", "tap")


def credible(summaries: Sequence[Summary], sole_runner: str | None) -> list[Summary]:
    """The summaries to add up. `sole_runner` is set when the command starts nothing else."""
    if sole_runner is not None:
        own = [each for each in summaries if each.runner == sole_runner]
        own = _outermost([each for each in own if not each.prefix] or own)
        if own:
            own = [each for each in own if each.framed] or own
            if sole_runner in _MANY_SUMMARIES:
                return own
            return ([each for each in own if _on_own_stream(each)] or own)[-1:]
        may_be_tap = sole_runner in WRITE_TAP
        return [s for s in summaries if s.tally.shows_failure or (may_be_tap and s.runner == "tap")]
    kept = _outermost(summaries)
    framed = [each for each in kept if each.framed]
    if framed and all(each.counted and not each.tally.executed for each in framed):
        kept = framed
    # Runs in parallel look like one inside another, so a failure is never explained away.
    chosen = {id(each) for each in kept}
    return [each for each in summaries if id(each) in chosen or each.tally.shows_failure]


def _outermost(summaries: Sequence[Summary]) -> list[Summary]:
    outer = [each for each in summaries if not each.nested]
    on_own_stream = {each.runner for each in outer if _on_own_stream(each) and not each.prefix}
    return [
        each
        for each in outer
        if _on_own_stream(each) or each.runner not in on_own_stream or not each.tally.truly_passed
    ]


def _on_own_stream(summary: Summary) -> bool:
    # Tools that add a prefix join the two streams.
    own = 2 if summary.runner in _ON_STANDARD_ERROR else 1
    return bool(summary.prefix) or summary.stream == own
