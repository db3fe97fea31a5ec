"""The parts of GitHub's replies that several endpoints, and webhooks, share."""

from pydantic import BaseModel, ConfigDict


class Reply(BaseModel):
    """Reads only the fields that it names, so that GitHub may add and drop others."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


class Identified(Reply):
    id: int


class User(Reply):
    login: str
    type: str = "User"


class RepositoryReply(Reply):
    id: int
    full_name: str
    default_branch: str = ""
    private: bool = False
    archived: bool = False


def login_of(user: User | None) -> str:
    """GitHub shows a deleted account as `ghost`, or as nothing."""
    return user.login if user else "ghost"
