"""What a tag, a release and a deployment's request change in the store."""

import re
from collections.abc import Callable

from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.stage_triggers import note_deployment
from truegreen_app.github.replies import Identified, Reply
from truegreen_app.service.webhooks.payloads import RepositoryPayload
from truegreen_app.store.gates.deployments import DeploymentRow
from truegreen_core.model import GitId

# The event has no run id. Nothing else is taken from this address: the answer goes to the API.
_RUN_IN_CALLBACK = re.compile(r"/actions/runs/([0-9]{1,18})/deployment_protection_rule$")


class _Release(Reply):
    tag_name: str


class ReleasePayload(RepositoryPayload):
    release: _Release


class _Deployment(Identified):
    sha: GitId


class ProtectionRulePayload(RepositoryPayload):
    environment: str = ""
    sha: GitId | None = None
    deployment_callback_url: str = ""
    deployment: _Deployment | None = None


def tag_named(repository_id: int, tag: str) -> Callable[[Transaction], None]:
    return lambda transaction: transaction.enqueue(
        BackgroundJob(BackgroundKind.RESOLVE_TAG, repository_id, tag)
    )


def release(payload: ReleasePayload, _: object) -> Callable[[Transaction], None] | None:
    is_published = payload.action == "published"
    return tag_named(payload.repository.id, payload.release.tag_name) if is_published else None


def protection_rule(
    payload: ProtectionRulePayload, _: object
) -> Callable[[Transaction], None] | None:
    run, deployment = _RUN_IN_CALLBACK.search(payload.deployment_callback_url), payload.deployment
    head_sha = deployment.sha if deployment else payload.sha
    if payload.action != "requested" or not (run and head_sha and payload.environment):
        return None
    request = DeploymentRow(
        repository_id=payload.repository.id,
        run_id=int(run[1]),
        environment=payload.environment,
        id=deployment.id if deployment else 0,
        head_sha=head_sha,
    )
    return lambda transaction: note_deployment(transaction, request)
