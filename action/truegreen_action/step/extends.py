"""Fetches the policy that the checkout's `extends`: from the App, else with the job's token."""

from base64 import b64decode
from functools import cache
from urllib.parse import quote

from truegreen_action.remote.client.errors import RequestError
from truegreen_action.remote.client.http import Client
from truegreen_action.runner.extends import ParentReader, fetch_parent
from truegreen_action.step.context import Step
from truegreen_action.step.delivery import app_connection
from truegreen_action.step.job import Job
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.refusal import Reply
from truegreen_core.policy.policy import Extends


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

    return read


def _from_github(job: Job, parent: Extends) -> bytes:
    """The job's token reads its own repository, and public ones."""
    client = Client(job.variables.get("GITHUB_API_URL", ""), job.token)
    route = f"/repos/{parent.repository}/contents/{quote(parent.path)}"
    return b64decode(
        client.get(route, {"ref": parent.ref} if parent.ref else None).read(_File).content
    )
