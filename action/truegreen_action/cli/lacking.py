"""The start of a plain `run`: choose what the stage lacks, and say what is left out and why."""

import argparse
import os
from dataclasses import replace

from truegreen_action.cli.plan_output import line_text
from truegreen_action.cli.progress import Progress
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.recording import record_plan
from truegreen_action.planning.report import Report
from truegreen_action.planning.selection import Selection, select
from truegreen_action.planning.verdict import GateVerdict
from truegreen_action.runner.environment import detect_confinement
from truegreen_action.runner.workspace import Workspace
from truegreen_core.planning.acceptance import Reason, is_pass
from truegreen_core.planning.standing import CheckState
from truegreen_core.policy.policy import CheckKind
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote


def choose_lacking(
    arguments: argparse.Namespace, workspace: Workspace, progress: Progress
) -> tuple[Planner, Selection]:
    planner = Planner(workspace, arguments.base)
    report = Report(planner, planner.plan(Stage(arguments.stage or Stage.TASK)))
    confinement = arguments.confinement or detect_confinement(os.environ)
    selection = select(report.plan, arguments.variant or "", confinement)
    if arguments.base_tests or workspace.policy.changed_tests == "approve":
        selection = replace(selection, checks=(*selection.checks, *_without_second_run(report)))
    if any(check.worst.reason is not Reason.NOT_IN_GATE for check in report.plan.checks):
        record_plan(planner, report.plan)
    for line in report.lines():
        is_run = line.check in selection.checks and line.variant in (None, arguments.variant)
        progress.say(line_text(replace(line, next="") if is_run else line))
    for note in (*report.notes(), *_failures_outside(report)):
        progress.say(note)
    if not selection.checks:
        progress.say(f"Nothing was run. {report.summary()}")
    is_enough = selection.is_enough and report.verdict is not GateVerdict.UNGATED
    # A check that runs now is judged by that run.
    held = [e for e in report.test_findings if e.blocks and e.check not in selection.checks]
    is_enough = is_enough and not held
    if planner.available.app_fault and report.plan.stage is not Stage.TASK:
        is_enough = False  # a reviewer may have required more
    return planner, replace(selection, is_enough=is_enough)


def _without_second_run(report: Report) -> list[str]:
    """Proven test checks that are cheap enough to run again unasked."""
    return [
        check.name
        for check in report.plan.checks
        if check.worst.state is CheckState.PROVEN and check.worst.need.check.cost == "targeted"
        if (proof := check.worst.evidence) and proof.receipt.tests
        if proof.receipt.kind is CheckKind.TEST and proof.receipt.base_tests is None
    ]


def _failures_outside(report: Report) -> list[str]:
    """A gate that does not need a check must not make its failure look settled."""
    planner = report.planner
    latest = {
        each.receipt.check: each for each in planner.available.from_here if planner.is_own(each)
    }
    return [
        f"{quote(check.name)} is not green on this tree. This gate does not need it, "
        "but `truegreen status` reports it."
        for check in report.plan.checks
        if check.worst.state is CheckState.NOT_REQUIRED
        and check.name in latest
        and not is_pass(latest[check.name])
    ]
