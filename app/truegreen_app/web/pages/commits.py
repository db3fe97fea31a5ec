"""Where a commit's address leads, however much of its id a reader has pasted."""

import re
from http import HTTPStatus

from starlette.responses import Response

from truegreen_app.refusals import RefusedError
from truegreen_app.store.views.commits import heads_beginning
from truegreen_app.store.views.history import HistoryFilter, history_page
from truegreen_app.web.pages.frame import Visit
from truegreen_app.web.pages.gate import show_gate
from truegreen_app.web.pages.rendering import see_other
from truegreen_core.history.listing import DELIVERY_TYPES
from truegreen_core.verdict.findings import quote

_COMMIT = re.compile(r"[0-9a-f]{7,64}")


def show_commit(visit: Visit) -> Response:
    """Its gate, else the merge or push that delivered it, else all that names it."""
    repository_id, typed = visit.repository_id, visit.call.request.path_params["sha"]
    start = typed.lower()
    if not _COMMIT.fullmatch(start):
        return _unknown(visit, f"{quote(typed)} is not a commit's id, or its first seven digits.")
    with visit.context.database.reading() as session:
        heads = heads_beginning(session, repository_id, start)
    if heads == [typed]:
        return show_gate(visit)
    if len(heads) == 1:
        return see_other(f"{visit.here}/commits/{heads[0]}")
    delivering = HistoryFilter(DELIVERY_TYPES, commit=start, with_synced=visit.member.is_of_team)
    naming = HistoryFilter(commit=start, with_synced=visit.member.is_of_team)
    with visit.context.database.reading() as session:
        deliveries = history_page(session, repository_id, delivering, limit=2).rows
        if len(deliveries) == 1 and not heads:
            return see_other(f"{visit.here}/history/{deliveries[0].sequence}")
        if heads or history_page(session, repository_id, naming, limit=1).rows:
            return see_other(f"{visit.here}/history?q={start}")
    return _unknown(visit, f"The App has recorded nothing about the commit {quote(start)}.")


def _unknown(visit: Visit, cause: str) -> Response:
    """The reader may see this repository, so unlike other 404s it need not mention access."""
    remedy = "Check the id. A commit has a gate once it is a pull request's or merge group's head."
    refusal = RefusedError("not-found", cause, remedy, HTTPStatus.NOT_FOUND).refusal
    page = visit.page("problem", title="Not found", refusal=refusal)
    page.status_code = HTTPStatus.NOT_FOUND
    return page
