"""`mode: plan`: list the checks that a stage still lacks as a job matrix, and run none."""

import json
from collections.abc import Iterator, Sequence

from truegreen_action.installed.command import Command
from truegreen_action.installed.unpinned import unpinned_packages
from truegreen_action.runner.request import named_requests
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.checkout import working_folder, workspace_of
from truegreen_action.step.context import Step
from truegreen_action.step.delivery import ReuseRefusedError, app_client, deliver
from truegreen_action.step.extends import parent_reader
from truegreen_action.step.files import add_summary, set_outputs
from truegreen_action.step.inputs import Inputs, InvalidInputError
from truegreen_action.step.outbox import Reused
from truegreen_action.step.results import tell_reuses
from truegreen_action.step.reuse import NO_ADVICE, Advised, ask, why_no_reuse
from truegreen_action.step.setups import Setups
from truegreen_core.exchange.reuse import Wanted
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote

MAX_MATRIX_JOBS = 256  # GitHub's limit


def plan(step: Step, inputs: Inputs) -> bool:
    """It leaves a check out only when the App says that it may."""
    if inputs.run or inputs.kind or inputs.reports or inputs.variant:
        raise InvalidInputError(
            "`mode: plan` runs nothing. Remove the inputs `run`, `kind`, `report` and `variant`."
        )
    stage, folder = inputs.stage or Stage.MERGE, working_folder(step.job, inputs)
    workspace = workspace_of(step.job, folder, parent_reader(step, inputs.app_url))
    if workspace.repository is None:
        raise InvalidInputError("The job has no checkout: add actions/checkout before this step.")
    wanted = list(_wanted(step, inputs, workspace))
    advised = ask(step, inputs, workspace, wanted, stage)
    if advised is NO_ADVICE:
        step.log.say(f"With no advice from an App, every check of the {stage} gate is listed.")
    gate = workspace.policy.gate(stage)
    required = [each for each in wanted if _is_required(each, advised, gate)]
    reused = _record_reuses(step, inputs, advised, required)
    proven = {(each.claim.check, each.claim.variant) for each in reused}
    _publish(step, stage, [e for e in required if (e.check, e.variant or "") not in proven])
    for each in wanted:
        if each.check in gate and each not in required and (advice := advised.on(each)):
            step.log.say(f"{_label(each)} is left out. {advice.explanation}")
    tell_reuses(step, reused)
    return True


def _wanted(step: Step, inputs: Inputs, workspace: Workspace) -> Iterator[Wanted]:
    """All of the policy's checks, since a reviewer can require any."""
    policy, setups = workspace.policy, Setups(step, workspace)
    root, variables = workspace.root, step.job.command_variables
    named_requests(policy, inputs.checks)  # refuses an unknown name
    can_ask = app_client(step, inputs.app_url) is not None
    for name, check in policy.checks.items():
        if name not in (inputs.checks or [name]):
            continue
        # This runner is not the check's, so only what the check pins or no lock file does counts.
        command = Command(check.run, root, root / check.working_directory, variables)
        is_compared = can_ask and (check.toolchain or check.env or unpinned_packages(command))
        environment = setups.environment(check) if is_compared else None
        setup = setups.planned(name, check) if can_ask else None
        for variant in check.variants or [None]:
            yield Wanted(
                check=name,
                definition=check.definition,
                variant=variant,
                environment=environment,
                setup=setup,
            )


def _is_required(wanted: Wanted, advised: Advised, gate: Sequence[str]) -> bool:
    advice = advised.on(wanted)
    return advice.is_required if advice else wanted.check in gate


def _record_reuses(
    step: Step, inputs: Inputs, advised: Advised, required: Sequence[Wanted]
) -> list[Reused]:
    reused = list(filter(None, map(advised.reuse_of, required)))
    if not reused:
        return []
    if why := why_no_reuse(step.job, inputs):
        step.log.say(f"Nothing is reused, as {why}.")
        return []
    step.outbox.reused = reused
    try:
        deliver(step, step.outbox.close(), inputs.app_url)
    except ReuseRefusedError as error:
        step.log.say(f"Nothing is reused after all. {error}")
        step.outbox.withdraw()
        return []
    return reused


def _publish(step: Step, stage: Stage, missing: Sequence[Wanted]) -> None:
    if len(missing) > MAX_MATRIX_JOBS:
        raise InvalidInputError(
            f"The {stage} gate lacks {len(missing)} runs, and a matrix takes {MAX_MATRIX_JOBS}. "
            "Share them among several plans with the input `check`."
        )
    # Only what the policy fixes, so that a leg's default variant is the same in every run.
    legs = [{"check": each.check, "variant": each.variant or ""} for each in missing]
    set_outputs(step.job, {"matrix": json.dumps({"include": legs}), "any": json.dumps(bool(legs))})
    lacks = f"The {stage} gate lacks {', '.join(map(_label, missing)) or 'no check'}."
    step.log.say(lacks)
    add_summary(step.job, ["### Truegreen: the plan", lacks])


def _label(wanted: Wanted) -> str:
    return quote(wanted.check) + (f" ({quote(wanted.variant)})" if wanted.variant else "")
