"""`mode: run`: execute the commands that are not proven yet, and deliver a receipt for each."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from truegreen_action.runner.batch import run_requests
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.preflight import preflight
from truegreen_action.runner.prerequisites import with_builds
from truegreen_action.runner.receipt_text import receipt_text
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.run import no_tests_receipt
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.base_tests import add_base_tests
from truegreen_action.step.checkout import remember_reports, working_folder, workspace_of
from truegreen_action.step.command_outputs import new_output_file, pass_on
from truegreen_action.step.context import Step
from truegreen_action.step.defaults import with_defaults
from truegreen_action.step.delivery import ReuseRefusedError, deliver, presence_of
from truegreen_action.step.errors import annotate_error
from truegreen_action.step.extends import parent_reader
from truegreen_action.step.files import set_outputs
from truegreen_action.step.inputs import Inputs
from truegreen_action.step.results import lets_step_pass, publish
from truegreen_action.step.reuse import find_reuses
from truegreen_action.step.selection import cautions, select
from truegreen_action.step.setups import Setups
from truegreen_action.step.shell import in_shell
from truegreen_core.errors import TruegreenError
from truegreen_core.receipts.outcome import Cause
from truegreen_core.receipts.receipt import RunReceipt

_PIPEFAIL = (
    "Here a pipeline fails if any of its commands does. "
    "To judge only its last command, set the input `shell` to `bash -e {0}`."
)


def run(step: Step, inputs: Inputs) -> bool:
    """Whether the step passes."""
    step.outbox.open()
    try:
        inputs = with_defaults(step.job, inputs)
        folder = working_folder(step.job, inputs)
        workspace = workspace_of(step.job, folder, parent_reader(step, inputs.app_url))
        step = replace(step, is_report_only=workspace.policy.mode == "report")
        set_outputs(step.job, {"report-only": str(step.is_report_only).lower()})
        written = new_output_file(step.job)
        try:
            return _run_or_reuse(
                step, inputs, workspace, *_prepare(step, inputs, workspace, folder, written)
            )
        finally:
            pass_on(step, written)
    except (TruegreenError, OSError) as error:
        return give_up(step, error, inputs.app_url)


def give_up(step: Step, error: Exception, app_url: str = "") -> bool:
    annotate_error(step.log, error)
    step.outbox.reused = []
    step.outbox.add_failure(Cause.UNRUNNABLE, str(error))
    return _conclude(step, app_url)


def _run_or_reuse(
    step: Step,
    inputs: Inputs,
    workspace: Workspace,
    requests: list[RunRequest],
    options: RunOptions,
) -> bool:
    outbox, app_url = step.outbox, inputs.app_url
    reused = find_reuses(step, inputs, workspace, requests, options)
    reusable = {each.claim.check for each in reused}
    to_run = with_builds(workspace, [e for e in requests if e.name not in reusable], options)
    # A build that is proven elsewhere has left no output here.
    outbox.reused = [e for e in reused if all(e.claim.check != each.name for each in to_run)]
    proven = {each.claim.check for each in outbox.reused}
    _run_all(step, inputs, workspace, to_run, options)
    if workspace.policy.tests == "none" and not (inputs.run or inputs.checks):
        _keep(step, no_tests_receipt(workspace, options))
    if not proven:
        return _conclude(step, app_url)
    try:
        is_delivered = deliver(step, outbox.close(), app_url)
    except ReuseRefusedError as error:
        # As when the original has just been contradicted. The App has stored nothing.
        step.log.say(f"Nothing is reused after all. {error}")
        outbox.reused = []
        outbox.open()
        to_run = with_builds(workspace, [e for e in requests if e.name in proven], options)
        _run_all(step, inputs, workspace, to_run, options)
        return _conclude(step, app_url)
    publish(step, outbox.receipts)
    return is_delivered and all(lets_step_pass(step, each) for each in outbox.receipts)


def _prepare(
    step: Step, inputs: Inputs, workspace: Workspace, folder: Path, written: Path
) -> tuple[list[RunRequest], RunOptions]:
    requests = select(inputs, workspace, folder)
    variant = inputs.variant or step.job.default_variant
    variables = step.job.command_variables | {"GITHUB_OUTPUT": str(written)}
    options = RunOptions(
        variables=variables, variant=variant, stop=step.stop, base_tests=inputs.base_tests
    )
    for caution in dict.fromkeys(cautions(inputs, workspace, requests, variant)):
        step.log.annotate("warning", caution)
    preflight(workspace.root, requests, options.variables)
    remember_reports(step.job, workspace.root, requests)
    return requests, options


def _run_all(
    step: Step,
    inputs: Inputs,
    workspace: Workspace,
    requests: list[RunRequest],
    options: RunOptions,
) -> None:
    not_run = [each.name or "the command" for each in requests]
    with presence_of(step, inputs.app_url) as presence:
        for receipt in run_requests(
            workspace,
            requests,
            options,
            announce=lambda request, _: presence.running(request.name, options.work),
            run=partial(_run_one, step, inputs.shell),
        ):
            _keep(step, receipt)
            del not_run[0]
    if not_run:
        note = f"Cancelled, so not run: {', '.join(not_run)}."
        step.log.annotate("error", note)
        step.outbox.add_failure(Cause.KILLED, note)


def _run_one(
    step: Step, shell: str, workspace: Workspace, request: RunRequest, options: RunOptions
) -> RunReceipt:
    command = Masker(options.variables).mask(request.check.run.strip())
    step.log.say(f"==> {request.name or 'ad hoc'}: {command}")
    started = in_shell(step.job, request, shell)
    with step.log.relaying() as output:
        receipt = Setups(step, workspace).run(started, replace(options, output=output))
    receipt = add_base_tests(step, workspace, started, options, receipt)
    is_piped = "|" in request.check.run and not (shell or request.name or started.words)
    if is_piped and receipt.returncode and not (receipt.tests and receipt.tests.failing):
        step.log.say(_PIPEFAIL)
    # The runner hides what the command asked it to, but only in the log.
    mask = step.log.masker().mask
    tests = receipt.tests and receipt.tests.masked(mask)
    return receipt.model_copy(update={"output_tail": mask(receipt.output_tail), "tests": tests})


def _keep(step: Step, receipt: RunReceipt) -> None:
    step.outbox.add(receipt)
    step.log.say(receipt_text(receipt))


def _conclude(step: Step, app_url: str) -> bool:
    submission, receipts = step.outbox.close(), step.outbox.receipts
    publish(step, receipts)
    return deliver(step, submission, app_url) and all(lets_step_pass(step, e) for e in receipts)
