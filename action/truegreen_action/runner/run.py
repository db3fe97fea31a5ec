"""Runs one request between two snapshots, and writes its receipt. It records nothing."""

import os
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

from truegreen_action.git.repository import GitError
from truegreen_action.git.snapshot import Snapshot, paths_between
from truegreen_action.installed.other_checkouts import own_cargo_target
from truegreen_action.runner.environment import detect_confinement, measure_environment
from truegreen_action.runner.execution import Execution, execute
from truegreen_action.runner.formatting import Findings
from truegreen_action.runner.git_trace import GitTrace
from truegreen_action.runner.leftovers import leftovers
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.prerequisites import (
    forget_build,
    remember_build,
    unbuilt,
    watch_outputs,
)
from truegreen_action.runner.process import STDERR, Ended
from truegreen_action.runner.report_locks import lock_reports
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.started import whole_command
from truegreen_action.runner.undone_edits import EditWatch
from truegreen_action.runner.workspace import Workspace
from truegreen_core.policy.globs import GlobSet
from truegreen_core.policy.inputs.digest import whole_tree_digest
from truegreen_core.policy.policy import Check, CheckKind
from truegreen_core.receipts.baseline import unmeasured
from truegreen_core.receipts.bounds import MAX_COMMAND, MAX_NOTE, MAX_PATH, FileList, fit, fit_name
from truegreen_core.receipts.describe import describe_files
from truegreen_core.receipts.outcome import Cause, Observation, Outcome, decide_outcome
from truegreen_core.receipts.receipt import HOSTED_RUNNER, Leftovers, RunReceipt, Setup
from truegreen_core.verdict.findings import quote_some

_NOT_STARTED = 126  # as a shell says of a command that it cannot start
_UNDONE = (
    "They were changed and put back, as by git stash. Run it again while nothing else edits the "
    "checkout. If the command itself does this, let it work on a copy."
)


@dataclass(frozen=True)
class _Aftermath:
    tree: str | None = None
    changed: frozenset[str] = frozenset()
    note: str = ""
    rewritten: tuple[str, ...] = ()


def run_request(workspace: Workspace, request: RunRequest, options: RunOptions) -> RunReceipt:
    """Call `preflight` first. Whatever the command then does, there is a receipt."""
    with lock_reports(workspace, request, options) as with_lock:
        forget_build(workspace, request)
        with watch_outputs(workspace, request):
            receipt = _run_traced(workspace, request, with_lock)
    remember_build(workspace, request, receipt)
    return receipt


def _run_traced(workspace: Workspace, request: RunRequest, options: RunOptions) -> RunReceipt:
    if not (request.name and workspace.repository):
        return _run_between_snapshots(workspace, request, options)
    trace = GitTrace(workspace.repository.git_directory)
    traced = replace(options, variables=trace.added_to(options.variables))
    receipt = _run_between_snapshots(workspace, request, traced)
    return receipt.model_copy(update={"setup": Setup(reads_history=trace.finish(workspace.root))})


def _run_between_snapshots(
    workspace: Workspace, request: RunRequest, options: RunOptions
) -> RunReceipt:
    environment = measure_environment(
        request.check, workspace.root, options.variables, options.stop
    )
    before = workspace.snapshot(request.reports)
    known_before = {**_identity(request, options), **_reference(workspace, request.name, before)}
    scored_files = None
    if before and request.check.kind is CheckKind.FORMAT:
        known_before["base"] = base = workspace.format_base(before)
        scored_files = workspace.changed_since(base, before)
    started_at = datetime.now(UTC)
    watch = EditWatch(workspace.repository, before) if workspace.repository and before else None
    with watch.watching() if watch else nullcontext():
        ran = _not_started(workspace, request, options, before) or execute(
            workspace.root, request, _unshared(workspace, request, options), scored_files
        )
    after = _aftermath(workspace, request, before, watch)
    outcome, cause = decide_outcome(_observation(request.check, ran, before, after))
    return RunReceipt(
        **known_before,
        outcome=outcome,
        cause=cause,
        returncode=ran.ended.returncode,
        duration_ms=ran.ended.duration_ms,
        started_at=started_at,
        output_tail=ran.tail,
        note=fit(after.note or ran.note, MAX_NOTE),
        tests=ran.tests,
        findings=FileList.of(ran.findings.scored),
        inherited=FileList.of(ran.findings.inherited),
        baseline=unmeasured(ran.tests) if outcome is Outcome.FAIL else None,
        tree_after=after.tree,
        changed=FileList.of(after.changed),
        rewritten=FileList.of({*(before.rewritten if before else ()), *after.rewritten}),
        leftovers=_leftovers(workspace, options, before, after, outcome),
        environment=environment,
    )


def _not_started(
    workspace: Workspace, request: RunRequest, options: RunOptions, before: Snapshot | None
) -> Execution | None:
    if options.stop.is_set():
        return Execution(Ended(_NOT_STARTED, 0, Cause.KILLED), "", Findings())
    if builds := unbuilt(workspace, request.name, before):
        return _refusal(options, Cause.NOT_BUILT, f"Not built here: {quote_some(builds)}.\n")
    # A job's sparse checkout is written in its workflow, which every input digest covers.
    is_in_job = options.variables.get("GITHUB_ACTIONS") == "true"
    if request.name and before and before.absent and not is_in_job:
        absent = FileList.of(workspace.absent_inputs(before, request.name))
        if absent.count:
            return _refusal(options, Cause.SPARSE, f"Not checked out: {describe_files(absent)}.\n")
    return None


def _refusal(options: RunOptions, cause: Cause, said: str) -> Execution:
    options.output(said.encode(errors="replace"), STDERR)
    return Execution(Ended(_NOT_STARTED, 0, cause), said, Findings())


def _unshared(workspace: Workspace, request: RunRequest, options: RunOptions) -> RunOptions:
    # A hosted runner has no other checkout, and its later steps expect the build where they set it.
    if not workspace.repository or detect_confinement(options.variables) == HOSTED_RUNNER:
        return options
    command = whole_command(request.check, workspace.root, options.variables)
    if not (target := own_cargo_target(command, workspace.repository)):
        return options
    said = f"Other checkouts may share Cargo's target folder, so this one builds in {target}.\n"
    options.output(os.fsencode(said), STDERR)
    return replace(options, variables={**options.variables, "CARGO_TARGET_DIR": str(target)})


def no_tests_receipt(workspace: Workspace, options: RunOptions) -> RunReceipt:
    """What a run leaves under `tests: none`."""
    request, state = RunRequest(check=Check(run=""), timeout=None), workspace.snapshot()
    return RunReceipt(
        **_identity(request, options),
        **_reference(workspace, None, state),
        outcome=Outcome.NO_TESTS,
        returncode=None,
        duration_ms=0,
        started_at=datetime.now(UTC),
        tree_after=state.tree if state else None,
        environment=measure_environment(request.check, workspace.root, options.variables),
    )


def _identity(request: RunRequest, options: RunOptions) -> dict[str, Any]:
    check, work = request.check, replace(options.work, reason=request.reason or options.work.reason)
    return {
        "id": os.urandom(16).hex(),
        "check": request.name and fit_name(request.name),
        "definition": check.definition if request.name else None,
        "variant": fit_name(options.variant),
        "kind": check.kind,
        "command": fit(Masker(options.variables).mask(check.run), MAX_COMMAND),
        "working_directory": fit(check.working_directory, MAX_PATH),
        "reports": tuple(fit(pattern, MAX_PATH) for pattern in request.reports),
        "min_tests": check.min_tests,
        "confinement": fit_name(options.confinement or detect_confinement(options.variables)),
        **{
            name: fit_name(value) if isinstance(value, str) else value
            for name, value in asdict(work).items()
        },
    }


def _reference(workspace: Workspace, check: str | None, state: Snapshot | None) -> dict[str, Any]:
    if state is None:
        return {}
    return {
        "commit": state.commit,
        "base": workspace.base,
        "tree_before": state.tree,
        "inputs_digest": workspace.input_digests(state, [check])[check]
        if check
        else whole_tree_digest(state.tree),
        "dirty": FileList.of(state.changes),
        "sparse_checkout": state.sparse,
    }


def _aftermath(
    workspace: Workspace, request: RunRequest, before: Snapshot | None, watch: EditWatch | None
) -> _Aftermath:
    try:
        after = workspace.snapshot(request.reports)
        if not (workspace.repository and before and after):
            return _Aftermath()
        changed = paths_between(workspace.repository, before, after)
        allowed = GlobSet(workspace.rewritten).matches
        if watch and not changed and (undone := [e for e in watch.undone() if not allowed(e)]):
            return _Aftermath(after.tree, frozenset(undone), _UNDONE)
        return _Aftermath(after.tree, frozenset(changed), rewritten=after.rewritten)
    except (GitError, OSError) as error:
        return _Aftermath(note=f"The tree could not be read after the run. {error}")


def _leftovers(
    workspace: Workspace,
    options: RunOptions,
    before: Snapshot | None,
    after: _Aftermath,
    outcome: Outcome,
) -> Leftovers | None:
    is_at_fault = outcome in (Outcome.PASS_DIRTY, Outcome.TREE_CHANGED) and not after.note
    if not (is_at_fault and workspace.repository and before and before.commit):
        return None
    in_job = options.variables.get("GITHUB_ACTIONS") == "true"
    paths = after.changed | set(before.changes if in_job or not after.changed else ())
    return leftovers(workspace.repository, before.commit, paths, in_job=in_job)


def _observation(
    check: Check, ran: Execution, before: Snapshot | None, after: _Aftermath
) -> Observation:
    return Observation(
        returncode=ran.ended.returncode,
        needs_tests=check.kind is CheckKind.TEST,
        stopped_by=ran.ended.stopped_by,
        dirty=before is not None and before.is_dirty,
        tree_changed=bool(after.changed) or (before is not None and before.tree != after.tree),
        tests=ran.tests,
        min_tests=check.min_tests,
        shows_failure=ran.shows_failure or bool(ran.findings.scored),
        nothing_to_collect=ran.nothing_to_collect,
        nothing_selected=ran.nothing_selected,
        only_inherited_findings=ran.findings.explain_exit_code,
    )
