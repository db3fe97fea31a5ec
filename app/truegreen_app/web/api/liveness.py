"""Takes reports of what is running from users and from jobs, and lists them."""

from dataclasses import dataclass
from http import HTTPStatus

from truegreen_app.refusals import RefusedError
from truegreen_app.store.liveness import (
    ProcessRow,
    count_other_processes,
    forget_process,
    forget_stale_processes,
    running_now,
    save_process,
)
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import body_of, id_in_path
from truegreen_app.web.api.users import full_name_of, member_of, writer_of
from truegreen_core.exchange.liveness import Report, RunningNow
from truegreen_core.exchange.refusal import Reply

MAX_PROCESSES = 300  # for one user or one run, which has at most 256 jobs in a matrix


@dataclass(frozen=True)
class _Reporter:
    repository_id: int
    reporter: str
    user: str | None = None
    run_id: int | None = None


def receive_report(call: Call) -> Reply:
    reporter = _job(call) if call.is_from_job else _user(call)
    report, now = body_of(call, Report), call.context.clock()
    process = ProcessRow(
        **vars(reporter),
        process_id=id_in_path(call, "process"),
        seen_at=now,
        report=report.model_dump_json(),
    )
    with call.context.database.writing() as session:
        forget_stale_processes(session, now)
        if not report.activities:
            forget_process(session, process)
        elif count_other_processes(session, process) < MAX_PROCESSES:
            save_process(session, process)
        else:
            cause = f"The App already lists {MAX_PROCESSES} of your processes."
            raise RefusedError("too-many-processes", cause, "End some.", HTTPStatus.CONFLICT)
    return Reply()


def list_running(call: Call) -> RunningNow:
    member, now = member_of(call), call.context.clock()
    with call.context.database.reading() as session:
        running = running_now(session, member.repository.id, now)
    return RunningNow(running=tuple(each for each in running if each.run_id or member.is_of_team))


def _user(call: Call) -> _Reporter:
    member = writer_of(call)
    return _Reporter(member.repository.id, f"user-{member.user.id}", user=member.user.login)


def _job(call: Call) -> _Reporter:
    """The token is not spent: a report proves nothing, and one token may serve several."""
    claims = call.verify_job()
    client = call.client(claims.repository_id)
    if client.full_name.lower() != full_name_of(call).lower():
        cause = "The token belongs to a job of another repository."
        remedy = "Report to the job's own repository."
        raise RefusedError("repository-not-found", cause, remedy, HTTPStatus.NOT_FOUND)
    return _Reporter(client.id, f"run-{claims.run_id}", run_id=claims.run_id)
