"""Whether to tell the author of a blocked change how to exempt a job."""

import re

from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.plan import PlannedJob, leaves
from truegreen_core.workflows.tracing import Keys

_TESTS = re.compile(
    r"(?<!la)(?<!at)(?<!fas)test|(?<![a-z])(tox|nox|r?spec|jest|mocha|phpunit|pest|e2e|truegreen"
    r"|(mvnw?|gradlew?|make) (verify|check))(?![a-z])",
    re.IGNORECASE,
)


def extendable_ignore_list(expectation: Expectation, keys: Keys = ()) -> tuple[str, ...] | None:
    """None where the job, or with no keys the workflow, runs tests or cannot be ignored."""
    policy = expectation.scope.policy
    covered = (job for job, leg in leaves(expectation.jobs) if leg.keys[: len(keys)] == keys)
    if policy.must_run(expectation.file, keys) or any(map(_runs_tests, covered)):
        return None
    return policy.workflows.ignore


def _runs_tests(job: PlannedJob) -> bool:
    steps = (step for version in job.versions for step in version.job.steps)
    texts = (*job.keys, *(step.uses or step.run or "" for step in steps))
    return any(map(_TESTS.search, texts))
