"""What to tell the author about a job that blocks, beyond its result."""

import re

from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.plan import PlannedJob, PlannedLeg, leaves
from truegreen_core.gates.completeness.starts import is_fork
from truegreen_core.workflows.naming_tests import names_tests
from truegreen_core.workflows.tracing import Keys

_SECRET = re.compile(r"\bsecrets\.(?!github_token\b)(\w+)", re.IGNORECASE)


def withheld_secrets(expectation: Expectation, leg: PlannedLeg | None) -> list[str]:
    """Those that the job reads, where GitHub gives the run none of the repository's."""
    scope, pull = expectation.scope, expectation.scope.pull
    if pull is None or leg is None or expectation.event == "pull_request_target":
        return []
    if not is_fork(scope.facts, pull) and pull.author != "dependabot[bot]":
        return []
    texts = [*leg.versions[0].site.job.env.values()]
    for step in leg.versions[0].steps:
        texts += [step.run or "", *step.inputs.values(), *step.env.values()]
    return sorted({name for text in texts for name in _SECRET.findall(text)})


def extendable_ignore_list(expectation: Expectation, keys: Keys = ()) -> tuple[str, ...] | None:
    """None where the job, or with no keys the workflow, runs tests or cannot be ignored."""
    policy = expectation.scope.policy
    if expectation.scope.revisions.base_tip.locks("workflows.ignore"):
        return None
    covered = (job for job, leg in leaves(expectation.jobs) if leg.keys[: len(keys)] == keys)
    if policy.must_run(expectation.file, keys) or any(map(_runs_tests, covered)):
        return None
    return policy.workflows.ignore


def _runs_tests(job: PlannedJob) -> bool:
    steps = (step for version in job.versions for step in version.job.steps)
    return names_tests(*job.keys, *(step.uses or step.run or "" for step in steps))
