"""Fits "start a new run" to what does start the workflow."""

from dataclasses import replace

from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.runs import Report
from truegreen_core.gates.completeness.words.starts import ways_to_start
from truegreen_core.verdict.remedies import START_A_RUN


def with_ways_to_start(expectation: Expectation, report: Report) -> Report:
    workflow = expectation.workflows[0][1]
    trigger = workflow.triggers.get(expectation.event) if workflow else None
    if trigger is None or expectation.scope.pull is None:
        return report
    ways = ways_to_start(trigger)
    findings = (
        each.model_copy(update={"remedy": each.remedy.replace(START_A_RUN, ways)})
        if START_A_RUN in each.remedy
        else each
        for each in report.findings
    )
    return replace(report, findings=tuple(findings))
