"""Releases and deployments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from truegreen_simulator.payloads.accounts import Json, identity, links, user
from truegreen_simulator.payloads.actions import run_url

if TYPE_CHECKING:
    from truegreen_simulator.state.releases import Deployment
    from truegreen_simulator.state.repository import Repository


def release(repo: Repository, tag: str) -> Json:
    number, now = repo.github.next_id(), repo.github.clock.stamp()
    url = f"{repo.url}/releases/{number}"
    return {
        **identity("RE", number),
        "tag_name": tag,
        "name": tag,
        "target_commitish": repo.default_branch,
        "body": None,
        "draft": False,
        "prerelease": False,
        "immutable": False,
        "author": user(repo.github, "maintainer"),
        "assets": [],
        "created_at": now,
        "updated_at": now,
        "published_at": now,
        "url": url,
        "html_url": f"{repo.html_url}/releases/tag/{tag}",
        **links(url, "assets upload tarball zipball"),
    }


def deployment(made: Deployment) -> Json:
    repo, trigger = made.run.repository, made.run.trigger
    url = f"{repo.url}/deployments/{made.id}"
    return {
        **identity("DE", made.id),
        "sha": trigger.head_sha,
        "ref": trigger.head_branch,
        "task": "deploy",
        "payload": {},
        "environment": made.environment,
        "original_environment": made.environment,
        "description": None,
        "creator": user(repo.github, trigger.actor),
        "created_at": made.created_at,
        "updated_at": made.created_at,
        "url": url,
        "statuses_url": f"{url}/statuses",
        "repository_url": repo.url,
    }


def protection_rule_event(made: Deployment) -> Json:
    trigger = made.run.trigger
    return {
        "action": "requested",
        "environment": made.environment,
        "event": trigger.event,
        "sha": trigger.head_sha,
        "ref": trigger.head_branch,
        "deployment_callback_url": f"{run_url(made.run)}/deployment_protection_rule",
        "deployment": deployment(made),
        "pull_requests": [],
    }
