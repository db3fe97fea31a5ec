"""The `build` checks under `depends-on`, whose output must be this checkout's and up to date."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from truegreen_action.git.snapshot import Snapshot
from truegreen_action.runner.build_outputs import are_untouched, noting_outputs
from truegreen_action.runner.environment import measure_environment
from truegreen_action.runner.request import RunOptions, RunRequest, named_requests
from truegreen_action.runner.workspace import Workspace
from truegreen_core.policy.policy import CheckKind, Policy
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import Environment, RunReceipt

_OUTPUTS = ".outputs"


def builds_of(policy: Policy, name: str | None) -> list[str]:
    """Those that a check depends on, directly or not, each after its own."""
    visited: set[str] = set()

    def below(check: str) -> Iterator[str]:
        for each in policy.checks[check].depends_on:
            if each not in visited:
                visited.add(each)
                yield from below(each)
                yield each

    return [e for e in below(name) if policy.checks[e].kind is CheckKind.BUILD] if name else []


def with_builds(
    workspace: Workspace, requests: Sequence[RunRequest], options: RunOptions
) -> list[RunRequest]:
    """The requests, each after those of its builds that were requested too or are out of date."""
    policy, asked = workspace.policy, {each.name: each for each in requests}
    needed = {build for each in requests for build in builds_of(policy, each.name)}
    if not needed:
        return list(requests)
    others = sorted(needed - asked.keys())
    snapshot = workspace.snapshot() if others else None
    digests = workspace.input_digests(snapshot, others) if snapshot else {}
    for build in named_requests(policy, others):
        name, check = build.name or "", build.check
        environment = measure_environment(check, workspace.root, options.variables, options.stop)
        wanted = _lines(check.definition, digests.get(name), environment)
        if _last_run(workspace, name) != wanted or not _has_its_outputs(workspace, name):
            asked[name] = build
    # A build may clean or overwrite what a later one made of its output.
    later = [name for name in others if not asked.keys().isdisjoint(builds_of(policy, name))]
    asked |= {each.name: each for each in named_requests(policy, later)}
    order = (name for each in requests for name in (*builds_of(policy, each.name), each.name))
    return [asked[name] for name in dict.fromkeys(order) if name in asked]


def unbuilt(workspace: Workspace, name: str | None, snapshot: Snapshot | None) -> list[str]:
    """A check's builds that did not pass here on these very files."""
    builds = builds_of(workspace.policy, name)
    digests = workspace.input_digests(snapshot, builds) if snapshot and builds else {}
    return [each for each, digest in digests.items() if digest not in _last_run(workspace, each)]


def forget_build(workspace: Workspace, request: RunRequest) -> None:
    """Before it starts, since a build that fails or is killed leaves its output half made."""
    if request.check.kind is CheckKind.BUILD and (path := _record(workspace, request.name)):
        path.unlink(missing_ok=True)


def watch_outputs(workspace: Workspace, request: RunRequest) -> AbstractContextManager[None]:
    path = _record(workspace, request.name)
    is_needed = request.check.kind is CheckKind.BUILD and any(
        request.name in each.depends_on for each in workspace.policy.checks.values()
    )
    if is_needed and path and workspace.repository:
        return noting_outputs(workspace.repository, path.with_suffix(_OUTPUTS))
    return nullcontext()


def remember_build(workspace: Workspace, request: RunRequest, receipt: RunReceipt) -> None:
    is_built = receipt.outcome in (Outcome.PASS, Outcome.PASS_DIRTY)
    if is_built and receipt.kind is CheckKind.BUILD and (path := _record(workspace, request.name)):
        lines = _lines(request.check.definition, receipt.inputs_digest, receipt.environment)
        with suppress(OSError):  # without the record it is built again
            path.parent.mkdir(exist_ok=True)
            path.write_text("\n".join(lines), "utf-8")


def _lines(definition: str, digest: str | None, environment: Environment) -> list[str]:
    return [definition, digest or "", environment.model_dump_json()]


def _last_run(workspace: Workspace, name: str) -> list[str]:
    path = _record(workspace, name)
    return path.read_text("utf-8", "replace").split("\n") if path and path.exists() else []


def _has_its_outputs(workspace: Workspace, name: str) -> bool:
    path = _record(workspace, name)
    return path is not None and are_untouched(workspace.root, path.with_suffix(_OUTPUTS))


def _record(workspace: Workspace, name: str | None) -> Path | None:
    if workspace.repository is None or name is None:
        return None
    folder = workspace.builds_folder or workspace.repository.git_directory / "truegreen-builds"
    return folder / hashlib.sha256(bytes(workspace.root) + b"\0" + name.encode()).hexdigest()
