"""What the App asks of GitHub, and the ruleset that makes its check binding."""

from dataclasses import dataclass
from typing import Any

from truegreen_core.verdict.check_run import CHECK_NAME

WEBHOOK_PATH = "/webhook"
SIGN_IN_CALLBACK_PATH = "/auth/callback"
REGISTERED_PATH = "/setup/registered"
INSTALLED_PATH = "/setup/installed"


@dataclass(frozen=True)
class Permission:
    key: str
    label: str  # as GitHub's settings page names it
    level: str
    reason: str
    is_optional: bool = False


PERMISSIONS = (
    Permission(
        "actions", "Actions", "write", "Read runs, jobs and artifacts; re-run or start a job."
    ),
    Permission("checks", "Checks", "write", "Publish the check; read other providers' checks."),
    Permission("contents", "Contents", "read", "Read workflows, the policy and what changed."),
    Permission("deployments", "Deployments", "write", "Answer a deployment protection rule."),
    Permission("issues", "Issues", "read", "Hear /truegreen comments on pull requests."),
    Permission(
        "members", "Members", "read", "Optional: read the teams under approvers.", is_optional=True
    ),
    Permission("merge_queues", "Merge queues", "read", "Hear of merge groups."),
    Permission("metadata", "Metadata", "read", "Read a user's role and a branch's rules."),
    Permission("pull_requests", "Pull requests", "read", "Read pull requests and their reviews."),
    Permission(
        "statuses",
        "Commit statuses",
        "write",
        "Read other providers' statuses, and be a required check's source. No status is written.",
    ),
)

EVENTS = (
    "check_run",
    "check_suite",
    "deployment_protection_rule",
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "push",
    "release",
    "repository",
    "status",
    "workflow_job",
    "workflow_run",
)


def app_manifest(public_url: str, browser_url: str | None = None) -> dict[str, Any]:
    """`browser_url` is where the admin reaches the service, if that is not its public address."""
    browser_url = browser_url or public_url
    return {
        "name": "Truegreen",
        "description": "Green only when the evidence for this exact commit is complete.",
        "url": public_url,
        "hook_attributes": {"url": public_url + WEBHOOK_PATH, "active": True},
        "redirect_url": browser_url + REGISTERED_PATH,
        "setup_url": browser_url + INSTALLED_PATH,
        "callback_urls": [public_url + SIGN_IN_CALLBACK_PATH],
        "public": False,
        "default_permissions": {each.key: each.level for each in PERMISSIONS},
        "default_events": list(EVENTS),
    }


def ruleset(app_id: int) -> dict[str, Any]:
    """Without `integration_id`, anyone with write access could report the check as passed."""
    return {
        "name": "Truegreen",
        "target": "branch",
        "enforcement": "active",
        "conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
        "rules": [
            {
                "type": "required_status_checks",
                "parameters": {
                    "strict_required_status_checks_policy": False,
                    "do_not_enforce_on_create": False,
                    "required_status_checks": [{"context": CHECK_NAME, "integration_id": app_id}],
                },
            }
        ],
    }
