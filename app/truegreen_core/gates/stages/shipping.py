"""Whether a run may deploy something other than the commit that GitHub names in its request."""

import re
from collections.abc import Mapping
from itertools import pairwise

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
from truegreen_core.workflows.expected import Leg
from truegreen_core.workflows.expressions.templates import has_expression, parse_template, resolve
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.workflow import Step

# The other events belong to the default branch's tip, whatever they are about.
_EVENTS_ABOUT_THEIR_COMMIT = EVENTS_ON_THE_COMMIT | {"pull_request"}
_CHOSEN_IN_THE_RUN = {"inputs", "needs", "steps"}
_OWN = re.compile(r"\$\{\{\s*github\.(ref|ref_name|run_id)\s*\}\}|\$\{?GITHUB_SHA\}?")
_OWN_REF = re.compile(r"\$\{\{\s*github\.ref(_name)?\s*\}\}")
_OWN_REPOSITORY = re.compile(r"(\$\{\{\s*github\.repository\s*\}\})?")
# A release's target is the branch that it was drafted from, and not its tag.
_NAMES_THE_BRANCH = re.compile(r"repository\.default_branch|release\.target_commitish")
_FETCHES = re.compile(
    r"\b(?:gh +(?:pr +checkout|run +download)|downloadArtifact"
    r"|git +(?:-[Cc] +\S++ +)*+(?P<verb>checkout|switch|reset +--hard|pull|merge)(?= ))"
    r"(?P<rest>(?:\$\{\{[^}\n]*+|[^\n;&|])*+)"
)
_NEW_BRANCH = {"-b", "-B", "-c", "-C", "--orphan"}
_VARIABLE = re.compile(r"\$\{\{ *env\.(\w+) *\}\}|\$\{(\w+)\}|\$(\w+)")
_EXPRESSION = re.compile(r"\$\{\{[^}]*+\}\}")
_RUN_INPUTS = ("run-id", "run_id", "workflow", "pr", "commit", "branch")


def verdict_for_run(run: WorkflowRun, facts: StageFacts, of_commit: Verdict) -> Verdict:
    """The commit's verdict, unless the run that asks may ship another."""
    policy = governing(facts, LateGate.DEPLOYMENT).policy
    cause = _other_source(run, Revision(facts.lineage.commit, facts.sources), facts.lineage.branch)
    if cause is None or policy.tests == "none":
        return of_commit
    return conclude([words.ships_unknown(run, cause)], policy, None)


def _other_source(run: WorkflowRun, revision: Revision, branch: str) -> str | None:
    legs = written_legs(run, revision)
    deploying = [each.job.job for each in legs if each.has_environment or each.job.job.uses]
    feeding = {key for job in deploying for key in (job.key, *job.ancestors)}
    causes = (_of_leg(each, run, branch) for each in legs if each.job.key in feeding or not feeding)
    return next(filter(None, causes), None)


def _of_leg(written: WrittenLeg, run: WorkflowRun, branch: str) -> str | None:
    if written.is_unread and run.event not in _EVENTS_ABOUT_THEIR_COMMIT:
        what: str | None = "calls a workflow that Truegreen cannot read"
    else:
        found = (_of_step(step, written.leg, run) for step in written.leg.steps)
        what = next(filter(None, found), None) or _takes_only_the_tip(written.leg, run, branch)
    return what and f"Job {quote(written.job.key)} {what}"


def _takes_only_the_tip(leg: Leg, run: WorkflowRun, branch: str) -> str | None:
    """The default branch is no side branch, and moves on while a run waits for its answer."""
    refs = {
        _as_written(step.inputs.get("ref", ""), step, leg).removeprefix("refs/heads/")
        for step in leg.steps
        if (step.uses or "").lower().startswith("actions/checkout@")
        and _OWN_REPOSITORY.fullmatch(step.inputs.get("repository", ""))
        and leg.should_run(step, {}) is not Truth.FALSE
    }
    # actions/checkout keeps to the run's commit only when it is given no `ref` at all.
    refs = {run.head_branch or ref if _OWN_REF.fullmatch(ref) else ref for ref in refs}
    is_tip = refs and all(ref == branch or _NAMES_THE_BRANCH.search(ref) for ref in refs)
    return f"checks out the tip of {quote(branch)}" if is_tip else None


def _as_written(text: str, step: Step, leg: Leg) -> str:
    """With the text of each variable in place of its name."""
    variables = leg.variables(step)
    return _VARIABLE.sub(lambda name: variables.get("".join(name.groups("")), name[0]), text)


def _of_step(step: Step, leg: Leg, run: WorkflowRun) -> str | None:
    def is_other(text: str) -> bool:
        return _is_other(_as_written(text, step, leg), leg.context, run)

    action = (step.uses or "").partition("@")[0].strip().lower()
    ref, repository = step.inputs.get("ref", ""), step.inputs.get("repository", "")
    is_fixed_elsewhere = repository and not has_expression([repository, ref])
    if action == "actions/checkout" and not is_fixed_elsewhere and is_other(ref):
        return f"checks out {quote(ref)}"
    named = (step.inputs.get(name, "") for name in _RUN_INPUTS)
    if "download-artifact" in action and any(map(is_other, named)):
        return "takes another run's artifacts"
    for command in _FETCHES.finditer(step.run or step.inputs.get("script", "")):
        taken = _operands(command["rest"]) if command["verb"] else command[0]
        if is_other(taken):
            return f"runs {quote(command[0].removesuffix(command['rest']))} to get other code"
    return None


def _operands(arguments: str) -> str:
    """Those of a git command that can name a commit: no option, path or new branch."""
    split = _EXPRESSION.sub(lambda each: each[0].replace(" ", ""), arguments).split()
    named = split[: split.index("--")] if "--" in split else split
    kept = (w for before, w in pairwise(["", *named]) if w[0] != "-" and before not in _NEW_BRANCH)
    return " ".join(kept).strip("\"'")


def _is_other(text: str, context: Mapping[str, object], run: WorkflowRun) -> bool:
    if _OWN.fullmatch(text.strip()) or resolve(text, context) in ("", None, run.head_sha):
        return False
    if run.event not in _EVENTS_ABOUT_THEIR_COMMIT:
        return True
    # Here a fixed ref is a side branch such as `gh-pages`, and the event's fields name its commit.
    is_chosen = parse_template(text).contexts & _CHOSEN_IN_THE_RUN or "event.inputs" in text
    own = {**context, "github": {"event_name": run.event, "ref": "", "ref_name": "", "sha": ""}}
    return bool(is_chosen) and not isinstance(resolve(text, own), str)
