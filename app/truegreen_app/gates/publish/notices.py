"""What the check says when the App cannot give a verdict. Each waits, so nothing merges."""

from truegreen_app.github.errors import (
    ForbiddenError,
    GitHubError,
    NotFoundError,
    RateLimitedError,
    RejectedError,
    UnreachableError,
)
from truegreen_core.verdict.findings import Effect, Finding, quote
from truegreen_core.verdict.verdict import State, Verdict

_RETRIES = "Nothing to do: Truegreen tries again by itself."


def github_is_behind() -> Verdict:
    return _waiting(
        "github-behind",
        "GitHub's API has not caught up with this commit's latest events",
        found="A pass has to rest on the current state.",
        remedy=_RETRIES,
    )


def cannot_evaluate(error: Exception) -> Verdict:
    if isinstance(error, ForbiddenError):
        return _waiting(
            "github-forbidden",
            "GitHub does not let Truegreen read the evidence",
            found=quote(error),
            remedy="Ask the App's admin to run `truegreen-app doctor` and grant what it lists.",
        )
    if isinstance(error, RateLimitedError):
        return _unavailable(
            "The App's hourly rate limit is nearly spent, and this commit may have changed."
        )
    if isinstance(error, NotFoundError):
        return _unavailable(
            quote(error),
            "Truegreen tries again by itself. If this stays, give that line to the App's"
            " admin, who can check its access with `truegreen-app doctor`.",
        )
    if isinstance(error, UnreachableError):
        return _unavailable(
            quote(error),
            f"Truegreen tries again by itself. If this stays, tell the App's admin: {error.remedy}",
        )
    if isinstance(error, GitHubError) and not isinstance(error, RejectedError):
        # The cause stays out of the text: each variation of an outage would cost a write.
        return _unavailable("Several attempts in a row failed.")
    return _waiting(
        "evaluation-failed",
        "Truegreen failed while judging this commit",
        found=f"It met an internal error ({quote(type(error).__name__)}), and will try again.",
        remedy="If this stays, ask the App's admin to look for this commit's id in its log.",
    )


def _unavailable(found: str, remedy: str = _RETRIES) -> Verdict:
    headline = "Truegreen cannot read the evidence from GitHub"
    return _waiting("github-unavailable", headline, found=found, remedy=remedy)


def _waiting(code: str, headline: str, *, found: str, remedy: str) -> Verdict:
    finding = Finding(code=code, effect=Effect.WAITS, headline=headline, found=found, remedy=remedy)
    return Verdict(state=State.WAITING, title=f"Waiting: {headline}", findings=(finding,))
