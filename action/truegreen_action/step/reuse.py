"""Asks the App what is proven already. Without a clear yes, as after any fault, the check runs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from truegreen_action.remote.client.errors import RequestError
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.context import Step
from truegreen_action.step.delivery import app_client
from truegreen_action.step.inputs import Inputs
from truegreen_action.step.job import Job
from truegreen_action.step.outbox import Reused
from truegreen_action.step.setups import Setups
from truegreen_core.exchange.reuse import REUSE_ROUTE, Advice, Answer, Question, Wanted
from truegreen_core.exchange.submission import MAX_ITEMS, ReuseClaim
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.bounds import fit, fit_name
from truegreen_core.verdict.findings import quote

_ASKED_FILE = "asked.jsonl"
# Whoever starts one of these wants to see the commands run.
_DELIBERATE_EVENTS = ("workflow_dispatch", "schedule")


@dataclass(frozen=True)
class Advised:
    """The App's advice on one commit."""

    commit: str
    advice: dict[tuple[str, str | None], Advice]

    def on(self, wanted: Wanted) -> Advice | None:
        return self.advice.get((wanted.check, wanted.variant))

    def reuse_of(self, wanted: Wanted) -> Reused | None:
        advice = self.on(wanted)
        if advice is None or advice.original is None or wanted.setup is None:
            return None
        claim = ReuseClaim(
            check=wanted.check,
            variant=wanted.variant or "",
            original=advice.original.id,
            commit=self.commit,
            environment=wanted.environment,
            setup=wanted.setup,
        )
        return Reused(claim, advice.original)


NO_ADVICE = Advised("", {})


def why_no_reuse(job: Job, inputs: Inputs) -> str:
    if not inputs.reuse:
        return "the input `reuse` is false"
    if job.claim.run_attempt > 1:
        return "this is a re-run"
    event = job.variables.get("GITHUB_EVENT_NAME")
    return f"this run is on `{event}`" if event in _DELIBERATE_EVENTS else ""


def ask(
    step: Step, inputs: Inputs, workspace: Workspace, wanted: Sequence[Wanted], stage: Stage | None
) -> Advised:
    client = app_client(step, inputs.app_url, tries=1)
    if client is None or not 0 < len(wanted) <= MAX_ITEMS:
        return NO_ADVICE
    snapshot = workspace.snapshot()
    if snapshot is None or snapshot.commit is None or snapshot.is_dirty:
        step.log.say("Nothing is reused, as the checkout is not a clean commit.")
        return NO_ADVICE
    question = Question(
        job=step.job.claim, commit=snapshot.commit, stage=stage, wanted=tuple(wanted)
    )
    try:
        answer = client.post(REUSE_ROUTE, question).read(Answer)
    except RequestError as error:
        step.log.say(f"Nothing is reused, as the App gave no advice. {error}")
        return NO_ADVICE
    return Advised(snapshot.commit, {(each.check, each.variant): each for each in answer.advice})


def find_reuses(
    step: Step,
    inputs: Inputs,
    workspace: Workspace,
    requests: Sequence[RunRequest],
    options: RunOptions,
) -> list[Reused]:
    """For those of a step's commands that need not run."""
    named = {
        each.name: each.check
        for each in requests
        if each.name and not each.check.post_deploy and _is_first(step.job, each.name, options)
    }
    if not named or app_client(step, inputs.app_url) is None:
        return []
    if why := why_no_reuse(step.job, inputs):
        step.log.say(f"Nothing is reused, as {why}.")
        return []
    setups, wanted = Setups(step, workspace), []
    for name, check in named.items():
        measured = setups.own(check)
        if measured.setup.digest is None:
            step.log.say(f"{name} has to run. {_why_incomparable(measured.incomparable)}")
            continue
        wanted.append(
            Wanted(
                check=fit_name(name),
                definition=check.definition,
                variant=fit_name(options.variant),
                is_default_variant=not inputs.variant,
                environment=setups.environment(check),
                setup=measured.setup.digest,
            )
        )
    advised = ask(step, inputs, workspace, wanted, None)
    for advice in advised.advice.values():
        if advice.original is None:
            step.log.say(f"{advice.check} has to run. {advice.explanation}")
    return list(filter(None, map(advised.reuse_of, wanted)))


def _why_incomparable(part: str) -> str:
    if part:
        return f"Its job uses {quote(fit(part, 80))}, which may give another result in each run."
    return "Its job is not written in this checkout, so its steps and variables cannot be compared."


def _is_first(job: Job, name: str, options: RunOptions) -> bool:
    """A job that runs a check twice has changed something between that no receipt shows."""
    path, line = job.private_folder / _ASKED_FILE, json.dumps([name, options.variant])
    earlier = path.read_text().splitlines() if path.exists() else []
    path.write_text("".join(f"{each}\n" for each in (*earlier, line)))
    return line not in earlier
