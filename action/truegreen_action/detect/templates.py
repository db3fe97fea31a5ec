"""The policy and the workflow that `truegreen init` writes."""

import io
from typing import NamedTuple

from ruamel.yaml import YAML

from truegreen_action.detect.candidate import Candidate, setup_of
from truegreen_action.detect.catalogue import Catalogue
from truegreen_core.policy.policy import CheckKind

# An ordinary account's name has no underscore, so a forgotten placeholder runs no stranger's code.
PLACEHOLDER_OWNER = "YOUR_ORG"
DEFAULT_ACTION = f"{PLACEHOLDER_OWNER}/truegreen@v0"
WORKFLOW_PATH = ".github/workflows/truegreen.yml"

_POLICY_HEADER = "# What Truegreen requires. After a change, run `truegreen validate`.\n"
_NO_TESTS_HEADER = (
    "# No check was found. When there are tests, replace `tests: none` by `checks`.\n"
)
_WORKFLOW_HEADER = "# Runs the checks that the Truegreen policy lists under gates.merge.\n"
_GATES_HEADER = "# A check that no gate lists runs only by name, or as another check's build.\n"


class App(NamedTuple):
    url: str
    # A pass on this branch serves releases, and later pull requests.
    default_branch: str


def policy_text(catalogue: Catalogue, *, with_workflow: bool) -> str:
    if not catalogue.checks:
        return _NO_TESTS_HEADER + _yaml({"version": 1, "tests": "none"})
    required, gates = [each.name for each in catalogue.required], {}
    if 0 < len(required) < len(catalogue.checks):
        gates = {"task": required, "completion": required}
    # Without a workflow to run it, a check under the merge gate would block every pull request.
    if with_workflow:
        gates["merge"] = required
    policy = {
        "version": 1,
        "no-impact": list(catalogue.no_impact),
        "claimed": list(catalogue.claimed),
        "scratch": list(catalogue.scratch),
        "checks": {each.name: _check(each) for each in catalogue.checks},
        "gates": gates,
    }
    header = _POLICY_HEADER + (_GATES_HEADER if "task" in gates else "")
    return header + _yaml({key: value for key, value in policy.items() if value})


def workflow_text(catalogue: Catalogue, action: str, app: App | None) -> str:
    events: dict[str, object] = {"pull_request": {}, "merge_group": {}}
    permissions, inputs = {"contents": "read"}, {}
    if app:
        events["push"] = {"branches": [app.default_branch]}
        permissions["id-token"], inputs["app-url"] = "write", app.url
    workflow = {
        "name": "Checks",
        "on": events if app else list(events),
        "permissions": permissions,
        "jobs": {name: _job(checks, action, inputs) for name, checks in _jobs(catalogue).items()},
    }
    return _WORKFLOW_HEADER + _yaml(workflow)


def _check(check: Candidate) -> dict[str, object]:
    keys = {
        "run": check.run,
        "kind": not check.is_test and check.kind.value,
        "working-directory": check.directory != "." and check.directory,
        "inputs": list(check.inputs),
        "depends-on": list(check.depends_on),
        "report": list(check.report),
        "count": check.count,
        "toolchain": list(check.toolchain),
    }
    return {key: value for key, value in keys.items() if value}


def _jobs(catalogue: Catalogue) -> dict[str, list[Candidate]]:
    """A workspace's checks, and those that need a build, share a job, so that it is built once."""
    linked = {name for each in catalogue.required for name in each.depends_on}
    groups: dict[str, list[Candidate]] = {}
    for check in catalogue.required:
        is_shared = check.member is not None or check.depends_on or check.name in linked
        groups.setdefault(check.family if is_shared else check.name, []).append(check)
    return groups


def _job(checks: list[Candidate], action: str, inputs: dict[str, str]) -> dict[str, object]:
    # A format check scores the files changed since the base, so it needs the history.
    history = {"fetch-depth": 0} if any(e.kind is CheckKind.FORMAT for e in checks) else {}
    checkout = {"uses": "actions/checkout@v6", "with": {"persist-credentials": False, **history}}
    names = ", ".join(each.name for each in checks)
    steps = [checkout, *setup_of(checks), {"uses": action, "with": {"check": names, **inputs}}]
    return {"runs-on": "ubuntu-latest", "steps": steps}


def _yaml(value: object) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 10_000
    # Jobs share their setup steps, which would otherwise be written as anchors.
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(value, text)
    return text.getvalue()
