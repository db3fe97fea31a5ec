"""`POST /api/v1/reuse`: a job asks which of its checks it may leave out."""

from truegreen_app.evidence.advice import Adviser
from truegreen_app.evidence.lookup import StoredEvidence
from truegreen_app.evidence.scopes import with_scopes
from truegreen_app.evidence.token_senders import sender_of_token
from truegreen_app.gather.receipts.binding import policy_context_of_commit
from truegreen_app.gather.receipts.policy_context import policy_contexts_of
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import body_of
from truegreen_core.exchange.reuse import Answer, Question
from truegreen_core.gates.completeness.expectations import Scope


def advise_job(call: Call) -> Answer:
    """Say which of a job's checks are proven already. Nothing is stored, and no token spent."""
    context, claims = call.context, call.verify_job()
    question = body_of(call, Question)
    client = call.client(claims.repository_id)
    sender = sender_of_token(client, claims, question.job, context.clock())
    source = StoredEvidence(context, client)

    def advise(scopes: tuple[Scope, ...]) -> Answer:
        candidates = policy_contexts_of(source, sender.run, scopes, claims.pull_number)
        policy_context = policy_context_of_commit(client, sender.run, candidates, question.commit)
        # A run on the default branch is no pull request's, even if one has the same head.
        scopes = scopes if policy_context.base_tip else ()
        return Answer(advice=Adviser(source, sender, policy_context, scopes, question).advise())

    return with_scopes(context, client, sender.run.head_sha, advise)
