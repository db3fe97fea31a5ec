"""`POST /api/v1/receipts`: a job hands in its receipts, and proves by OIDC which job it is."""

from truegreen_app.evidence.lookup import StoredEvidence, evidence_url
from truegreen_app.evidence.recording import enqueue_after_posting, record_submission
from truegreen_app.evidence.scopes import with_scopes
from truegreen_app.evidence.token_senders import sender_of_token
from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.binding import Bound, bind
from truegreen_app.gather.receipts.policy_context import policy_contexts_of
from truegreen_app.gather.receipts.submissions import read_submission
from truegreen_app.store.evidence.tokens import spend_token
from truegreen_app.web.api.frame import Call
from truegreen_core.exchange.refusal import Reply
from truegreen_core.facts.evidence import Trust
from truegreen_core.gates.completeness.expectations import Scope


class AcceptedReceipt(Reply):
    id: str
    trust: Trust
    is_new: bool
    url: str


class Accepted(Reply):
    head_sha: str
    receipts: tuple[AcceptedReceipt, ...]
    reuses: int


def receive_receipts(call: Call) -> Accepted:
    context, claims = call.context, call.verify_job()
    submission = read_submission(call.body)
    client = call.client(claims.repository_id)
    sender = sender_of_token(client, claims, submission.job, context.clock())
    source = StoredEvidence(context, client)

    def bind_in(scopes: tuple[Scope, ...]) -> Bound:
        policy_contexts = policy_contexts_of(source, sender.run, scopes, claims.pull_number)
        return bind(source, submission, sender, policy_contexts)

    bound = with_scopes(context, client, sender.run.head_sha, bind_in)
    with context.queue.transaction() as transaction:
        if not spend_token(transaction.session, claims.iss, claims.jti, claims.exp):
            raise refusals.token_replayed()
        recorded = record_submission(transaction, client.id, bound, via="oidc")
        enqueue_after_posting(transaction, client.id, recorded, sender)
    new_ids = {each.receipt.id for each in recorded.evidence}
    return Accepted(
        head_sha=sender.run.head_sha,
        receipts=tuple(
            AcceptedReceipt(
                id=each.receipt.id,
                trust=each.trust,
                is_new=each.receipt.id in new_ids,
                url=evidence_url(context.settings, client.id, each),
            )
            for each in bound.evidence
        ),
        reuses=len(bound.reuses),
    )
