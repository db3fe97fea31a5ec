"""Reads the inputs, starts the mode that they name, and is the step's boundary for errors."""

from collections.abc import Callable, Mapping
from typing import BinaryIO

from truegreen_action.runner.signals import stop_on_signals
from truegreen_action.step.checkout import trust_any_owner
from truegreen_action.step.context import Step
from truegreen_action.step.errors import annotate_error
from truegreen_action.step.inputs import Inputs, InvalidInputError, read_inputs
from truegreen_action.step.job import Job
from truegreen_action.step.log import Log
from truegreen_action.step.modes import plan, run, wait
from truegreen_action.step.outbox import Outbox
from truegreen_action.step.results import exit_code
from truegreen_core.errors import TruegreenError

# Each answers whether the step passes.
MODES: Mapping[str, Callable[[Step, Inputs], bool]] = {
    "run": run.run,
    "plan": plan.plan,
    "wait": wait.wait,
}


def main(variables: Mapping[str, str], stream: BinaryIO) -> int:
    job, log = Job(variables), Log(stream)
    try:
        trust_any_owner(job)
        with stop_on_signals() as stop:
            step = Step(job, log, Outbox(job), stop)
            return 0 if _start(step) else exit_code(step.outbox.receipts) or 1
    except (TruegreenError, OSError) as error:
        annotate_error(log, error)
        return 1


def _start(step: Step) -> bool:
    try:
        inputs = read_inputs(step.job.variables, MODES)
    except InvalidInputError as error:
        return run.give_up(step, error)
    return MODES[inputs.mode](step, inputs)
