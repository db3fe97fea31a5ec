"""Reads a verdict from the App's check run. Any workflow can post one of that name."""

from collections.abc import Callable
from urllib.parse import quote as percent_encode

from truegreen_action.remote.client.errors import RefusedError
from truegreen_action.remote.client.http import Client
from truegreen_action.step.inputs import InvalidInputError
from truegreen_action.step.job import Job
from truegreen_core.exchange.gates import GateVerdict, ShownFinding
from truegreen_core.exchange.refusal import Reply
from truegreen_core.verdict.check_run import CHECK_NAME, RELEASE_CHECK_NAME
from truegreen_core.verdict.findings import Effect, quote
from truegreen_core.verdict.verdict import State

_NAMES = {"merge": CHECK_NAME, "release": RELEASE_CHECK_NAME}
_NEUTRAL_TITLES = {"Ungated": State.UNGATED, "Report only": State.REPORTED}
_ACTIONS_APP = "github-actions"
_ASK_THE_APP = "Set `app-url`, and add `id-token: write` to the job's `permissions`"


class _App(Reply):
    id: int
    slug: str = ""


class _Output(Reply):
    title: str | None = None
    summary: str | None = None


class _CheckRun(Reply):
    id: int
    name: str
    conclusion: str | None = None
    app: _App | None = None
    output: _Output = _Output()


class _CheckRuns(Reply):
    check_runs: tuple[_CheckRun, ...]


def check_reader(job: Job, gate: str, commit: str) -> Callable[[], GateVerdict]:
    if gate not in _NAMES:
        raise InvalidInputError(f"The {gate} gate has no check run to read. {_ASK_THE_APP}.")
    token = job.token
    api_url, repository = (job.variables.get(f"GITHUB_{n}") for n in ("API_URL", "REPOSITORY"))
    if not (token and api_url and repository):
        raise InvalidInputError(f"The job has no token for GitHub's API. {_ASK_THE_APP}.")
    client, name = Client(f"{api_url}/repos/{repository}", token), _NAMES[gate]
    app_id = _app_id(job, client)
    # `latest` goes by completion time, so it could hide a newer run that is unfinished.
    query = {"check_name": name, "app_id": app_id, "filter": "all", "per_page": 100}

    def read() -> GateVerdict:
        try:
            listed = client.get(f"/commits/{commit}/check-runs", query).read(_CheckRuns)
        except RefusedError as error:
            raise InvalidInputError(
                f"GitHub answered {error.status} when asked for the checks of {commit}. "
                "Add `checks: read` to the job's `permissions`."
            ) from None
        own = [run for run in listed.check_runs if run.name == name and _is_by(run, app_id)]
        return _verdict(gate, commit, max(own, key=lambda run: run.id, default=None))

    return read


def _is_by(run: _CheckRun, app_id: int) -> bool:
    return run.app is not None and run.app.id == app_id and run.app.slug != _ACTIONS_APP


def _app_id(job: Job, client: Client) -> int:
    if text := job.variables.get("TRUEGREEN_APP_ID", "").strip():
        if not (text.isascii() and text.isdecimal()):
            raise InvalidInputError(f"`TRUEGREEN_APP_ID` is {quote(text)}. Give the App's number.")
        return int(text)
    pinned = _pinned_apps(job, client)
    if len(pinned) != 1:
        raise InvalidInputError(
            "Without the App's address, this step cannot tell the App's check from another of the"
            f" same name. {_ASK_THE_APP}. Or set `TRUEGREEN_APP_ID` in the step's `env`, or require"
            f" `{CHECK_NAME}` from the App in a ruleset of the default branch."
        )
    return pinned.pop()


def _pinned_apps(job: Job, client: Client) -> set[int]:
    """The Apps from which the default branch's rulesets take the merge check."""
    branch = str(job.event("repository", "default_branch") or "")
    path = f"/rules/branches/{percent_encode(branch)}"
    try:
        rules = client.get(path, {"per_page": 100}).json() if branch else []
    except RefusedError:
        return set()
    return {
        check["integration_id"]
        for rule in rules
        if rule.get("type") == "required_status_checks"
        for check in rule["parameters"]["required_status_checks"]
        if check.get("context") == CHECK_NAME and check.get("integration_id")
    }


def _verdict(gate: str, commit: str, run: _CheckRun | None) -> GateVerdict:
    if run is None:
        hint = ", which needs a tag and a policy with checks" if gate == "release" else ""
        title = f"Waiting: the App has not posted {quote(_NAMES[gate])}{hint}"
        return GateVerdict(gate=gate, commit=commit, state=State.WAITING, title=title)
    state = _state(run)
    told = ShownFinding(
        code="summary",
        effect=Effect.PROVES if state in (State.PROVEN, State.UNGATED) else Effect.BLOCKS,
        headline="This is the summary of the App's check",
        found=f"\n\n{run.output.summary or ''}",
    )
    title = run.output.title or ""
    return GateVerdict(gate=gate, commit=commit, state=state, title=title, findings=(told,))


def _state(run: _CheckRun) -> State:
    if run.conclusion == "neutral":
        title = run.output.title or ""
        named = (state for start, state in _NEUTRAL_TITLES.items() if title.startswith(start))
        return next(named, State.OVERRIDDEN)
    return {None: State.WAITING, "success": State.PROVEN}.get(run.conclusion, State.BLOCKED)
