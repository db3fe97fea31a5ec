"""Rulesets, classic protection, and GitHub's own reading of required checks."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.checks import CheckRun
    from truegreen_simulator.state.repository import Repository

SATISFYING = ("success", "neutral", "skipped")
COUNTED_EVENTS = (
    "push",
    "pull_request",
    "pull_request_review",
    "pull_request_target",
    "deployment",
    "deployment_status",
)


class Rules:
    def __init__(self, repository: Repository) -> None:
        self.github = repository.github
        self.repository = repository
        self.rulesets: list[Json] = []
        self.protections: dict[str, Json] = {}
        self.merge_queue_method = "merge"

    @verb
    def add_ruleset(self, ruleset: Json) -> Json:
        """Add a ruleset, written as for GitHub's API."""
        self.rulesets.append({**ruleset, "id": self.github.next_id()})
        return self.rulesets[-1]

    def require(
        self, *names: str, app_id: int | None = None, branch: str = "~DEFAULT_BRANCH"
    ) -> Json:
        """Require checks through a ruleset, pinned to an App if one is given."""
        pin = {"integration_id": app_id} if app_id else {}
        parameters = {
            "strict_required_status_checks_policy": False,
            "required_status_checks": [{"context": name, **pin} for name in names],
        }
        pattern = branch if branch.startswith("~") else f"refs/heads/{branch}"
        return self.add_ruleset(
            {
                "name": "required checks",
                "target": "branch",
                "enforcement": "active",
                "conditions": {"ref_name": {"include": [pattern], "exclude": []}},
                "rules": [{"type": "required_status_checks", "parameters": parameters}],
            }
        )

    @verb
    def protect(self, branch: str, *names: str, app_id: int | None = None) -> None:
        """Require checks through classic branch protection."""
        self.protections[branch] = {
            "strict": False,
            "enforcement_level": "non_admins",
            "contexts": list(names),
            "checks": [{"context": name, "app_id": app_id} for name in names],
        }

    def for_branch(self, branch: str) -> list[Json]:
        source = {"ruleset_source_type": "Repository", "ruleset_source": self.repository.full_name}
        return [
            {**rule, **source, "ruleset_id": ruleset["id"]}
            for ruleset in self.rulesets
            if ruleset["enforcement"] == "active" and self._covers(ruleset, branch)
            for rule in ruleset["rules"]
        ]

    def satisfied(self, branch: str, head: str, names: Iterable[str] | None) -> bool:
        if names is not None:
            return all(self._passes(head, name, None) for name in names)
        classic = self.protections.get(branch, {"checks": []})
        required = [(check["context"], check["app_id"]) for check in classic["checks"]]
        for rule in self.for_branch(branch):
            if rule["type"] == "required_status_checks":
                checks = rule["parameters"]["required_status_checks"]
                required += [(check["context"], check.get("integration_id")) for check in checks]
        return all(self._passes(head, name, app_id) for name, app_id in required)

    def _covers(self, ruleset: Json, branch: str) -> bool:
        aliases = {"~ALL": "*", "~DEFAULT_BRANCH": f"refs/heads/{self.repository.default_branch}"}
        conditions = ruleset["conditions"]["ref_name"]
        included, excluded = (
            any(fnmatchcase(f"refs/heads/{branch}", aliases.get(each, each)) for each in patterns)
            for patterns in (conditions["include"], conditions.get("exclude", []))
        )
        return included and not excluded

    def _passes(self, sha: str, name: str, app_id: int | None) -> bool:
        """The newest check run and the newest status of this name both have to pass."""
        any_source = app_id in (None, -1)
        runs = [
            run.state
            for run in self._counted_check_runs(sha)
            if run.name == name and (any_source or run.app_id == app_id)
        ]
        statuses = [
            status.state
            for status in self.repository.checks.statuses
            if any_source and (status.sha, status.context) == (sha, name)
        ]
        newest = runs[-1:] + statuses[-1:]
        return bool(newest) and all(state in SATISFYING for state in newest)

    def _counted_check_runs(self, sha: str) -> list[CheckRun]:
        newest_runs = {
            (run.workflow.path, run.trigger.event): run
            for run in self.repository.actions.runs.values()
            if run.trigger.head_sha == sha and run.trigger.event in COUNTED_EVENTS
        }
        checks = self.repository.checks
        of_jobs = [checks.of_job(job) for run in newest_runs.values() for job in run.jobs]
        return sorted(checks.on(sha) + of_jobs, key=lambda run: run.id)
