"""Sends the receipts straight to the App where it can. Otherwise their artifact stands."""

from truegreen_action.remote.client.errors import RefusedError, RequestError, UnavailableError
from truegreen_action.remote.client.http import Client
from truegreen_action.remote.client.oidc import can_request_token, request_token
from truegreen_action.remote.connection import Connection
from truegreen_action.remote.presence import Presence
from truegreen_action.step.context import Step
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.refusal import Reply
from truegreen_core.exchange.submission import RECEIPTS_ROUTE, Submission

# A cancelled step is killed after ten seconds.
_HURRIED_SECONDS, _PATIENT_SECONDS = 2, 30
_TRIES = 3
_RECEIPT_REFUSED = frozenset({400, 409, 422})
_UNGATED_EVENT = "receipt-event-refused"
_BY_ARTIFACT = "The receipts travel as an artifact, which the App imports when the run ends."


class _Confirmation(Reply):
    reuses: int


class ReuseRefusedError(TruegreenError):
    """The App refused a submission that has a reuse. Running the command can mend that."""


def app_client(step: Step, app_url: str, *, tries: int = _TRIES) -> Client | None:
    """A client with this job's OIDC token. None with no address, or if the job gets no token."""
    variables = step.job.variables
    if not app_url or not can_request_token(variables):
        return None
    timeout, tries = (_HURRIED_SECONDS, 1) if step.stop.is_set() else (_PATIENT_SECONDS, tries)

    def fresh_token() -> str:
        return step.log.mask(request_token(variables, app_url, timeout, tries))

    return Client(app_url, fresh_token, timeout=timeout, tries=tries)


def app_connection(step: Step, app_url: str) -> Connection | None:
    client = app_client(step, app_url)
    return Connection(client, step.job.repository) if client else None


def presence_of(step: Step, app_url: str) -> Presence:
    variables = step.job.variables

    def unlogged_token() -> str:
        # Not masked: after a command's `stop-commands`, a request to mask it would print it.
        return request_token(variables, app_url, _HURRIED_SECONDS, 1)

    def connect() -> Connection | None:
        if not app_url or not can_request_token(variables):
            return None
        client = Client(app_url, unlogged_token, timeout=_HURRIED_SECONDS, tries=1)
        return Connection(client, step.job.repository)

    return Presence("action", connect)


def deliver(step: Step, submission: Submission, app_url: str) -> bool:
    """False if the App refused the receipts themselves, which no other route can mend."""
    client = app_client(step, app_url)
    if client is None:
        _explain_artifact(step, app_url)
        return True
    try:
        _send(client, submission)
    except RequestError as error:
        if _refuses_receipts(error) and submission.reuses:
            raise ReuseRefusedError(str(error)) from None
        if _refuses_receipts(error):
            # The artifact still goes, so that the check can show the refusal too.
            step.log.annotate(step.fault_level, str(error), title="The App refused the receipts")
            return step.is_report_only
        step.log.annotate("warning", f"{error} {_BY_ARTIFACT}", title="Receipts not sent directly")
        return True
    step.outbox.withdraw()
    step.log.say(f"The App at {app_url} has the receipts.")
    return True


def _send(client: Client, submission: Submission) -> None:
    reply = client.post(RECEIPTS_ROUTE, submission)
    # A sign-in page or a parked domain answers 200 too.
    has_all = all(each.id.encode() in reply.body for each in submission.receipts)
    if not has_all or (submission.reuses and not reply.read(_Confirmation).reuses):
        raise UnavailableError(f"{client.url} did not confirm the receipts. Check `app-url`.")


def _refuses_receipts(error: RequestError) -> bool:
    """A proxy's bare status says nothing of them, and no gate waits for an event it ignores."""
    return (
        isinstance(error, RefusedError)
        and error.status in _RECEIPT_REFUSED
        and error.refusal.code not in (f"http-{error.status}", _UNGATED_EVENT)
    )


def _explain_artifact(step: Step, app_url: str) -> None:
    if not app_url:
        step.log.say(_BY_ARTIFACT)
    elif step.job.is_from_fork:
        step.log.say(f"GitHub gives no OIDC token to a fork's run. {_BY_ARTIFACT}")
    else:
        step.log.annotate(
            "warning",
            "The job has no OIDC token. Add `id-token: write` to its `permissions`. "
            + _BY_ARTIFACT,
            title="Receipts not sent directly",
        )
