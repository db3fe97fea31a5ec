"""The Actions OIDC issuer."""

from __future__ import annotations

import time
import uuid
from typing import TYPE_CHECKING

import jwt
from jwt.algorithms import RSAAlgorithm

from truegreen_simulator import keys
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.grants import Codes

if TYPE_CHECKING:
    from truegreen_simulator.state.jobs import Job
    from truegreen_simulator.state.world import World

TOKEN_SECONDS = 300
JOB_SECONDS = 6 * 3600


class Issuer:
    def __init__(self, github: World) -> None:
        self.github = github
        self.requesters: Codes[Job] = Codes(github.clock, JOB_SECONDS)
        self.key_ids = ["oidc-1"]
        self.key_set_requests = 0

    def rotate_key(self, *, keep_old: bool = True) -> None:
        number = int(self.key_ids[-1].removeprefix("oidc-")) + 1
        self.key_ids = [*(self.key_ids if keep_old else []), f"oidc-{number}"]

    def key_set(self) -> Json:
        self.key_set_requests += 1
        return {"keys": [_public_key(key_id) for key_id in self.key_ids]}

    def token(self, job: Job, audience: str | None = None, **changed: object) -> str:
        """A signed token for the job. `changed` replaces claims, and None removes one."""
        now = int(time.time())  # verifiers compare with real time
        standard = {
            "iss": self.github.oidc_issuer,
            "aud": audience or f"{self.github.url}/{job.run.repository.owner}",
            "jti": str(uuid.uuid4()),
            "iat": now,
            "nbf": now - TOKEN_SECONDS,
            "exp": now + TOKEN_SECONDS,
        }
        claims = {**standard, **job_claims(job), **changed}
        present = {name: value for name, value in claims.items() if value is not None}
        key_id = self.key_ids[-1]
        return jwt.encode(present, keys.rsa_key(key_id), "RS256", {"kid": key_id})


def _public_key(key_id: str) -> Json:
    numbers = RSAAlgorithm.to_jwk(keys.rsa_key(key_id).public_key(), as_dict=True)
    return {
        "kty": "RSA",
        "alg": "RS256",
        "use": "sig",
        "kid": key_id,
        "n": numbers["n"],
        "e": numbers["e"],
    }


def job_claims(job: Job) -> dict[str, str]:
    """Ids and counters are strings, as in GitHub's tokens."""
    run, github = job.run, job.github
    repo, trigger = run.repository, run.trigger
    pull = trigger.payload.get("pull_request")
    workflow_ref = f"{repo.full_name}/{run.workflow.path}@{trigger.ref}"
    claims = {
        "sub": f"repo:{repo.full_name}:" + ("pull_request" if pull else f"ref:{trigger.ref}"),
        "repository": repo.full_name,
        "repository_id": repo.id,
        "repository_owner": repo.owner,
        "repository_owner_id": github.account(repo.owner).id,
        "repository_visibility": "private" if repo.private else "public",
        "sha": trigger.sha,
        "ref": trigger.ref,
        "ref_type": "tag" if trigger.ref.startswith("refs/tags/") else "branch",
        "ref_protected": "false",
        "head_ref": pull["head"]["ref"] if pull else "",
        "base_ref": pull["base"]["ref"] if pull else "",
        "event_name": trigger.event,
        "run_id": run.id,
        "run_number": run.number,
        "run_attempt": job.attempt,
        "check_run_id": job.id,
        "workflow": run.workflow.name,
        "workflow_ref": workflow_ref,
        "workflow_sha": trigger.sha,
        "job_workflow_ref": workflow_ref,
        "job_workflow_sha": trigger.sha,
        "runner_environment": "self-hosted" if "self-hosted" in job.labels else "github-hosted",
        "actor": trigger.actor,
        "actor_id": github.account(trigger.actor).id,
    }
    for deployment in repo.deployments:
        if deployment.run is run and deployment.state == "approved":
            claims["environment"] = deployment.environment
            claims["sub"] = f"repo:{repo.full_name}:environment:{deployment.environment}"
    return {name: str(value) for name, value in claims.items()}
