"""Workflows, runs, jobs, re-runs, dispatches, artifacts and deployment reviews."""

from collections.abc import Callable
from functools import partial

from starlette.responses import RedirectResponse, Response

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes, created
from truegreen_simulator.payloads import actions as payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.actions import RunRequest, Trigger, Workflow
from truegreen_simulator.state.jobs import Artifact, Job
from truegreen_simulator.state.releases import Decision
from truegreen_simulator.state.runs import Run

routes = Routes()
MAX_FILTERED_RUNS = 1000
MAX_RERUNS = 50
RERUN_SECONDS = 30 * 24 * 3600
MAX_INPUTS = 25
MAX_NOTES = 10
MAX_NOTE_LENGTH = 1024


def _workflow(call: Call) -> Workflow:
    for workflow in call.repo.actions.workflows():
        if call.params["workflow"] in (
            str(workflow.id),
            workflow.path,
            workflow.path.split("/")[-1],
        ):
            return workflow
    raise ApiError(404, "Not Found")


def _run(call: Call) -> Run:
    return found(call.repo.actions.runs.get(call.params["id"]))


def _job(call: Call) -> Job:
    return found(call.repo.actions.jobs.get(call.params["id"]))


def _artifact(call: Call) -> Artifact:
    return found(call.repo.actions.artifacts.get(call.params["id"]))


@routes.repository("GET /actions/workflows", "actions")
def list_workflows(call: Call) -> Json:
    workflows = call.repo.actions.workflows()
    return call.counted_page(
        "workflows", workflows, lambda each: payloads.workflow(call.repo, each)
    )


@routes.repository("GET /actions/runs", "actions")
def list_runs(call: Call) -> Json:
    runs = call.filtered(
        list(reversed(call.repo.actions.runs.values())),
        head_sha=lambda run: run.trigger.head_sha,
        branch=lambda run: run.trigger.head_branch,
        event=lambda run: run.trigger.event,
        actor=lambda run: run.trigger.actor,
        check_suite_id=lambda run: run.suite_id,
    )
    if status := call.query.get("status"):
        runs = [run for run in runs if status in (run.status, run.conclusion)]
    if latest := call.query.get("created"):  # of GitHub's search syntax, only `<=TIME`
        runs = [run for run in runs if run.created_at <= latest.removeprefix("<=")]
    searched = call.query.keys() - {"page", "per_page", "exclude_pull_requests"}
    hidden: Json = (
        {"pull_requests": []} if call.query.get("exclude_pull_requests") == "true" else {}
    )
    listed = runs[:MAX_FILTERED_RUNS] if searched else runs
    page = call.page(listed, lambda run: payloads.run(run, run.attempt) | hidden)
    return {"total_count": len(runs), "workflow_runs": page}


@routes.repository("GET /actions/runs/{id:int}", "actions")
def get_run(call: Call) -> Json:
    return payloads.run(_run(call), _run(call).attempt)


@routes.repository("GET /actions/runs/{id:int}/attempts/{attempt:int}", "actions")
def get_attempt(call: Call) -> Json:
    run = _run(call)
    attempt = found({each.number: each for each in run.attempts}.get(call.params["attempt"]))
    return payloads.run(run, attempt) | {"created_at": attempt.started_at}


@routes.repository("GET /actions/runs/{id:int}/jobs", "actions")
def list_jobs(call: Call) -> Json:
    run = _run(call)
    attempts = run.attempts if call.query.get("filter") == "all" else [run.attempt]
    listed: list[Callable[[], Json]] = []
    for attempt in attempts:
        listed += (partial(payloads.job, job) for job in attempt.jobs)
        listed += (partial(payloads.posted_check, c, run, attempt) for c in attempt.posted)
    page = call.counted_page("jobs", listed, lambda render: render())
    if len(page["jobs"]) > call.github.jobs_page_limit:
        call.reply_headers.clear()
        raise ApiError(502, "Server Error")
    return page


def _repeat(call: Call, kind: str, run: Run, jobs: list[Job]) -> Response:
    if run.status != "completed":
        raise ApiError(403, "This workflow is already running")
    too_old = run.created_at < call.github.clock.stamp(-RERUN_SECONDS)
    if too_old or len(run.attempts) > MAX_RERUNS or not jobs:
        raise ApiError(403, "This workflow run cannot be retried")
    run.queue_attempt(jobs, call.caller.login, keep_artifacts=kind != "rerun")
    call.repo.actions.requests.append(RunRequest(kind, run))
    return created({})


@routes.repository("POST /actions/runs/{id:int}/rerun", "actions:write")
def rerun(call: Call) -> Response:
    return _repeat(call, "rerun", _run(call), _run(call).jobs)


@routes.repository("POST /actions/runs/{id:int}/rerun-failed-jobs", "actions:write")
def rerun_failed_jobs(call: Call) -> Response:
    return _repeat(call, "rerun-failed-jobs", _run(call), _run(call).failed_jobs())


@routes.repository("POST /actions/jobs/{id:int}/rerun", "actions:write")
def rerun_job(call: Call) -> Response:
    job = _job(call)
    if job not in job.run.jobs:
        raise ApiError(403, "Only jobs from the current attempt can be re-run")
    return _repeat(call, "rerun-job", job.run, [job])


@routes.repository("POST /actions/workflows/{workflow}/dispatches", "actions:write")
def dispatch(call: Call) -> Json | Response:
    repo, workflow, asked = call.repo, _workflow(call), call.json()
    ref, inputs = repo.qualify(asked.get("ref", "")), asked.get("inputs", {})
    found(repo.read(workflow.path))
    if ref is None or ref.startswith("refs/pull/"):
        raise ApiError(422, f"No ref found for: {asked.get('ref')}")
    if workflow.state != "active":
        raise ApiError(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    if len(inputs) > MAX_INPUTS:
        raise ApiError(422, f"No more than {MAX_INPUTS} inputs are allowed")
    sha, branch, payload = repo.tip(ref), ref.split("/", 2)[2], {"inputs": inputs, "ref": ref}
    trigger = Trigger("workflow_dispatch", sha, ref, sha, branch, repo, call.caller.login, payload)
    run = repo.actions.start(workflow.path, (), trigger, {})
    repo.actions.requests.append(RunRequest("dispatch", run, inputs))
    if call.headers.get("x-github-api-version") != "2026-03-10" and not asked.get(
        "return_run_details"
    ):
        return Response(status_code=204)
    return {
        "workflow_run_id": run.id,
        "run_url": payloads.run_url(run),
        "html_url": payloads.run_page(run),
    }


@routes.repository("GET /actions/runs/{id:int}/artifacts", "actions")
def list_artifacts(call: Call) -> Json:
    named = call.filtered(_run(call).artifacts[::-1], name=lambda artifact: artifact.name)
    return call.counted_page("artifacts", named, payloads.artifact)


@routes.repository("GET /actions/artifacts/{id:int}/zip", "actions")
def download_artifact(call: Call) -> Response:
    artifact = _artifact(call)
    if artifact.expired:
        raise ApiError(410, "Artifact has expired")
    ticket = call.github.grants.downloads.issue(artifact.content)
    # Another host name, as on GitHub: clients decide by it whether to pass their token on.
    storage = call.github.url.replace("127.0.0.1", "localhost")
    return RedirectResponse(f"{storage}/_services/storage/{ticket}", 302)


@routes.repository("POST /actions/runs/{id:int}/deployment_protection_rule", "deployments:write")
def review_deployment(call: Call) -> Response:
    asked = call.json()
    decision = Decision(asked.get("state"), asked.get("comment", ""))
    waiting = [
        each
        for each in call.repo.deployments
        if (each.run, each.environment, each.state)
        == (_run(call), asked.get("environment_name"), "pending")
    ]
    if not waiting:
        raise ApiError(422, "No pending custom deployment requests in this workflow run")
    if (
        decision.state not in (None, "approved", "rejected")
        or len(decision.comment) > MAX_NOTE_LENGTH
    ):
        raise ApiError(422, "Validation Failed: state is unknown or comment is too long")
    if decision.state is None and len(waiting[0].decisions) >= MAX_NOTES:
        raise ApiError(422, f"A deployment takes at most {MAX_NOTES} status reports")
    waiting[0].decide(decision)
    return Response(status_code=204)
