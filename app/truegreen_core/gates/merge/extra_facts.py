"""Which facts a verdict needs beyond the obvious ones, so that the App fetches no more."""

from dataclasses import replace

from truegreen_core.errors import InvalidFileError
from truegreen_core.gates.completeness.absence import is_filtered_by_pushed_paths
from truegreen_core.gates.completeness.expectations import Expectation, Scope
from truegreen_core.gates.completeness.runs import runs_for
from truegreen_core.gates.completeness.subject import counted_expectations
from truegreen_core.gates.completeness.twins import may_leave_work


def earlier_push_runs_wanted(scope: Scope) -> tuple[str, ...]:
    """The workflows for which a run on an earlier commit of the branch could stand."""
    return tuple(
        expectation.path
        for expectation in counted_expectations(scope)
        if _lacks_a_push_run(expectation)
    )


def _lacks_a_push_run(own: Expectation) -> bool:
    push = replace(own, event="push")
    if not (push.is_required and is_filtered_by_pushed_paths(push)) or runs_for(push):
        return False
    try:
        return own.event == "push" or may_leave_work(own, push)
    except InvalidFileError:
        return False
