"""Finds the commit of a tag that a webhook named. Neither event says it reliably."""

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun, NotYetError
from truegreen_app.background.stage_triggers import note_tag

MAX_ATTEMPTS = 4


def resolve_tag(context: Context, background_run: BackgroundRun) -> None:
    client, tag = context.client(background_run.job.owner_id), background_run.job.subject
    if client is None:
        return
    if commit := client.releases.tagged_commit(tag):
        with context.queue.transaction() as transaction:
            note_tag(transaction, client.id, tag, commit)
    elif background_run.failures + 1 < MAX_ATTEMPTS:
        raise NotYetError("GitHub's API does not show the tag.")
