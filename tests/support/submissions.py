"""What an honest job would hand in, made from real git data, and the two ways to send it.

job = pull.start_run("ci.yml", ["test"]).job("test")
upload(job, submission(job, receipt_of(job, check="unit")))   # or post(gate, job, …)
"""

import json
import os
import re
import subprocess

import httpx

from tests.support.evidence import SETUP
from truegreen_core.exchange.submission import (
    ARTIFACT_FILE,
    ARTIFACT_PREFIX,
    RECEIPTS_ROUTE,
    JobClaim,
    ReuseClaim,
    Submission,
)
from truegreen_core.policy.inputs.digest import input_digests, whole_tree_digest
from truegreen_core.policy.inputs.listing import TreeFile
from truegreen_core.policy.load import load_policy
from truegreen_core.policy.policy import DEFAULT_PATH, Check
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.receipts.test_set import TestSet

WORKFLOW_PATH = ".github/workflows/ci.yml"
WORKFLOW = """\
on: [pull_request, merge_group]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: acme/truegreen@v1
        with: {run: pytest}
"""
POLICY = """\
no-impact: ["docs/**"]
checks:
  unit: {run: pytest, inputs: ["src/**"]}
gates:
  merge: [unit]
"""
FILES = {WORKFLOW_PATH: WORKFLOW, DEFAULT_PATH: POLICY, "src/app.py": "a = 1\n"}

_ENDINGS = {
    "pass": (0, TestSet(passed=3)),
    "fail": (1, TestSet(passed=2, failed=1)),
    "zero_tests": (0, TestSet()),
}
_http = httpx.Client(trust_env=False, timeout=30)


def _git(repository, *words):
    folder = repository.clone_url.removeprefix("file://")
    done = subprocess.run(["git", "-C", folder, *words], capture_output=True, check=True)
    return done.stdout.decode()


def tree_of(repository, commit):
    return _git(repository, "rev-parse", f"{commit}^{{tree}}").strip()


def policy_at(repository, commit):
    return load_policy(DEFAULT_PATH, _git(repository, "show", f"{commit}:{DEFAULT_PATH}").encode())


def digest_of(repository, commit, check):
    """As the command computes it, from git's own listing."""
    listed = _git(repository, "ls-tree", "-rz", commit).split("\0")[:-1]
    entries = (re.split("[ \t]", entry, maxsplit=3) for entry in listed)
    files = [TreeFile(path, mode, blob) for mode, _, blob, path in entries]

    def read_link(link):
        return _git(repository, "cat-file", "blob", link.blob)

    return input_digests(policy_at(repository, commit), files, [check], read_link)[check]


def receipt_of(job, outcome="pass", *, check=None, at=None, **changes):
    """For the commit that the job checks out, or for the commit `at`."""
    repository, commit = job.run.repository, at or job.run.trigger.sha
    tree = tree_of(repository, commit)
    defined = policy_at(repository, commit).checks[check] if check else Check(run="pytest")
    returncode, tests = _ENDINGS.get(outcome, _ENDINGS["pass"])
    fields = {
        "id": os.urandom(16).hex(),
        "check": check,
        "definition": defined.definition if check else None,
        "variant": job.key,
        "kind": defined.kind,
        "command": defined.run,
        "min_tests": defined.min_tests,
        "outcome": outcome,
        "returncode": returncode,
        "tests": tests,
        "duration_ms": 90_000,
        "started_at": job.github.clock.now(),
        "output_tail": "the end of the output",
        "commit": commit,
        "tree_before": tree,
        "tree_after": tree,
        "inputs_digest": digest_of(repository, commit, check) if check else whole_tree_digest(tree),
        "setup": SETUP if check else None,
    }
    return RunReceipt(**fields | changes)


def reuse_of(job, original, **changes):
    fields = {"check": original.check, "variant": original.variant, "original": original.id}
    return ReuseClaim(**fields | {"commit": job.run.trigger.sha} | changes)


def submission(job, *items, **changed_claims):
    claim = {
        "repository_id": job.run.repository.id,
        "run_id": job.run.id,
        "run_attempt": job.attempt,
        "check_run_id": job.id,
        "runner_name": "GitHub Actions 1",
        "key": job.key,
    }
    return Submission(
        job=JobClaim(**claim | changed_claims),
        receipts=[item for item in items if isinstance(item, RunReceipt)],
        reuses=[item for item in items if isinstance(item, ReuseClaim)],
    )


def _bytes(sent):
    if isinstance(sent, Submission):
        return sent.model_dump_json().encode()
    return sent if isinstance(sent, bytes) else json.dumps(sent).encode()


def upload(job, sent, *, zipped=True):
    name = f"{ARTIFACT_PREFIX}{job.attempt}-{job.id}-{len(job.run.artifacts)}"
    return job.run.upload_artifact(name, {ARTIFACT_FILE: _bytes(sent)} if zipped else _bytes(sent))


def post(gate, job, sent, token=None):
    """With a new token of the job's, unless one is given."""
    token = gate.github.oidc.token(job, gate.url) if token is None else token
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return _http.post(gate.url + RECEIPTS_ROUTE, content=_bytes(sent), headers=headers)


def started_job(subject, **options):
    return subject.start_run("ci.yml", ["test"], **options).job("test")


def run_check(subject, outcome="pass", check="unit", **options):
    """A finished green run whose job left one receipt as an artifact. Returns the receipt."""
    job = started_job(subject, **options)
    receipt = receipt_of(job, outcome, check=check)
    upload(job, submission(job, receipt))
    job.run.finish()
    return receipt
