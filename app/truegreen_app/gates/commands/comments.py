"""Finds `/truegreen` commands in comments, whether a webhook or the sweep brings them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.background.triggers import note_command
from truegreen_app.gates.merge.recording import UPDATE_LAG
from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.pulls import Comment
from truegreen_app.store.subjects.decisions import CommandRow
from truegreen_app.store.subjects.subjects import PullRequestRow

MAX_COMMANDS = 5
MAX_NAME_LENGTH = 40
MAX_ARGUMENT_LENGTH = 1000
_COMMAND = re.compile(r" {0,3}/truegreen(?:\s+(?P<name>\S+)(?P<argument>.*)|\s*)", re.IGNORECASE)
_MARK = "\ue000"  # a private-use character, which Markdown treats as a letter


@dataclass(frozen=True)
class Written:
    line: int
    name: str
    argument: str


def parse_commands(body: str) -> list[Written]:
    """The commands that start a line of the writer's own prose: not quoted, not code."""
    lines = re.split(r"\r\n?|\n", body.replace(_MARK, "\N{REPLACEMENT CHARACTER}"))
    found = {
        index: match for index, line in enumerate(lines) if (match := _COMMAND.fullmatch(line))
    }
    if not found:
        return []
    # Markdown has too many ways to quote for a pattern, so each line is marked and looked for.
    for index in found:
        lines[index] = lines[index].replace("/", f"{_MARK}{index}{_MARK}", 1)
    prose = "".join(_prose("\n".join(lines)))
    return [
        Written(
            line=index + 1,
            name=(match["name"] or "").lower()[:MAX_NAME_LENGTH],
            argument=(match["argument"] or "").strip()[:MAX_ARGUMENT_LENGTH],
        )
        for index, match in found.items()
        if f"{_MARK}{index}{_MARK}" in prose
    ][:MAX_COMMANDS]


def _prose(markdown: str) -> Iterator[str]:
    for token in MarkdownIt("commonmark").disable("entity").parse(markdown):
        if token.type == "inline" and token.level == 1:
            yield from (child.content for child in token.children or () if child.type == "text")


def commands_in(comment: Comment, repository_id: int, number: int) -> list[CommandRow]:
    """Anyone with write access can edit another's comment, so an edited one commands nothing."""
    is_edited = comment.updated_at not in (None, comment.created_at)
    if is_edited or comment.user is None or comment.user.type != "User":
        return []
    return [
        CommandRow(
            repository_id=repository_id,
            source=f"comment-{comment.id}-{written.line}",
            via="comment",
            name=written.name,
            argument=written.argument,
            sender=comment.user.login,
            sent_at=comment.created_at,
            number=number,
        )
        for written in parse_commands(comment.body or "")
    ]


def read_comments(context: Context, background_run: BackgroundRun) -> None:
    """Recover the commands whose webhooks were lost."""
    client, number = context.client(background_run.job.owner_id), int(background_run.job.subject)
    if client is None:
        return
    with context.database.reading() as session:
        updated_at = session.get_one(PullRequestRow, (client.id, number)).updated_at
    try:
        comments = client.pulls.comments(number)
    except NotFoundError:
        return
    commands = [found for comment in comments for found in commands_in(comment, client.id, number)]
    with context.queue.transaction() as transaction:
        for command in commands:
            note_command(transaction, command)
        # The list can lag behind the pull request's last update, so the next sweep reads it again.
        if transaction.now - updated_at >= UPDATE_LAG:
            transaction.session.get_one(
                PullRequestRow, (client.id, number)
            ).comments_read_at = updated_at
