"""Fits "start a new run" to what does start the workflow."""

from dataclasses import replace

from truegreen_core.errors import InvalidFileError
from truegreen_core.gates.completeness.expectations import Expectation, Scope, principal_expectation
from truegreen_core.gates.completeness.runs import Report
from truegreen_core.gates.completeness.words.starts import ways_to_start
from truegreen_core.planning.plan import Plan
from truegreen_core.verdict.findings import Finding
from truegreen_core.verdict.remedies import START_A_RUN


def with_ways_to_prove(scope: Scope, plan: Plan, finding: Finding) -> Finding:
    """For a check that lacks evidence, the workflow is the one that produced it before."""
    earlier = (each.evidence for each in plan.lacking if each.need.name == finding.check)
    producer = next((each.producer for each in earlier if each and each.producer), None)
    return for_workflow(scope, producer.workflow, finding) if producer else finding


def for_workflow(scope: Scope, path: str, finding: Finding) -> Finding:
    if START_A_RUN not in finding.remedy:
        return finding
    try:
        expectation = principal_expectation(scope, path)
    except InvalidFileError:
        return finding
    return with_ways_to_start(expectation, Report((finding,))).findings[0]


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
