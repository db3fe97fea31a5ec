"""Decide an `if`."""

from collections.abc import Mapping
from functools import lru_cache

from truegreen_core.workflows.expressions.evaluation import Evaluator
from truegreen_core.workflows.expressions.syntax import parse
from truegreen_core.workflows.expressions.templates import (
    OPENER,
    Expression,
    Template,
    parse_template,
)
from truegreen_core.workflows.expressions.values import Truth, truth_of

_STATUS_FUNCTIONS = frozenset({"always", "cancelled", "failure", "success"})


@lru_cache(maxsize=1024)
def parse_condition(condition: str) -> Template:
    """The braces are optional. Text beside them makes a string: `${{ a }} && b` is always true."""
    if OPENER in condition:
        return parse_template(condition)
    return Template((Expression(condition.strip(), parse(condition)),))


def decide(
    condition: str | None, context: Mapping[str, object], status: Mapping[str, Truth]
) -> Truth:
    """Whether a condition holds. `status` answers `success()`, `failure()` and `cancelled()`."""
    success = status.get("success", Truth.UNKNOWN)
    if condition is None or not condition.strip():
        return success
    template = parse_condition(condition)
    if not template.is_readable:
        return Truth.UNKNOWN
    truth = truth_of(template.value(Evaluator(context, {**status, "always": Truth.TRUE})))
    return truth if template.functions & _STATUS_FUNCTIONS else success & truth
