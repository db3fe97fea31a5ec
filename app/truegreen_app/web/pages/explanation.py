"""One finding with the rules' reasons for it, and the check or job that it is about."""

from starlette.responses import Response

from truegreen_app.store.gates.verdicts import latest_verdict, load_facts
from truegreen_app.store.subjects.subjects import is_open_head
from truegreen_app.web.pages.frame import Visit, not_found
from truegreen_app.web.pages.gate import stored_verdict
from truegreen_app.web.pages.manual import meaning_of
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.merge.decide import decide_subject
from truegreen_core.gates.merge.scope import settle_scope
from truegreen_core.policy.policy import Check
from truegreen_core.verdict.findings import Effect, Finding, quote

_JOB_PROVES = "The job's steps finished on this commit. Only a run receipt shows that a test ran."
_KIND_PROVES = {
    "test": "At least one test was executed and none failed, on a clean tree.",
    "build": "The build succeeds on a clean tree.",
    "lint": "The linter accepts a clean tree.",
    "format": "The formatter accepts the changed files.",
}


def show_explanation(visit: Visit) -> Response:
    place = visit.number("place")
    with visit.context.database.reading() as session:
        row = stored_verdict(session, visit)
        facts = load_facts(session, row)
        latest = latest_verdict(session, row.repository_id, row.head_sha)
        is_open = is_open_head(session, row.repository_id, row.head_sha)
    findings = row.verdict.findings
    if not 1 <= place <= len(findings):
        raise not_found()
    finding = findings[place - 1]
    check = _check_of(facts, finding) if facts else None
    run, job = _job_of(facts, finding) if facts else (None, None)
    # The manual's words for a job's pass say what it proves, and a note is not about a pass.
    proves = [_JOB_PROVES] if job and finding.effect is not Effect.PROVES else []
    if check and finding.effect is not Effect.INFORMS:
        proves = [*map(quote, check.proves), _KIND_PROVES[check.kind.value]]
    return visit.page(
        "explanation",
        row=row,
        finding=finding,
        meaning=meaning_of(finding.code),
        is_current=is_open and latest is not None and latest.sequence == row.sequence,
        why=[each for each in finding.why if each != finding.found],
        proves=proves,
        check=check,
        run=run,
        job=job,
    )


def _check_of(facts: CommitFacts, finding: Finding) -> Check | None:
    """Pull requests that share a head can have different bases, and so different policies."""
    if not (finding.check and facts.subjects):
        return None
    first, *others = facts.subjects
    owner = next((s for s in others if finding in decide_subject(facts, s).findings), first)
    return settle_scope(facts, owner).scope.policy.checks.get(finding.check)


def _job_of(facts: CommitFacts, finding: Finding) -> tuple[WorkflowRun | None, JobReceipt | None]:
    jobs = ((run, job) for run in facts.runs for job in run.jobs)
    return next(
        ((run, job) for run, job in jobs if job.url and job.url == finding.url), (None, None)
    )
