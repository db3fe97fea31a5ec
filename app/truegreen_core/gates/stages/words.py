"""Findings of the release and deployment gates, and the answer to a protection rule."""

import posixpath

from truegreen_core.errors import Problem
from truegreen_core.facts.evidence import Evidence
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.facts.stages import LateGate, Lineage, StageFacts
from truegreen_core.gates.stages.governing import Governing, Source, stage_of
from truegreen_core.governance import words as governance
from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.standing import Standing
from truegreen_core.verdict.findings import Dispatch, Effect, Finding, quote, quote_some
from truegreen_core.verdict.verdict import Verdict

MAX_COMMENT_LENGTH = 1024
_ROOM_FOR_THE_REST = 30
_SOURCES = {
    Source.OWN: "this commit's own",
    Source.MERGE_BASE: "that of the merge base",
    Source.TIP: "that of the default branch's tip",
}


def policy_source(ruling: Governing, lineage: Lineage) -> Finding:
    # The tip moves, and naming it would rewrite the check each time.
    at = f" ({quote(ruling.commit[:7])})" if ruling.source is Source.MERGE_BASE else ""
    return Finding(
        code="policy-source",
        effect=Effect.INFORMS,
        headline=f"The policy is {_SOURCES[ruling.source]}{at}",
        found=_why_that_policy(ruling.source, lineage).format(quote(lineage.branch)),
    )


def _why_that_policy(source: Source, lineage: Lineage) -> str:
    if source is Source.OWN:
        return "The commit lies on {}."
    if source is Source.MERGE_BASE:
        return "The commit does not lie on {}."
    if lineage.merge_base is None or lineage.merge_base.commit != lineage.commit.commit:
        return "The commit does not lie on {}, and has no merge base whose policy can be used."
    if lineage.is_unreviewed:
        return "The commit was never the tip of {}."
    return "The commit's own policy asks less than {} does now."


def use_a_newer_commit(check: str, branch: str) -> str:
    return (
        f"This commit's policy does not define {quote(check)} as {quote(branch)} does, so no job"
        f" can prove it here. Use a newer commit of {quote(branch)}, or add a commit that copies"
        " the check and its job from there."
    )


def job_awaited(check: str, run: WorkflowRun, job: str, head_sha: str) -> Finding:
    return Finding(
        code="check-awaited",
        effect=Effect.WAITS,
        headline=f"{_job(run, job, head_sha)} has yet to finish {quote(check)}",
        url=run.url,
        check=check,
    )


def job_unproven(check: str, run: WorkflowRun, job: JobReceipt, head_sha: str) -> Finding:
    can_be_repeated = run.is_finished and not run.deleted and job.conclusion != "success"
    return Finding(
        code="check-unproven-by-job",
        effect=Effect.BLOCKS,
        headline=f"{_job(run, job.name, head_sha)} has not passed {quote(check)}",
        expected="A green receipt from each job that runs the check on these inputs.",
        found=f"The job ended as {quote(job.conclusion or job.status)}, with no green receipt.",
        remedy="Re-run that job, or run its workflow again on this commit.",
        url=job.url or run.url,
        check=check,
        rerun=run.id if can_be_repeated else None,
    )


def _job(run: WorkflowRun, name: str, head_sha: str) -> str:
    where = "" if run.head_sha == head_sha else f" on {quote(run.head_sha[:7])} (same inputs)"
    return f"Job {quote(name)} of {quote(posixpath.basename(run.path))}{where}"


def ships_unknown(run: WorkflowRun, cause: str) -> Finding:
    return Finding(
        code="deployed-commit-unknown",
        effect=Effect.BLOCKS,
        headline=f"Truegreen cannot tell which commit this {quote(run.event)} run ships",
        expected="The run deploys the commit that GitHub names in its request.",
        found=f"{cause}.",
        remedy=(
            "Have the job take the run's own commit, as `actions/checkout` does with no `ref`."
            " Or switch Truegreen's rule off for this environment,"
            " and before the step that deploys, run"
            " the Truegreen Action with `mode: wait` and `stage: deployment`, and set"
            " `TRUEGREEN_COMMIT` in its `env` to the commit that ships."
        ),
    )


def invalid_policy(problem: Problem, branch: str) -> Finding:
    remedy = f"Repair the file on {quote(branch)}, and use a commit that has the repair."
    return governance.invalid_policy(problem, on_base=True).model_copy(update={"remedy": remedy})


def empty_gate(gate: LateGate, branch: str) -> Finding:
    wanted = {
        LateGate.RELEASE: "a check",
        LateGate.DEPLOYMENT: "a check that runs before the deployment",
        LateGate.POST_DEPLOY: "a check with `post-deploy: true`",
    }[gate]
    return Finding(
        code="gate-empty",
        effect=Effect.BLOCKS,
        headline=f"The {gate} gate has no checks, so nothing is proven",
        expected="At least one check.",
        found="The policy lists none for this gate.",
        remedy=(
            f"In `.github/truegreen.yml` on {quote(branch)}, define {wanted} under `checks` and"
            f" list it under `gates.{stage_of(gate)}`. Then use a commit that has this policy."
        ),
    )


def how_to_prove(
    standing: Standing, facts: StageFacts, start: Dispatch | None, withheld: Evidence | None
) -> dict[str, str]:
    """What `check-missing` says differently once there is no pull request to push to."""
    need, changes = standing.need, {}
    if withheld and standing.reason is Reason.NEVER_RUN:
        changes["found"] = (
            f"It passed for pull request {withheld.pulls[0]}, whose evidence serves nothing else"
            " unless it is merged and comes from this repository."
        )
    if "ci" not in need.check.accept:
        return changes
    inputs = [f"check: {need.name}", *([f"variant: {need.variant}"] if need.variant else [])]
    job = f"a job of {quote(need.check.workflow)}" if need.check.workflow else "a job"
    step = f"Have {job} run the Truegreen Action with {quote_some(inputs)}"
    if start:
        remedy = f"Run {quote(start.workflow)} on the tag {quote(facts.tag)}."
    elif facts.gate is LateGate.POST_DEPLOY:
        remedy = (
            f"{step} after the deployment, in the run that deploys. If that run has several"
            " environments, the job needs `environment`, `id-token: write` and `app-url`."
        )
    else:
        remedy = f"{step} on this commit, in a run that a push, a release or a dispatch starts."
    return changes | {"remedy": remedy}


def deployment_comment(verdict: Verdict) -> str:
    """Whole lines within GitHub's limit, so that a cut never falls inside a quoted span."""
    shown = [f for f in verdict.findings if f.blocks] or [
        f for f in verdict.findings if f.is_decisive
    ]
    lines = [f"Truegreen: {verdict.title}"]
    for index, finding in enumerate(shown):
        brief = f"- {finding.headline}."
        full = " ".join(filter(None, (brief, finding.found, finding.remedy)))
        room = MAX_COMMENT_LENGTH - _ROOM_FOR_THE_REST - len("\n".join(lines))
        line = next((each for each in (full, brief) if len(each) < room), None)
        lines.append(line or f"- …and {len(shown) - index} more")
        if line is None:
            break
    return "\n".join(lines)[:MAX_COMMENT_LENGTH]
