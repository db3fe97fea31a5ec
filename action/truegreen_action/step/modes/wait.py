"""`mode: wait`: hold the job until a gate has its verdict on the commit, and run nothing."""

import re
import time
from collections.abc import Callable

from truegreen_action.remote.client.errors import RequestError, UnavailableError
from truegreen_action.step.context import Step
from truegreen_action.step.delivery import app_client
from truegreen_action.step.files import add_summary, set_outputs
from truegreen_action.step.inputs import Inputs, InvalidInputError
from truegreen_action.step.job import Job
from truegreen_action.step.published_check import check_reader
from truegreen_core.exchange.gates import JOB_VERDICT_ROUTE, GateVerdict, ShownFinding
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import Effect, quote
from truegreen_core.verdict.verdict import State

DEFAULT_TIMEOUT_SECONDS = 1800.0
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.25, 10.0
_GATES = (Stage.MERGE, Stage.RELEASE, Stage.DEPLOYMENT)
_PASSES = (State.PROVEN, State.UNGATED)
_LACKING = (Effect.BLOCKS, Effect.NEEDS_PERSON, Effect.WAITS)
_MERGE_WAITS_FOR_JOBS = (
    " If the merge gate waits for this job, make this step the job's first and give it no `if`,"
    " or list the job under `workflows.ignore`."
)


def wait(step: Step, inputs: Inputs) -> bool:
    if inputs.run or inputs.checks or inputs.kind or inputs.reports or inputs.variant:
        raise InvalidInputError(
            "`mode: wait` runs nothing. "
            "Remove the inputs `run`, `check`, `kind`, `report` and `variant`."
        )
    gate, commit = _gate(inputs), _commit(step.job)
    read = _reader(step, inputs.app_url, gate, commit)
    seconds = inputs.timeout or DEFAULT_TIMEOUT_SECONDS
    step.log.say(f"Waiting up to {seconds:g} s for the {gate} gate's verdict on {commit}.")
    verdict = _poll(step, read, seconds)
    set_outputs(step.job, {"state": verdict.state})
    _tell(step, verdict, seconds)
    return verdict.state in _PASSES


def _gate(inputs: Inputs) -> str:
    if inputs.stage not in (None, *_GATES):
        raise InvalidInputError(
            f"The App has no verdict for the {inputs.stage} stage. "
            "Set `stage` to merge, release, deployment or post-deploy."
        )
    return "post-deploy" if inputs.is_post_deploy else inputs.stage or Stage.RELEASE


def _commit(job: Job) -> str:
    """A pull request's verdict is on its head, not on the merge that the job checks out."""
    named = job.variables.get("TRUEGREEN_COMMIT") or job.event("pull_request", "head", "sha")
    commit = str(named or job.variables.get("GITHUB_SHA", "")).strip().lower()
    is_about_another = job.event("workflow_run", "head_sha") not in (None, commit)
    if not named and (is_about_another or job.event("issue", "pull_request", "url")):
        raise InvalidInputError(
            "`GITHUB_SHA` is the default branch's tip here, but the event is about other code. "
            "Set `TRUEGREEN_COMMIT` in the step's `env` to the commit that this run ships."
        )
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
        raise InvalidInputError(
            f"{quote(commit)} is not a commit's full id. Set `TRUEGREEN_COMMIT` to one."
        )
    return commit


def _reader(step: Step, app_url: str, gate: str, commit: str) -> Callable[[], GateVerdict]:
    client = app_client(step, app_url)
    if client is None:
        return check_reader(step.job, gate, commit)
    environment = step.job.variables.get("TRUEGREEN_ENVIRONMENT")
    query = {"gate": gate, "commit": commit} | ({"environment": environment} if environment else {})
    return lambda: client.get(JOB_VERDICT_ROUTE, query).read(GateVerdict)


def _poll(step: Step, read: Callable[[], GateVerdict], seconds: float) -> GateVerdict:
    """An outage is waited out. A refusal would only be repeated, so it ends the step."""
    deadline, pause, told = time.monotonic() + seconds, FIRST_PAUSE_SECONDS, ""
    while True:
        answer: GateVerdict | RequestError
        try:
            answer = read()
        except UnavailableError as error:
            answer = error
        if isinstance(answer, GateVerdict) and answer.state != State.WAITING:
            return answer
        status = answer.title if isinstance(answer, GateVerdict) else str(answer)
        if status != told:
            step.log.say(told := status)
        left = deadline - time.monotonic()
        if left <= 0 or step.stop.wait(min(pause, left)):
            if isinstance(answer, GateVerdict):
                return answer
            set_outputs(step.job, {"state": State.WAITING})
            raise answer
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def _tell(step: Step, verdict: GateVerdict, seconds: float) -> None:
    passes = verdict.state in _PASSES
    wanted = (Effect.PROVES,) if passes else _LACKING
    lines = [_line(each) for each in verdict.findings if each.effect in wanted]
    step.log.say("\n".join([verdict.title, *lines]))
    heading = f"### Truegreen: the {verdict.gate} gate"
    add_summary(step.job, [heading, verdict.title, *lines])
    if verdict.state == State.WAITING:
        why = (
            "The job was cancelled." if step.stop.is_set() else f"No verdict within {seconds:g} s."
        )
        hint = _MERGE_WAITS_FOR_JOBS if verdict.gate == Stage.MERGE else ""
        step.log.annotate("error", f"{why} {verdict.title}.{hint}")
    elif not passes:
        title = f"The {verdict.gate} gate is not met"
        step.log.annotate("error", "\n".join([verdict.title, *lines]), title=title)


def _line(finding: ShownFinding) -> str:
    parts = (f"- {finding.headline}.", finding.found, finding.remedy, finding.url)
    return " ".join(filter(None, parts))
