"""Fetches the parent's and the organisation's policy: from the App, else with the job's token."""

from base64 import b64decode
from contextlib import suppress
from functools import cache, partial
from http import HTTPStatus
from urllib.parse import quote

from truegreen_action.remote.client.errors import RefusedError, RequestError
from truegreen_action.remote.client.http import Client
from truegreen_action.remote.connection import Connection
from truegreen_action.runner.extends import ParentReader, fetch_parent
from truegreen_action.runner.organisation import baseline_from_variable, fetch_baseline
from truegreen_action.step.context import Step
from truegreen_action.step.delivery import app_client, app_connection
from truegreen_action.step.job import Job
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.refusal import Reply
from truegreen_core.policy.baseline import Baseline, organisation_source
from truegreen_core.policy.organisation import load_organisation
from truegreen_core.policy.policy import EXTENDS, Extends


class _File(Reply):
    content: str


def parent_reader(step: Step, app_url: str) -> ParentReader:
    @cache
    def read(parent: Extends) -> bytes:
        why_not = "The App was not asked, which takes `app-url` and `id-token: write`."
        if connection := app_connection(step, app_url):
            try:
                return fetch_parent(connection, parent)
            except RequestError as error:
                why_not = str(error)
        try:
            return _from_github(step.job, parent)
        except TruegreenError:
            raise TruegreenError(f"The job's token cannot read it. {why_not}") from None

    return ParentReader(read, cache(partial(_baseline, step, app_url)))


def _baseline(step: Step, app_url: str) -> Baseline | None:
    """Going on without it gives no wrong pass: the App counts no receipt of another definition."""
    repository = step.job.repository
    if given := baseline_from_variable(repository):
        return given
    if client := app_client(step, app_url, tries=1):
        with suppress(RequestError):
            return fetch_baseline(Connection(client, repository))
    source = organisation_source(repository)
    try:
        content = _from_github(step.job, EXTENDS.parse(source))
        return load_organisation(source, content).baseline(repository)
    except TruegreenError as error:
        is_absent = isinstance(error, RefusedError) and error.status == HTTPStatus.NOT_FOUND
        if not is_absent:
            step.log.say(f"Going on without the defaults of {source}. {error}")
        return None


def _from_github(job: Job, parent: Extends) -> bytes:
    """The job's token reads its own repository, and public ones."""
    client = Client(job.variables.get("GITHUB_API_URL", ""), job.token)
    route = f"/repos/{parent.repository}/contents/{quote(parent.path)}"
    return b64decode(
        client.get(route, {"ref": parent.ref} if parent.ref else None).read(_File).content
    )
