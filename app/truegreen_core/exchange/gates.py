"""How a job or a user asks for a gate's verdict on a commit."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from truegreen_core.exchange.refusal import Reply
from truegreen_core.model import GitId

GateName = Literal["merge", "release", "deployment", "post-deploy"]

# For a job. A user puts `REPOSITORY_ROUTE` before `VERDICT_ROUTE`.
VERDICT_ROUTE = "/verdict"
JOB_VERDICT_ROUTE = "/api/v1" + VERDICT_ROUTE


class VerdictQuery(Reply):
    gate: GateName
    commit: GitId | None = None  # a job's default is its run's commit
    # Which deployment `post-deploy` is about: the commit's latest to this environment, or this id.
    environment: Annotated[str, StringConstraints(max_length=255)] | None = None
    deployment: int | None = None


class ShownFinding(Reply):
    code: str
    effect: str
    headline: str
    found: str = ""
    remedy: str = ""
    url: str = ""
    check: str | None = None


class GateVerdict(Reply):
    gate: str
    commit: GitId
    deployment: str | None = None
    state: str
    title: str
    findings: tuple[ShownFinding, ...] = ()
