"""Whether a run may deploy something other than the commit that GitHub names in its request."""

import re
from collections.abc import Mapping

from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.stages import LateGate, StageFacts
from truegreen_core.gates.merge.conclusion import conclude
from truegreen_core.gates.stages import words
from truegreen_core.gates.stages.attempts import EVENTS_ON_THE_COMMIT
from truegreen_core.gates.stages.governing import governing
from truegreen_core.gates.stages.written import WrittenLeg, written_legs
from truegreen_core.governance.revision import Revision
from truegreen_core.verdict.findings import quote
from truegreen_core.verdict.verdict import Verdict
from truegreen_core.workflows.expressions.templates import has_expression, parse_template, resolve
from truegreen_core.workflows.workflow import Step

# The other events belong to the default branch's tip, whatever they are about.
_EVENTS_ABOUT_THEIR_COMMIT = EVENTS_ON_THE_COMMIT | {"pull_request"}
_CHOSEN_IN_THE_RUN = {"inputs", "needs", "steps"}
_OWN = re.compile(r"\$\{\{\s*github\.(ref|ref_name|run_id)\s*\}\}")
_FETCHES = re.compile(
    r"\b(gh +pr +checkout|gh +run +download|git +(checkout|switch|reset +--hard) +[^-\s])"
)
_RUN_INPUTS = ("run-id", "run_id", "workflow", "pr", "commit", "branch")


def verdict_for_run(run: WorkflowRun, facts: StageFacts, of_commit: Verdict) -> Verdict:
    """The commit's verdict, unless the run that asks may ship another."""
    policy = governing(facts, LateGate.DEPLOYMENT).policy
    cause = _other_source(run, Revision(facts.lineage.commit, facts.sources))
    if cause is None or policy.tests == "none":
        return of_commit
    return conclude([words.ships_unknown(run, cause)], policy, None)


def _other_source(run: WorkflowRun, revision: Revision) -> str | None:
    legs = written_legs(run, revision)
    deploying = [each.job.job for each in legs if each.has_environment or each.job.job.uses]
    feeding = {key for job in deploying for key in (job.key, *job.ancestors)}
    causes = (_of_leg(each, run) for each in legs if each.job.key in feeding or not feeding)
    return next(filter(None, causes), None)


def _of_leg(written: WrittenLeg, run: WorkflowRun) -> str | None:
    if written.is_unread and run.event not in _EVENTS_ABOUT_THEIR_COMMIT:
        what: str | None = "calls a workflow that Truegreen cannot read"
    else:
        found = (_of_step(step, written.leg.context, run) for step in written.leg.steps)
        what = next(filter(None, found), None)
    return what and f"Job {quote(written.job.key)} {what}"


def _of_step(step: Step, context: Mapping[str, object], run: WorkflowRun) -> str | None:
    action = (step.uses or "").partition("@")[0].strip().lower()
    ref, repository = step.inputs.get("ref", ""), step.inputs.get("repository", "")
    is_fixed_elsewhere = repository and not has_expression([repository, ref])
    if action == "actions/checkout" and not is_fixed_elsewhere and _is_other(ref, context, run):
        return f"checks out {quote(ref)}"
    named = (step.inputs.get(name, "") for name in _RUN_INPUTS)
    if "download-artifact" in action and any(_is_other(text, context, run) for text in named):
        return "takes another run's artifacts"
    command = _FETCHES.search(step.run or "")
    if command and run.event not in _EVENTS_ABOUT_THEIR_COMMIT:
        return f"runs {quote(' '.join(command[0].split()[:2]))} to get other code"
    return None


def _is_other(text: str, context: Mapping[str, object], run: WorkflowRun) -> bool:
    if _OWN.fullmatch(text.strip()) or resolve(text, context) in ("", None, run.head_sha):
        return False
    if run.event not in _EVENTS_ABOUT_THEIR_COMMIT:
        return True
    # Here a fixed ref is a side branch such as `gh-pages`, and the event's fields name its commit.
    is_chosen = parse_template(text).contexts & _CHOSEN_IN_THE_RUN or "event.inputs" in text
    own = {**context, "github": {"event_name": run.event, "ref": "", "ref_name": "", "sha": ""}}
    return bool(is_chosen) and not isinstance(resolve(text, own), str)
