"""`mode: run`: execute the commands, and deliver a receipt for each."""

from dataclasses import replace

from truegreen_action.cli.receipt_text import receipt_text
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.preflight import preflight
from truegreen_action.runner.request import Request, Terms
from truegreen_action.runner.run import no_tests_receipt, run_request
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.checkout import remember_reports, working_folder, workspace_of
from truegreen_action.step.context import Step
from truegreen_action.step.delivery import deliver
from truegreen_action.step.errors import annotate_error
from truegreen_action.step.inputs import Inputs
from truegreen_action.step.results import lets_step_pass, publish
from truegreen_action.step.selection import cautions, select
from truegreen_core.errors import TruegreenError
from truegreen_core.receipts.outcome import Cause
from truegreen_core.receipts.receipt import RunReceipt


def run(step: Step, inputs: Inputs) -> bool:
    """Whether the step passes."""
    step.outbox.open()
    try:
        _run_all(step, inputs)
    except (TruegreenError, OSError) as error:
        return give_up(step, error, inputs.app_url)
    return _conclude(step, inputs.app_url)


def give_up(step: Step, error: Exception, app_url: str = "") -> bool:
    annotate_error(step.log, error)
    step.outbox.add_failure(Cause.UNRUNNABLE, str(error))
    return _conclude(step, app_url)


def _run_all(step: Step, inputs: Inputs) -> None:
    folder = working_folder(step.job, inputs)
    workspace = workspace_of(step.job, folder)
    requests = select(inputs, workspace, folder)
    variant = inputs.variant or step.job.default_variant
    terms = Terms(variables=step.job.command_variables, variant=variant, stop=step.stop)
    for caution in dict.fromkeys(cautions(inputs, workspace, requests, variant)):
        step.log.annotate("warning", caution)
    preflight(workspace.root, requests, terms.variables)
    remember_reports(step.job, workspace.root, requests)
    for index, request in enumerate(requests):
        if step.stop.is_set():
            _note_not_run(step, requests[index:])
            return
        _keep(step, _run_one(step, workspace, request, terms))
    if workspace.policy.tests == "none" and not (inputs.run or inputs.checks):
        _keep(step, no_tests_receipt(workspace, terms))


def _run_one(step: Step, workspace: Workspace, request: Request, terms: Terms) -> RunReceipt:
    command = Masker(terms.variables).mask(request.check.run.strip())
    step.log.say(f"==> {request.name or 'ad hoc'}: {command}")
    with step.log.fenced() as output:
        receipt = run_request(workspace, request, replace(terms, output=output))
    # The runner hides what the command asked it to, but only in the log.
    mask, tests = step.log.masker().mask, receipt.tests
    if tests:
        tests = tests.model_copy(update={"failing": tuple(map(mask, tests.failing))})
    return receipt.model_copy(update={"output_tail": mask(receipt.output_tail), "tests": tests})


def _keep(step: Step, receipt: RunReceipt) -> None:
    step.outbox.add(receipt)
    step.log.say(receipt_text(receipt))


def _note_not_run(step: Step, requests: list[Request]) -> None:
    note = f"Cancelled, so not run: {', '.join(each.name or 'the command' for each in requests)}."
    step.log.annotate("error", note)
    step.outbox.add_failure(Cause.KILLED, note)


def _conclude(step: Step, app_url: str) -> bool:
    submission, receipts = step.outbox.close(), step.outbox.receipts
    publish(step, receipts)
    return deliver(step, submission, app_url) and all(map(lets_step_pass, receipts))
