"""The policy and the workflow that `truegreen init` writes."""

import io

from ruamel.yaml import YAML

from truegreen_action.detect.candidate import Candidate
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


def policy_text(catalogue: Catalogue, *, with_workflow: bool) -> str:
    if not catalogue.checks:
        return _NO_TESTS_HEADER + _yaml({"version": 1, "tests": "none"})
    # Without a workflow to run it, a check under the merge gate would block every pull request.
    required = [each.name for each in catalogue.ready] if with_workflow else []
    policy = {
        "version": 1,
        "scratch": catalogue.scratch,
        "checks": {each.name: _check(each) for each in catalogue.checks},
        "gates": required and {"merge": required},
    }
    return _POLICY_HEADER + _yaml({key: value for key, value in policy.items() if value})


def workflow_text(catalogue: Catalogue, action: str) -> str:
    workflow = {
        "name": "Checks",
        "on": ["pull_request", "merge_group"],
        "permissions": {"contents": "read"},
        "jobs": {each.name: _job(each, action) for each in catalogue.ready},
    }
    return _WORKFLOW_HEADER + _yaml(workflow)


def _check(check: Candidate) -> dict[str, object]:
    keys = {
        "run": check.run,
        "kind": check.kind is not CheckKind.TEST and check.kind.value,
        "working-directory": check.directory != "." and check.directory,
        "report": list(check.report),
        "toolchain": list(check.toolchain),
    }
    return {key: value for key, value in keys.items() if value}


def _job(check: Candidate, action: str) -> dict[str, object]:
    # A format check scores the files changed since the base, so it needs the history.
    history = {"fetch-depth": 0} if check.kind is CheckKind.FORMAT else {}
    checkout = {"uses": "actions/checkout@v6", "with": {"persist-credentials": False, **history}}
    steps = [checkout, *check.setup, {"uses": action, "with": {"check": check.name}}]
    return {"runs-on": "ubuntu-latest", "steps": steps}


def _yaml(value: object) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 10_000
    # Jobs share their setup steps, which would otherwise be written as anchors.
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(value, text)
    return text.getvalue()
