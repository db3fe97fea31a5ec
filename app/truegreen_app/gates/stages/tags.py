"""Finds the commit of a tag that a webhook named. Neither event says it reliably."""

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun, NotYetError
from truegreen_app.background.stage_triggers import note_tag

LOOKS = 4


def resolve_tag(context: Context, turn: BackgroundRun) -> None:
    client, tag = context.client(turn.job.owner_id), turn.job.subject
    if client is None:
        return
    if commit := client.releases.tagged_commit(tag):
        with context.queue.work() as work:
            note_tag(work, client.id, tag, commit)
    elif turn.failures + 1 < LOOKS:
        raise NotYetError("GitHub's API does not show the tag.")
