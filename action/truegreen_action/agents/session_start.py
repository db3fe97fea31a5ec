"""The commit on which an agent's session began. On the trunk nothing else shows its work."""

from truegreen_action.agents.state import SESSIONS_REMEMBERED, read_state, write_state
from truegreen_action.git.repository import Repository

_STATE = "starts-1"


def note_start(repository: Repository, session: str) -> None:
    starts = read_state(repository, _STATE)
    if session not in starts:
        starts[session] = repository.head()
        write_state(repository, _STATE, dict(list(starts.items())[-SESSIONS_REMEMBERED:]))


def start_of(repository: Repository, session: str) -> str | None:
    return read_state(repository, _STATE).get(session)
