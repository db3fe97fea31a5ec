"""The jobs that the gate would expect of a pull request into a repository's default branch."""

import posixpath
from collections.abc import Iterator, Sequence

from truegreen_app.admin.setup.diagnosis import Result, fault, ok, warning
from truegreen_app.admin.setup.teams import check_teams
from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.gather.organisation import read_organisation
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.replies import RepositoryReply
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.exchange.downloads import stray_downloads
from truegreen_core.gates.completeness.expectations import excuses_in
from truegreen_core.gates.completeness.plan import leaves, plan_jobs
from truegreen_core.governance.revision import Revision
from truegreen_core.model import Frozen
from truegreen_core.policy.policy import Policy
from truegreen_core.workflows.expected import expand
from truegreen_core.workflows.triggers import Trigger
from truegreen_core.workflows.workflow import Workflow

_LAST_GOOD = "While {} is broken, the App applies its last good version, or blocks if it has none."


class ExpectedName(Frozen):
    workflow: str
    event: str
    job: str  # as `workflows.ignore` names it
    name: str  # as GitHub shows it
    notes: tuple[str, ...] = ()


def preview(
    client: RepositoryClient, repository: RepositoryReply
) -> tuple[list[Result], list[ExpectedName]]:
    reader = DefinitionReader(client)
    definitions = reader.at(client.git.branch_tip(repository.default_branch))
    revision = Revision(definitions, reader.sources)
    policy, results = _read_policy(revision)
    results += _check_organisation(client)
    results += check_teams(client, revision)
    disabled = client.actions.disabled_workflows()
    expected: list[ExpectedName] = []
    for path in revision.workflow_paths:
        file = posixpath.basename(path)
        if policy.ignores(file):
            continue
        try:
            names = list(_expected_of(revision, path, policy, repository))
        except InvalidFileError as error:
            results += _faults("workflows", error.problems)
            continue
        expected += names
        if workflow := revision.workflow(path):
            results += [
                warning("workflows", f"{problem.location}: {problem.cause}", problem.fix or "")
                for problem in stray_downloads(workflow)
            ]
        if names and path in disabled:
            fix = f"Enable it, or add {file} to workflows.ignore in the policy."
            results.append(fault("workflows", f"{file} is expected to run, but disabled.", fix))
    if not expected and not policy.external and policy.tests != "none":
        fix = "Add a workflow with `on: pull_request`, or write `tests: none` in the policy."
        results.append(fault("workflows", "No job would run, so every pull request blocks.", fix))
    return results, expected


def _read_policy(revision: Revision) -> tuple[Policy, list[Result]]:
    try:
        policy = revision.policy()
    except InvalidFileError as error:
        faults = _faults("policy", error.problems)
        if any(
            each.path != revision.policy_path or "extends" in each.cause for each in error.problems
        ):
            faults.append(warning("policy", _LAST_GOOD.format("the parent policy"), "Repair it."))
        return revision.stand_in, faults
    if policy.mode == "report":
        fix = "Set `mode: enforce` when its findings look right."
        return policy, [warning("policy", "Under `mode: report` the check never blocks.", fix)]
    path = revision.policy_path
    found = f"{path} is valid." if path else "There is none, so every expected job is required."
    return policy, [ok("policy", found)]


def _check_organisation(client: RepositoryClient) -> list[Result]:
    baseline, _, problems = read_organisation(client)
    if problems:
        kept = warning("organisation", _LAST_GOOD.format(problems[0].path), "Repair it.")
        return [*_faults("organisation", problems), kept]
    if baseline is None:
        return []
    locks = ", ".join(baseline.locked) or "nothing"
    return [ok("organisation", f"{baseline.source} is valid, and locks {locks}.")]


def _faults(topic: str, problems: Sequence[Problem]) -> list[Result]:
    return [
        fault(topic, f"{problem.location}: {problem.cause}", problem.fix or "Correct the file.")
        for problem in problems
    ]


def _expected_of(
    revision: Revision, path: str, policy: Policy, repository: RepositoryReply
) -> Iterator[ExpectedName]:
    workflow = revision.workflow(path)
    trigger = _principal_trigger(workflow, repository.default_branch) if workflow else None
    if workflow is None or trigger is None:
        return
    file = posixpath.basename(path)
    context = {"github": {"event_name": trigger.event, "repository": repository.full_name}}
    jobs = plan_jobs([expand(workflow, context, revision.called)], required=True)
    excused = excuses_in([revision], policy, path).jobs
    for job, leg in leaves(jobs):
        if policy.ignores(file, leg.keys) or leg.keys in excused:
            continue
        notes = {
            "only on some branches": trigger.event == "push" and trigger.branches is not None,
            "only when its paths change": trigger.filters_paths,
            f"if: {job.condition}": job.condition is not None,
            "not known in advance": leg.is_open,
        }
        yield ExpectedName(
            workflow=file,
            event=trigger.event,
            job="/".join(leg.keys),
            name=leg.names[0].text,
            notes=tuple(note for note, applies in notes.items() if applies),
        )


def _principal_trigger(workflow: Workflow, base_ref: str) -> Trigger | None:
    on_pull = workflow.triggers.get("pull_request")
    if on_pull and on_pull.types & {"opened", "synchronize"} and on_pull.accepts_branch(base_ref):
        return on_pull
    on_push = workflow.triggers.get("push")
    if on_push is None:
        return None
    # A pull request's branch is not the base: a filter that names only the base never starts.
    names_others = any(pattern != base_ref for pattern in on_push.branches or ())
    return on_push if names_others or on_push.accepts_branch(f"not-{base_ref}") else None
