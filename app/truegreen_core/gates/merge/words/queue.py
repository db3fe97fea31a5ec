"""Remedies for a merge group, which takes no push, no reopening and no override."""

from truegreen_core.verdict.findings import Effect, Finding, quote
from truegreen_core.verdict.remedies import START_A_RUN

_QUEUE_AGAIN = "add the pull request to the merge queue again"
# GitHub drops a group as soon as its check fails, so a re-run comes too late.
_REMEDIES = {
    "job-unfinished": f"To run it again, {_QUEUE_AGAIN}.",
    "run-unfinished": f"To run it again, {_QUEUE_AGAIN}.",
    "job-missing": f"Open the run to see why, then {_QUEUE_AGAIN}.",
    "nothing-verified": (
        f"Make at least one job run on `merge_group`, then {_QUEUE_AGAIN}. A repository that has"
        " nothing to test can say `tests: none` in `.github/truegreen.yml`."
    ),
}


def member_blocked(number: int) -> Finding:
    return Finding(
        code="queued-pull-request-blocked",
        effect=Effect.BLOCKS,
        headline=f"Pull request {quote(f'#{number}')} is blocked",
        expected="Each pull request of the group keeps its own pass.",
        found="Its own Truegreen check fails.",
        remedy=f"Follow the next step in that check, then {_QUEUE_AGAIN}.",
    )


def member_waiting(number: int) -> Finding:
    return Finding(
        code="queued-pull-request-waiting",
        effect=Effect.WAITS,
        headline=f"Pull request {quote(f'#{number}')} is being judged again",
        found="Its own Truegreen check is waiting, as after a re-run.",
    )


def for_merge_group(finding: Finding) -> Finding:
    remedy = _REMEDIES.get(finding.code) or finding.remedy.replace(START_A_RUN, _QUEUE_AGAIN)
    if finding.code == "job-failed":
        remedy = remedy.replace(" once its run is over", "").replace("re-run the job", _QUEUE_AGAIN)
    return finding.model_copy(update={"remedy": remedy})
