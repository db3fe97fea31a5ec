"""Which commands a step's inputs ask for, and what its author should know about them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from truegreen_action.runner.request import RunRequest, ad_hoc_request, named_requests
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.inputs import Inputs, InvalidInputError
from truegreen_core.exchange.submission import MAX_ITEMS
from truegreen_core.policy.policy import DEFAULT_PATH, CheckKind, Policy
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote, quote_some

# A submission keeps room for the receipts of `tests: none` and of a step that is cut short.
_MAX_CHECKS = MAX_ITEMS - 2


def select(inputs: Inputs, workspace: Workspace, folder: Path) -> list[RunRequest]:
    """Empty only under `tests: none`."""
    requests = _of_run(inputs, workspace, folder) if inputs.run else _of_checks(inputs, workspace)
    if len(requests) > _MAX_CHECKS:
        raise InvalidInputError(f"A step runs at most {_MAX_CHECKS} checks. Name fewer in `check`.")
    return [replace(each, timeout=inputs.timeout or each.timeout) for each in requests]


def cautions(
    inputs: Inputs, workspace: Workspace, requests: Sequence[RunRequest], variant: str
) -> Iterator[str]:
    """Each way in which a run will prove less than its author is likely to expect."""
    for request in requests:
        check, name = request.check, quote(request.name)
        if check.variants and variant not in check.variants:
            yield (
                f"The check {name} needs the variants {quote_some(check.variants, 20)}, and this "
                f"run, {quote(variant)}, is none of them. Set the input `variant` to one."
            )
        is_overruled = inputs.kind not in (None, check.kind) or (
            inputs.reports and not request.reports
        )
        if request.name and is_overruled:
            yield f"`run` is the check {name}, so `kind` and `report` come from the policy."
        if request.name and workspace.repository is None:
            yield f"There is no git checkout, so this run cannot satisfy the check {name}."
        if check.kind is CheckKind.FORMAT and workspace.repository and not workspace.base:
            yield (
                "The base commit was not fetched, so the format check scores every file. "
                "Give actions/checkout `fetch-depth: 0`."
            )
    if inputs.run and requests[0].name is None:
        for name in _with_command(workspace.policy, inputs.run):
            folder = workspace.policy.checks[name].working_directory
            yield (
                f"`run` is the command of the check {quote(name)}, which runs in {quote(folder)}. "
                f"This step runs elsewhere, so it is not that check. To run it, use `check`."
            )


def _of_run(inputs: Inputs, workspace: Workspace, folder: Path) -> list[RunRequest]:
    policy = workspace.policy
    same = _with_command(policy, inputs.run)
    if inputs.checks:
        requests = named_requests(policy, _named(inputs, workspace))
        if others := [name for name in inputs.checks if name not in same]:
            raise InvalidInputError(
                f"`run` is not the command of the check {quote(others[0])}. "
                "Give `run` or `check`, not both."
            )
        return requests
    here = [
        request
        for request in named_requests(policy, same)
        if (workspace.root / request.check.working_directory).resolve() == folder
    ]
    # The job's limit governs a `run`, unless the policy states one.
    return [
        each if "timeout" in each.check.model_fields_set else replace(each, timeout=None)
        for each in here
    ] or [
        ad_hoc_request(
            inputs.run,
            root=workspace.root,
            folder=folder,
            kind=inputs.kind or CheckKind.TEST,
            reports=inputs.reports,
            timeout=None,
        )
    ]


def _of_checks(inputs: Inputs, workspace: Workspace) -> list[RunRequest]:
    policy = workspace.policy
    if inputs.kind or inputs.reports:
        raise InvalidInputError(
            "The inputs `kind` and `report` describe `run`. For a check, set them in the policy."
        )
    every = [name for name, check in policy.checks.items() if not check.post_deploy]
    names = _named(inputs, workspace) or policy.gate(Stage.MERGE) or every
    if not names and policy.tests != "none":
        raise InvalidInputError(f"There is nothing to run. {_how_to_get_checks(workspace)}")
    return named_requests(policy, names)


def _named(inputs: Inputs, workspace: Workspace) -> Sequence[str]:
    known = workspace.policy.checks
    for name in inputs.checks:
        if name not in known:
            way_out = f"It has {quote_some(known, 20)}." if known else _how_to_get_checks(workspace)
            raise InvalidInputError(f"The policy has no check {quote(name)}. {way_out}")
    return inputs.checks


def _with_command(policy: Policy, command: str) -> list[str]:
    return [name for name, check in policy.checks.items() if check.run.strip() == command]


def _how_to_get_checks(workspace: Workspace) -> str:
    if workspace.repository is None:
        return "The job has no checkout: add actions/checkout before this step, or give `run`."
    return f"Give the input `run`, or list checks in {DEFAULT_PATH}."
