"""Check runs with the limits that GitHub puts on them, and commit statuses."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError
from starlette.responses import Response

from truegreen_simulator.clock import stamp
from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes, created
from truegreen_simulator.payloads import checks as payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.apps import ACTIONS_APP_ID

routes = Routes()
MAX_TEXT_BYTES = 65535
MAX_RUNS_OF_ONE_NAME = 1000


def _within_byte_limit(text: str) -> str:
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise ValueError(f"exceeds a maximum bytesize of {MAX_TEXT_BYTES}")
    return text


LongText = Annotated[str, AfterValidator(_within_byte_limit)]
Stamp = Annotated[
    str, AfterValidator(lambda text: stamp(datetime.fromisoformat(text).astimezone(UTC)))
]
Conclusion = Literal[
    "success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"
]


class Output(BaseModel):
    title: str = ""
    summary: LongText
    text: LongText = ""


class Button(BaseModel):
    label: str = Field(max_length=20)
    description: str = Field(max_length=40)
    identifier: str = Field(max_length=20)


class Write(BaseModel):
    """Every field may be left out, and none may be null; the defaults are never used."""

    name: str = Field("", min_length=1)
    head_sha: str = ""
    external_id: str = ""
    details_url: str = ""
    status: Literal["queued", "in_progress", "completed"] = "queued"
    conclusion: Conclusion = "neutral"
    started_at: Stamp = ""
    completed_at: Stamp = ""
    output: Output = Output(summary="")
    actions: list[Button] = Field([], max_length=3)


def _validated(call: Call) -> Json:
    if call.caller.is_person:
        raise ApiError(403, "You must authenticate via a GitHub App.")
    try:
        write = Write.model_validate(call.json()).model_dump(exclude_unset=True)
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise ApiError(422, f"Validation Failed: {'; '.join(causes)}") from None
    if (
        write.get("status") == "completed" or "completed_at" in write
    ) and "conclusion" not in write:
        raise ApiError(422, "Validation Failed: conclusion is required to complete a check run")
    return write


def _app_id(call: Call) -> int:
    return ACTIONS_APP_ID if call.caller.kind == "job" else call.github.app.id


@routes.repository("POST /check-runs", "checks:write")
def create_check_run(call: Call) -> Response:
    write, checks = _validated(call), call.repo.checks
    if "name" not in write or "title" not in write.get("output", {"title": ""}):
        raise ApiError(422, "Validation Failed: name and output.title are required")
    sha = write.get("head_sha", "")
    if call.repo.objects.kind(sha) != "commit":
        raise ApiError(422, f"No commit found for SHA: {sha}")
    run = checks.create(sha, _app_id(call), write)
    namesakes = [
        each for each in checks.on(sha) if (each.suite_id, each.name) == (run.suite_id, run.name)
    ]
    for oldest in namesakes[:-MAX_RUNS_OF_ONE_NAME]:
        del checks.runs[oldest.id]
    return created(payloads.check_run(run))


@routes.repository("PATCH /check-runs/{id:int}", "checks:write")
def update_check_run(call: Call) -> Json:
    run = found(call.repo.checks.runs.get(call.params["id"]))
    if run.app_id != _app_id(call):
        raise ApiError(403, "This check run belongs to another App")
    run.apply(_validated(call))
    return payloads.check_run(run)


@routes.repository("GET /commits/{ref:path}/check-runs", "checks")
def list_check_runs(call: Call) -> Json:
    runs = call.repo.checks.with_jobs(call.commit(call.params["ref"]))
    if call.query.get("filter") != "all":  # duplicates go within a suite only
        runs = list({(run.suite_id, run.name): run for run in runs}.values())
    matching = call.filtered(
        sorted(runs, key=lambda run: -run.id),
        check_name=lambda run: run.name,
        status=lambda run: run.status,
        app_id=lambda run: run.app_id,
    )
    return call.counted_page("check_runs", matching, payloads.check_run)


@routes.repository("GET /commits/{ref:path}/statuses", "statuses")
def list_statuses(call: Call) -> list[Json]:
    sha = call.commit(call.params["ref"])
    statuses = [status for status in call.repo.checks.statuses if status.sha == sha]
    return call.page(statuses[::-1], lambda status: payloads.status(call.repo, status))
