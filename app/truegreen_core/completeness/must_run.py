"""Finds `must-run` entries that protect nothing, as after a typo or a renamed job."""

import posixpath
from collections.abc import Iterator

from truegreen_core.completeness.expectations import Scope, principal_expectation
from truegreen_core.completeness.plan import leaves
from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.selectors import Selector, parse_selector
from truegreen_core.verdict.findings import Finding
from truegreen_core.wording import jobs as words


def unmatched_must_run(scope: Scope) -> Iterator[Finding]:
    """Only notes, since an inherited policy may name jobs that this repository lacks."""
    for entry in scope.policy.workflows.must_run:
        selector = parse_selector(entry)
        if not any(_may_name_a_job(selector, scope, path) for path in scope.merged.workflow_paths):
            yield words.must_run_unmatched(entry)


def _may_name_a_job(selector: Selector, scope: Scope, path: str) -> bool:
    file = posixpath.basename(path)
    if not selector.lies_within(file, ()):
        return False
    try:
        jobs = principal_expectation(scope, path).jobs
    except InvalidFileError:
        return True
    return any(
        selector.covers(file, leg.keys)
        # The jobs of a called workflow that cannot be read are unknown.
        or (job.versions[0].job.uses and selector.lies_within(file, leg.keys))
        for job, leg in leaves(jobs)
    )
