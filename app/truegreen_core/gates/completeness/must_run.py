"""Finds `must-run` entries that no run of this head can honour."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from truegreen_core.errors import InvalidFileError
from truegreen_core.gates.completeness.expectations import Expectation, Scope, principal_expectation
from truegreen_core.gates.completeness.plan import leaves
from truegreen_core.gates.completeness.runs import Report
from truegreen_core.gates.completeness.words import jobs as words
from truegreen_core.gates.completeness.words.jobs import JobLabel
from truegreen_core.policy.selectors import Selector, parse_selector
from truegreen_core.verdict.findings import Finding


def gained_must_run(expectation: Expectation, report: Report) -> Iterator[Finding]:
    """What the base gained is excused as too new for this head, unless it must run."""
    scope, file = expectation.scope, expectation.file
    if not scope.policy.must_run(file) or report.blocks or report.waits:
        return
    merged = replace(expectation, sources=(scope.merged,))
    if not merged.is_required:
        return
    head = replace(expectation, sources=(scope.revisions.head,))
    try:
        known = {leg.keys for _, leg in leaves(head.jobs)} if head.may_start else set()
    except InvalidFileError:  # Then only the base's repaired version was expected.
        return
    known |= {job.label.keys for job in report.executed}
    for job, leg in leaves(merged.jobs):
        if leg.keys not in known and scope.policy.must_run(file, leg.keys):
            known.add(leg.keys)
            yield words.gained_must_run(JobLabel(job.name, file, leg.keys), scope.subject.base_ref)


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
        jobs = replace(principal_expectation(scope, path), sources=(scope.merged,)).jobs
    except InvalidFileError:
        return True
    return any(
        selector.covers(file, leg.keys)
        # The jobs of a called workflow that cannot be read are unknown.
        or (job.versions[0].job.uses and selector.lies_within(file, leg.keys))
        for job, leg in leaves(jobs)
    )
