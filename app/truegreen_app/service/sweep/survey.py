"""Reads modes and rules for the fleet view: only when someone looks, and never while they wait."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from truegreen_app.admin.setup.diagnosis import check_enforcement
from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun
from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import ForbiddenError, NotFoundError, RejectedError
from truegreen_app.github.spending import counting_calls
from truegreen_app.store.gates.verdicts import VerdictRow, load_facts
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.surveys import SurveyRow, surveys_of, want_surveys, wanted_surveys
from truegreen_app.store.views.fleet import FLEET_DAYS, last_verdicts_of_the_unread
from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.definitions import Definitions
from truegreen_core.governance.revision import Revision, Sources

FRESH_FOR = timedelta(minutes=5)
# Verdicts share the rate limit. A first reading costs about five times a later, conditional one.
READINGS_AT_ONCE = 100
FIRST_READING = 5
PAUSE = timedelta(minutes=2)
# Reading ahead can cost 6,000 calls an hour, so it stops where no more than these remain.
KEPT_FOR_VERDICTS = 2500


def ask_for_surveys(context: Context, repositories: Sequence[RepositoryRow]) -> bool:
    """Says whether any of them is being read."""
    active = {row.id: row.installation_id for row in repositories if row.active}
    with context.database.reading() as session:
        known = surveys_of(session, active)
    under_way = {each for each, row in known.items() if row.is_wanted}
    since = context.clock() - FRESH_FOR
    fresh = {each for each, row in known.items() if row.surveyed_at and row.surveyed_at > since}
    if due := active.keys() - under_way - fresh:
        paced = {active[each] for each in under_way}
        with context.queue.transaction() as transaction:
            want_surveys(transaction.session, due)
            for installation_id in sorted({active[each] for each in due}):
                job = BackgroundJob(BackgroundKind.SURVEY, installation_id)
                if installation_id in paced:
                    transaction.enqueue_by(job, transaction.now + PAUSE)
                else:
                    transaction.enqueue(job)
    return bool(due or under_way)


def survey(context: Context, background_run: BackgroundRun) -> datetime | None:
    _recall_modes(context, background_run.job.owner_id)
    with context.database.reading() as session:
        wanted = wanted_surveys(session, background_run.job.owner_id, READINGS_AT_ONCE + 1)
    spent = 0
    for earlier, repository in wanted:
        if spent >= READINGS_AT_ONCE:
            _read_rules_ahead(context, background_run.job.owner_id)
            return context.clock() + PAUSE
        spent += 1 if earlier.surveyed_at else FIRST_READING
        found = SurveyRow(repository_id=repository.id, surveyed_at=context.clock())
        if client := context.client(repository.id):
            found.mode, found.required = _read(client, repository, context.github.app_id)
        with context.queue.transaction() as transaction:
            transaction.session.merge(found)
    return None


def _read(
    client: RepositoryClient, repository: RepositoryRow, app_id: int
) -> tuple[str | None, bool | None]:
    branch, reader = repository.default_branch, DefinitionReader(client)
    try:
        definitions = reader.policy_at(client.git.branch_tip(branch))
    except (NotFoundError, ForbiddenError, RejectedError):  # such as an empty repository
        return None, None
    is_required = check_enforcement(client, branch, app_id).status == "ok"
    return _mode(definitions, reader.sources), is_required


def _read_rules_ahead(context: Context, installation_id: int) -> None:
    """Of those that wait for their first turn: two calls each, and only once."""
    with context.database.reading() as session:
        unread = wanted_surveys(session, installation_id, READINGS_AT_ONCE, only_unread=True)
    for _, repository in unread:
        if client := context.client(repository.id):
            # An empty repository may be rejected.
            with counting_calls() as spending, suppress(RejectedError):
                found = check_enforcement(client, repository.default_branch, context.github.app_id)
                with context.queue.transaction() as transaction:
                    row = transaction.session.get_one(SurveyRow, repository.id)
                    row.required = found.status == "ok"
            if spending.remaining is not None and spending.remaining <= KEPT_FOR_VERDICTS:
                return


def _recall_modes(context: Context, installation_id: int) -> None:
    """Until a repository's turn comes, its last verdict gives its mode, and costs no call."""
    since = context.clock() - timedelta(days=FLEET_DAYS)
    modes: dict[int, str | None] = {}
    with context.database.reading() as session:
        for key in last_verdicts_of_the_unread(session, installation_id, since):
            branch = session.get_one(RepositoryRow, key[0]).default_branch
            if facts := load_facts(session, session.get_one(VerdictRow, key)):
                for subject in facts.subjects:
                    if subject.base_ref == branch:
                        modes[key[0]] = _mode(subject.change.base_tip, facts.sources)
    if modes:
        with context.queue.transaction() as transaction:
            for repository_id, row in surveys_of(transaction.session, modes).items():
                row.mode = modes[repository_id]


def _mode(definitions: Definitions, sources: Sources) -> str | None:
    if definitions.organisation and definitions.organisation.is_broken:
        return None
    try:
        return Revision(definitions, sources).policy().mode
    except InvalidFileError:
        return None
