"""One command with its sender's permission, and what carrying it out leaves behind."""

from dataclasses import dataclass
from typing import Any

from truegreen_app.background.context import Context
from truegreen_app.github.client import RepositoryClient
from truegreen_app.store.subjects.decisions import CommandRow
from truegreen_core.facts.decisions import Decision, RefusedCommand
from truegreen_core.history.gate_events import CommandRefused, PersonActed

# What a command leaves for one pull request: a fact for the rules, and an entry for the ledger.
Outcome = tuple[Decision | None, PersonActed]


class RefusedError(Exception):
    """Its text tells the sender why, and what to do."""


@dataclass(frozen=True)
class AuthorisedCommand:
    context: Context
    client: RepositoryClient
    command: CommandRow
    head_sha: str
    numbers: tuple[int, ...]  # none on a merge group
    permission: str

    @property
    def decision(self) -> Decision:
        return Decision(
            user=self.command.sender,
            permission=self.permission,
            head_sha=self.head_sha,
            decided_at=self.command.sent_at,
        )

    def acted(self, number: int | None) -> dict[str, Any]:
        who = self.decision.model_dump(exclude={"decided_at"})
        return {**who, "pull_request": number, "via": self.command.via}

    def require_write_access(self) -> None:
        if not self.decision.by_writer:
            raise RefusedError("It takes write access to the repository.")


def refuse(authorised: AuthorisedCommand, cause: str) -> list[Outcome]:
    command = authorised.command
    name = f"/truegreen {command.name}".strip() if command.via == "comment" else command.name
    refused = RefusedCommand(**dict(authorised.decision), command=name, cause=cause)
    return [
        (refused, CommandRefused(**authorised.acted(number), command=name, cause=cause))
        for number in authorised.numbers or (None,)
    ]
