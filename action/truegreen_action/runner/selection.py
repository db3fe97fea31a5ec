"""The checks that can run on this machine at all."""

from truegreen_action.runner.workspace import Workspace


def default_checks(workspace: Workspace) -> list[str]:
    """All that can run before a deployment."""
    return [name for name, check in workspace.policy.checks.items() if not check.post_deploy]
