"""`GET …/ledger`: a repository's entries in order, for an export that verifies offline."""

from pydantic import Field

from truegreen_app.store.ledger.ledger import ledger_head
from truegreen_app.store.views.history import entries_after
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import query_of
from truegreen_app.web.api.users import member_of
from truegreen_core.exchange.ledger import LedgerPage
from truegreen_core.exchange.sync import Position
from truegreen_core.model import Frozen

PAGE_ENTRIES = 1_000
PAGE_CHARACTERS = 2 * 2**20


class LedgerQuery(Frozen):
    after: int = Field(0, ge=0, lt=2**63, description="The last sequence that you have.")


def show_ledger(call: Call) -> LedgerPage:
    member = member_of(call)
    member.require_team()  # a chain with entries left out would not verify
    repository_id, after = member.repository.id, query_of(call, LedgerQuery).after
    with call.context.database.reading() as session:
        head = ledger_head(session, repository_id)
        entries = entries_after(session, repository_id, after, PAGE_ENTRIES, PAGE_CHARACTERS)
    return LedgerPage(entries=tuple(entries), head=Position(**dict(head)))
