"""What the App hands to a signed-in user's planner, and what a reviewer hands back."""

from pydantic import Field

from truegreen_core.exchange.refusal import Reply
from truegreen_core.exchange.sync import ID_PATTERN
from truegreen_core.facts.decisions import Request
from truegreen_core.facts.evidence import Evidence, Reuse
from truegreen_core.model import Frozen, GitId
from truegreen_core.receipts.bounds import Name, Note

# All under a repository's route.
BUNDLE_ROUTE = "/bundle"
REQUESTS_ROUTE = "/pulls/{number}/requests"
PARENT_POLICY_ROUTE = "/parent-policy"

MAX_INPUTS = 60  # in one query, so that its address stays within what proxies take


class BundleQuery(Frozen):
    """The pull request is `pull`, else the open one of `branch`, else of `commit`."""

    pull: int | None = Field(None, gt=0, lt=2**53)
    branch: str | None = Field(None, max_length=1000, pattern=r"^[^\x00]+$")
    commit: GitId | None = None
    inputs: tuple[Name, ...] = Field((), max_length=MAX_INPUTS)  # each as CHECK:DIGEST


class PullStanding(Reply):
    """A pull request, and the check that GitHub shows on its head."""

    number: int
    head_sha: GitId
    is_open: bool
    is_proven: bool
    title: str = ""  # of the check; empty if there is none yet
    url: str = ""


class Bundle(Reply):
    version: int = 1
    user: str  # who asked
    pulls: tuple[PullStanding, ...] = ()
    evidence: tuple[Evidence, ...] = ()  # failures too, and without output
    reuses: tuple[Reuse, ...] = ()  # by the jobs on the pull requests' heads
    requests: tuple[Request, ...] = ()  # each reviewer's latest request for each target


class RequestChange(Frozen):
    id: str = Field(pattern=f"^{ID_PATTERN}$")  # sending it again changes nothing
    target: Name = Field(min_length=1)
    reason: Note = ""
    withdrawn: bool = False


class ParentQuery(Frozen):
    extends: str = Field(max_length=2000)


class ParentPolicy(Reply):
    content: str
