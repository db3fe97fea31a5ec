"""The end of `run`: measure the base where that is needed, and say which tests are lost."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from truegreen_action.cli.progress import Progress
from truegreen_action.planning.lost_tests import LostTests, finding_text
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.remote import AppUse
from truegreen_action.runner.base_run import measure_base
from truegreen_action.runner.request import RunOptions, discard, named_requests
from truegreen_action.runner.workspace import Workspace
from truegreen_core.receipts.receipt import RunReceipt


def tell_lost_tests(
    arguments: argparse.Namespace,
    workspace: Workspace,
    passed: Sequence[RunReceipt],
    options: RunOptions,
    progress: Progress,
) -> bool:
    """Says whether a loss is held."""
    lost = LostTests(Planner(workspace, arguments.base, AppUse(offline=True)))
    recorded = {each.receipt.id: each for each in lost.planner.available.from_here}
    passes = {each.check: recorded[each.id] for each in passed if each.id in recorded}
    # With the change's own command, the base would leave out the same tests.
    checks = workspace.policy.checks | (workspace.earlier.checks if workspace.earlier else {})
    on_base = replace(workspace, policy=workspace.policy.model_copy(update={"checks": checks}))
    for request in named_requests(on_base.policy, list(checks)):
        evidence = passes.get(request.name)
        if evidence and lost.should_measure_base(evidence) and not options.stop.is_set():
            progress.announce(request, True)
            measure_base(on_base, request, replace(options, output=discard), evidence.receipt)
    findings = lost.findings(passes.values())
    for finding in findings:
        if finding.code in ("tests-lost", "tests-changed"):
            progress.say(finding_text(finding))
    return any(finding.blocks for finding in findings)
