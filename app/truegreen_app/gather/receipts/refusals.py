"""The words for each way in which a token, an artifact, a receipt or a reuse is refused."""

from http import HTTPStatus

from truegreen_app.refusals import RefusedError, UnavailableError
from truegreen_core.verdict.findings import quote
from truegreen_core.verdict.remedies import START_A_RUN

OTHER_BASE = "receipt-other-base"
GITHUB_BEHIND = "github-behind"
JOB_UNKNOWN = "receipt-job-unknown"
ARTIFACT_LIMIT = "artifact-limit"
ARTIFACT_MISSING = "artifact-missing"

_UNEDITED = "Re-run the job, and let the Action send what it recorded, unedited."
_OWN_CHECKOUT = "Let actions/checkout take its default `ref`, and commit nothing before the step."
_NEW_TOKEN = "Request a new token for each request, just before sending it."
_RUN_IT = "Re-run the job, so that it executes the check."


def no_audience() -> RefusedError:
    return UnavailableError(
        "public-url-unset",
        "The App has no public address, so it cannot tell which tokens are meant for it.",
        "Ask its admin to set TRUEGREEN_PUBLIC_URL.",
    )


def issuer_away() -> RefusedError:
    return UnavailableError("issuer-unavailable", "The App cannot read the issuer's keys.")


def token_invalid() -> RefusedError:
    return _of_token(
        "token-invalid",
        "The token is not one that the App's OIDC issuer signed for a job.",
        "Send the job's OIDC token. An admin can compare TRUEGREEN_OIDC_ISSUER with its `iss`.",
    )


def token_expired() -> RefusedError:
    return _of_token("token-expired", "The token has expired, or is not valid yet.", _NEW_TOKEN)


def token_audience(audience: str) -> RefusedError:
    cause = "The token is meant for another audience."
    return _of_token("token-audience", cause, f"Set `app-url` to exactly {quote(audience)}.")


def token_replayed() -> RefusedError:
    return _of_token("token-replayed", "The token has been used before.", _NEW_TOKEN)


def token_disagrees(about: str) -> RefusedError:
    cause = f"The token and GitHub's record of its run disagree about the {about}."
    return _of_token("token-run-mismatch", cause, "Re-run the job.")


def _of_token(code: str, cause: str, remedy: str) -> RefusedError:
    return RefusedError(code, cause, remedy, HTTPStatus.UNAUTHORIZED)


def not_installed() -> RefusedError:
    return RefusedError(
        "repository-not-installed",
        "The App is not installed on this repository.",
        "Install it there, or take `app-url` out of the step.",
        HTTPStatus.FORBIDDEN,
    )


def not_shown_yet(what: str) -> RefusedError:
    cause = f"GitHub's API does not show {what} yet."
    return UnavailableError(GITHUB_BEHIND, cause, "Try again in a moment, or re-run the job.")


def event_refused(event: str) -> RefusedError:
    return RefusedError(
        "receipt-event-refused",
        f"A run on {quote(event)} does not test the commit that it belongs to.",
        "Run the check on `pull_request`, `push`, `merge_group` or `workflow_dispatch`.",
    )


def names_another(what: str, claimed: object, actual: object) -> RefusedError:
    cause = f"The receipt names {what} {quote(claimed)}, but came from {quote(actual)}."
    return RefusedError(f"receipt-other-{what}", cause, _UNEDITED)


def job_unknown(attempt: int) -> RefusedError:
    cause = f"The receipt names no single job of attempt {attempt} of its run."
    return RefusedError(JOB_UNKNOWN, cause, _UNEDITED)


def other_commit(commit: str, head_sha: str, *, may_be_merge: bool) -> RefusedError:
    wanted = quote(head_sha[:12]) + (" or a test merge of it" if may_be_merge else "")
    cause = f"The job had {quote(commit[:12])} checked out, but its run is for {wanted}."
    return RefusedError("receipt-other-commit", cause, _OWN_CHECKOUT)


def other_base(commit: str, parent: str) -> RefusedError:
    return RefusedError(
        OTHER_BASE,
        f"The test merge {quote(commit[:12])} is built on {quote(parent[:12])},"
        " which is not on the pull request's base branch.",
        f"Start a new run: {START_A_RUN}. A re-run tests the same merge.",
    )


def other_tree(claimed: str | None, commit: str, tree: str) -> RefusedError:
    cause = (
        f"The receipt names the clean tree {quote((claimed or '')[:12])},"
        f" but {quote(commit[:12])} has the tree {quote(tree[:12])}."
    )
    return RefusedError("receipt-other-tree", cause, _UNEDITED)


def other_check(name: str, key: str) -> RefusedError:
    cause = f"The receipt has the definition of {quote(name)}, but not its {quote(key)}."
    return RefusedError("receipt-other-check", cause, _UNEDITED)


def id_taken(receipt_id: str) -> RefusedError:
    cause = f"The id {quote(receipt_id)} belongs to a receipt with other content or another sender."
    return RefusedError("receipt-id-taken", cause, _UNEDITED, HTTPStatus.CONFLICT)


def reuse_refused(check: str, why: str) -> RefusedError:
    return RefusedError("reuse-refused", f"{quote(check)} cannot be reused: {why}.", _RUN_IT)


def newer_format() -> RefusedError:
    return RefusedError(
        "receipt-version-unknown",
        "The receipt has a newer format than this version of Truegreen knows.",
        "Upgrade the App, or use the release of the Action that matches it.",
    )


def unreadable(where: str, fault: str) -> RefusedError:
    cause = f"The submission cannot be read at {quote(where)}: {quote(fault)}."
    return RefusedError("receipt-unreadable", cause, _UNEDITED)


def artifact_too_large(limit: int) -> RefusedError:
    cause = f"The artifact is larger than {limit:,} bytes, packed or unpacked."
    return RefusedError("artifact-too-large", cause, "Run fewer checks in one step.")


def artifact_unreadable(file: str) -> RefusedError:
    return RefusedError(
        "artifact-unreadable",
        f"The artifact is no readable zip file that holds one {quote(file)}.",
        "Leave artifact names that start with `truegreen-receipts-` to the Action.",
    )


def artifact_corrupt() -> RefusedError:
    cause = "The artifact's content does not match the digest that GitHub lists for it."
    return RefusedError("artifact-corrupt", cause, "Re-run the job.")


def artifact_expired() -> RefusedError:
    cause = "The artifact had expired before the App could read it."
    return RefusedError("artifact-expired", cause, "Re-run the job, or push a commit.")


def artifact_missing() -> RefusedError:
    cause = "GitHub lists the artifact, but does not have it for download."
    return RefusedError(ARTIFACT_MISSING, cause, "Wait two minutes, in which the App looks again.")


def artifact_limit(count: int, size: int) -> RefusedError:
    return RefusedError(
        ARTIFACT_LIMIT,
        f"The run has over {count:,} artifacts with receipts, or over {size:,} bytes of them."
        " This one and the rest were not read.",
        "Run several checks in one step, or send the receipts directly with `app-url`.",
    )
