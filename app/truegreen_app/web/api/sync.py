"""The routes of `truegreen sync`: a lease, then batches of entries."""

from truegreen_app.evidence.synced.chains import take, vet
from truegreen_app.evidence.synced.receipts import note_receipts
from truegreen_app.service.users import Member
from truegreen_app.store.ledger.synced import ChainKey, chain_head
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import body_of, id_in_path
from truegreen_app.web.api.users import writer_of
from truegreen_core.exchange.sync import Acknowledgement, Batch, Lease, Position
from truegreen_core.history.catalogue import INTERFACE_VERSION


def grant_lease(call: Call) -> Lease:
    key = _chain_key(call, writer_of(call))
    with call.context.database.reading() as session:
        head = chain_head(session, key)
    return Lease(interface_version=INTERFACE_VERSION, position=Position(**dict(head)))


def receive_entries(call: Call) -> Acknowledgement:
    member = writer_of(call)
    key, login = _chain_key(call, member), member.user.login
    vetted = vet(body_of(call, Batch).entries, INTERFACE_VERSION)
    with call.context.queue.transaction() as transaction:
        taken = take(transaction.session, key, login, vetted, transaction.now)
        remarks = note_receipts(transaction, key.repository_id, login, taken.new_entries)
    return Acknowledgement(
        position=Position(**dict(taken.head)),
        stored=taken.stored,
        held=vetted.held,
        remarks=remarks,
    )


def _chain_key(call: Call, member: Member) -> ChainKey:
    return ChainKey(member.repository.id, member.user.id, id_in_path(call, "clone"))
