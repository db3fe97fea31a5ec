"""Why a finding's check or job is required and what it proves, from the verdict's stored facts."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from starlette.responses import Response

from truegreen_app.store.gates.verdicts import load_facts
from truegreen_app.web.pages.frame import Visit, not_found
from truegreen_app.web.pages.gate import stored_verdict
from truegreen_app.web.pages.manual import meaning_of
from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.evidence import CheckInputs
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.expectations import Expectation, Scope, principal_expectation
from truegreen_core.gates.merge.decide import decide_subject
from truegreen_core.gates.merge.scope import settle_scope
from truegreen_core.planning.requests import open_requests, requested_check
from truegreen_core.policy.policy import Check
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import Effect, Finding, quote, quote_some, spans

_JOB_PROVES = (
    "A job that succeeds proves that its steps finished on this commit. It does not show that a"
    " test ran: only a run receipt does."
)
_KIND_PROVES = {
    "test": "A pass proves that at least one test was executed and none failed, on a clean tree.",
    "build": "A pass proves that the build succeeds on a clean tree.",
    "lint": "A pass proves that the linter accepts a clean tree.",
    "format": "A pass proves that the formatter accepts the changed files.",
}


def show_explanation(visit: Visit) -> Response:
    place = visit.number("place")
    with visit.context.database.reading() as session:
        row = stored_verdict(session, visit)
        facts = load_facts(session, row)
    findings = row.verdict.findings
    if not 1 <= place <= len(findings):
        raise not_found()
    finding = findings[place - 1]
    scope = _scope_of(facts, finding) if facts and facts.subjects else None
    check = scope.policy.checks.get(finding.check or "") if scope else None
    reasons: list[str] = []
    proves: list[str] = []
    if scope and check and finding.check:
        reasons = list(_why_the_check(scope, finding.check, check))
        proves = [*map(quote, check.proves), _KIND_PROVES[check.kind.value]]
    if scope and (path := _workflow_of(scope, finding)):
        with suppress(InvalidFileError):  # the finding itself says what is wrong with the file
            reasons += _why_the_workflow(principal_expectation(scope, path), finding)
            proves = proves or [_JOB_PROVES]
    run, job = _job_of(facts, finding) if facts else (None, None)
    return visit.page(
        "explanation",
        row=row,
        finding=finding,
        meaning=meaning_of(finding.code),
        reasons=reasons,
        proves=proves,
        check=check,
        run=run,
        job=job,
    )


def _scope_of(facts: CommitFacts, finding: Finding) -> Scope:
    """Pull requests that share a head can have different bases, and so different policies."""
    first, *others = facts.subjects
    owner = next((s for s in others if finding in decide_subject(facts, s).findings), first)
    return settle_scope(facts, owner).scope


def _why_the_check(scope: Scope, name: str, check: Check) -> Iterator[str]:
    requests = open_requests(scope.pull.requests) if scope.pull else ()
    for request in requests:
        if requested_check(scope.policy, request) == name:
            yield f"{quote(request.user)} requires it, because {quote(request.reason)}."
    if name not in scope.policy.gate(Stage.MERGE):
        yield "The policy does not list it under `gates.merge`."
        return
    yield f"The policy lists {quote(name)} under `gates.merge`."
    inputs = scope.subject.inputs.get(name, CheckInputs())
    if not inputs.is_affected:
        yield "Its inputs are the same at the merge base and at the head."
    elif inputs.head is None:
        yield "Its inputs could not be read in full, which counts as changed."
    elif inputs.unclaimed:
        yield f"The change touches {quote(inputs.unclaimed)}, which no check claims."
    else:
        named = f": {quote_some(check.inputs)}" if check.inputs else ""
        # The digest covers more than the check's own globs, and does not tell which part moved.
        others = "a check that it depends on, or " if check.depends_on else ""
        yield f"The change touches its inputs{named}. They include {others}the workflow files."


def _workflow_of(scope: Scope, finding: Finding) -> str | None:
    """A finding about a workflow or one of its jobs names the file in its headline."""
    paths = {posixpath.basename(path): path for path in scope.merged.workflow_paths}
    quoted = [part for part, is_quoted in spans(finding.headline) if is_quoted]
    return next((paths[part] for part in reversed(quoted) if part in paths), None)


def _why_the_workflow(expectation: Expectation, finding: Finding) -> list[str]:
    file, event = quote(expectation.file), quote(expectation.event)
    if not expectation.may_start:
        return [f"The triggers and filters of {file} do not call for a run on this change."]
    if not expectation.is_required:
        return [f"{file} may or may not run for this change. Whatever it does run is judged."]
    subject, workflow = expectation.scope.subject, expectation.workflows[0][1]
    reasons = [f"{file} runs on {event} for this change to {quote(subject.base_ref)}."]
    trigger = workflow.triggers.get(expectation.event) if workflow else None
    paths = subject.change.files.paths
    if trigger and trigger.filters_paths and (path := trigger.matching_path(paths)):
        reasons.append(f"The change touches {quote(path)}, which passes its path filter.")
    if finding.effect is Effect.NOT_REQUIRED:
        return [*reasons, f"{finding.headline}. {finding.found}"]
    rule = "Each job of such a workflow must succeed, unless its own condition or the policy"
    return [*reasons, f"{rule} exempts it."]


def _job_of(facts: CommitFacts, finding: Finding) -> tuple[WorkflowRun | None, JobReceipt | None]:
    jobs = ((run, job) for run in facts.runs for job in run.jobs)
    return next(
        ((run, job) for run, job in jobs if job.url and job.url == finding.url), (None, None)
    )
