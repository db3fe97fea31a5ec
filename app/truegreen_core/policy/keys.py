"""Every key of the policy file. The loader and the JSON Schema both come from here."""

import re
from pathlib import PurePosixPath
from typing import Any, get_args

from truegreen_core.policy import policy
from truegreen_core.policy.count_pattern import parse_count
from truegreen_core.policy.durations import DURATION_PATTERN, parse_duration
from truegreen_core.policy.globs import expand_glob, split_globs
from truegreen_core.policy.selectors import WORKFLOWS_FOLDER, parse_selector
from truegreen_core.policy.shapes import (
    MAX_ENTRIES,
    Choice,
    Count,
    Flag,
    Key,
    ListOf,
    Named,
    Place,
    Record,
    Text,
)
from truegreen_core.policy.stages import Stage

_EXTENDS = r"^([A-Za-z0-9_-]+/[A-Za-z0-9_.-]+)(?::([^@\s]+))?(?:@(\S+))?$"
_IN_WORKFLOWS = r"(?:\.github/workflows/)?"


def _globs(text: str) -> list[str]:
    globs = split_globs(text)
    if not globs:
        raise ValueError("there is no pattern. Write one on each line, or remove the key.")
    if len(globs) > MAX_ENTRIES:
        raise ValueError(f"there are more than {MAX_ENTRIES} patterns. Use fewer.")
    for glob in globs:
        expand_glob(glob)
    return globs


class _Globs(ListOf):
    """Each entry may hold several, as the inputs of many actions do."""

    def read(self, value: Any, place: Place) -> Any:
        entries = super().read(value, place)
        return entries and list(dict.fromkeys(glob for entry in entries for glob in entry))


def _selector(text: str) -> str:
    selector = parse_selector(text)
    if not re.search(r"\.ya?ml$|[]*?}]$", selector.file):
        raise ValueError(f"`{text[:80]}` names no workflow file. Write `ci.yml` or `ci.yml:test`.")
    expand_glob(selector.file)
    if not selector.job:
        return selector.file
    # Each key is also matched alone, which braces around a `/` would defeat.
    for part in (selector.job, *selector.job.split("/")):
        expand_glob(part)
    return f"{selector.file}:{selector.job}"


def _relative_path(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or re.search(r"\\|^[A-Za-z]:", text):
        raise ValueError(
            f"`{text[:80]}` is not a path inside the repository."
            " Write it from the repository's root, with `/` between folders."
        )
    return str(path)


def _positive_duration(text: str) -> float:
    if not (seconds := parse_duration(text)):
        raise ValueError("the duration is zero. Give a longer one, or remove the key.")
    return seconds


def _extends(text: str) -> policy.Extends:
    repository, path, ref = re.findall(_EXTENDS, text)[0]
    if ".." in ref:
        raise ValueError(f"`{ref[:80]}` is not a ref. Name a branch, a tag or a commit.")
    return policy.Extends(
        repository=_relative_path(repository),
        path=_relative_path(path or policy.DEFAULT_PATH),
        ref=ref or None,
    )


_TEXTS = ListOf(Text())
_GLOBS = _Globs(Text("a glob", 'Write it in quotes, such as `"src/**"`.', parse=_globs))
_SELECTORS = ListOf(
    Text(
        "`FILE` or `FILE:JOB-KEY`",
        "Write it as `ci.yml` or `ci.yml:test`, with no space after the colon.",
        rf"^{_IN_WORKFLOWS}[^:/]+(?::[^:\s]+)?$",
        _selector,
    )
)
_DURATION = ("a duration", "Write a number and a unit, such as `90s`, `10m` or `7d`.")
_POSITIVE_DURATION = Text(*_DURATION, DURATION_PATTERN, _positive_duration)
_VARIABLES = ListOf(
    Text(
        "the names of variables",
        "List names only, such as `[TZ]`, and set their values in `run` or in the workflow.",
        r"^[A-Za-z_][A-Za-z0-9_]*$",
    )
)
_WORKFLOW_FILE = Text(
    "a workflow's file name",
    "Write it as `ci.yml`.",
    rf"^{_IN_WORKFLOWS}[^/*]+\.ya?ml$",
    lambda text: text.removeprefix(WORKFLOWS_FOLDER),
)
_REQUIRES = Record(
    {
        "files": Key(_TEXTS, "Paths that must exist."),
        "tools": Key(_TEXTS, "Programs that must be on PATH."),
    }
)

CHECK = Record(
    {
        "run": Key(Text("a shell command"), "The shell command."),
        "kind": Key(Choice(tuple(kind.value for kind in policy.CheckKind)), "Default: test."),
        "report": Key(_GLOBS, "Test reports to read. Default: the runner's output."),
        "count": Key(
            Text("a regular expression", "Write it in single quotes.", parse=parse_count),
            "A pattern for the output, with the groups passed, failed and skipped.",
        ),
        "inputs": Key(_GLOBS, "The files it depends on. Default: the whole tree less no-impact."),
        "depends-on": Key(_TEXTS, "Checks whose inputs count as this one's too."),
        "proves": Key(_TEXTS, "The properties that a pass establishes."),
        "cost": Key(Choice(get_args(policy.Cost)), "Default: targeted."),
        "accept": Key(
            ListOf(Choice(get_args(policy.AcceptedTrust)), may_be_empty=False),
            "Whose receipts count at the merge gate and later. Default: ci.",
        ),
        "variants": Key(_TEXTS, "One receipt is needed for each."),
        "toolchain": Key(_TEXTS, "Commands whose output identifies the tools."),
        "timeout": Key(_POSITIVE_DURATION, "How long it may run. Default: 10m."),
        "working-directory": Key(
            Text("a folder", parse=_relative_path), "Where it runs. Default: the root."
        ),
        "env": Key(_VARIABLES, "Variables whose values, hashed, are part of a run's identity."),
        "requires": Key(_REQUIRES, "What must exist before it starts."),
        "min-tests": Key(
            Count("a whole number from 1", "A check that runs no test needs another `kind`."),
            "The fewest executed tests that pass. Default: 1.",
        ),
        "confinement": Key(_TEXTS, "The confinements whose receipts count. Default: all."),
        "max-age": Key(_POSITIVE_DURATION, "How long a receipt counts. Default: no limit."),
        "workflow": Key(_WORKFLOW_FILE, "The only workflow file allowed to produce it."),
        "post-deploy": Key(Flag(), "Bound to one deployment, and never reused. Default: false."),
    },
    hints={
        "command": "Did you mean `run`?",
        "needs": "Did you mean `depends-on`?",
        "paths": "Did you mean `inputs`?",
        "timeout-minutes": "Did you mean `timeout`? It takes a unit, as in `10m`.",
    },
)

EXTENDS = Text(
    "`owner/repo[:path][@ref]`", "Write it as `my-org/.github`, for example.", _EXTENDS, _extends
)

_WORKFLOWS = Record(
    {
        "ignore": Key(_SELECTORS, "Workflows and jobs that are not required."),
        "must-run": Key(_SELECTORS, "Jobs that may not be skipped. Beats ignore."),
    }
)
_EXTERNAL = Record(
    {
        "name": Key(Text(), "Give the check run's exact name."),
        "app": Key(
            Count("an App's numeric id", "Use the number in the check run's `app.id`."),
            "Give the numeric id of the App that posts it.",
        ),
    },
    required=("name", "app"),
)
_ADMISSION = Record(
    {
        "mode": Key(Choice(get_args(policy.AdmissionMode)), "Default: enforce."),
        "ad-hoc-budget": Key(
            Text(*_DURATION, DURATION_PATTERN, parse_duration),
            "Time a day for commands that are not checks. Default: 30m.",
        ),
    },
    shorthand="mode",
)
_CHECKS = Named(
    r"^[A-Za-z0-9_][A-Za-z0-9_.:/-]{0,99}$",
    "Use up to 100 letters, digits and `_ . : / -`, starting with a letter or digit.",
    CHECK,
)
_GATES = Record({stage.value: Key(_TEXTS, f"The checks of the {stage} gate.") for stage in Stage})

POLICY = Record(
    {
        "version": Key(
            Count("`1`", "Write `version: 1`, or upgrade Truegreen.", maximum=1),
            "The version of this format.",
        ),
        "extends": Key(EXTENDS, "A policy that supplies defaults: owner/repo[:path][@ref]."),
        "mode": Key(Choice(get_args(policy.Mode)), "report never blocks. Default: enforce."),
        "workflows": Key(_WORKFLOWS, "Exceptions to which jobs are required."),
        "external": Key(ListOf(_EXTERNAL), "Other providers' check runs that are required."),
        "no-impact": Key(_GLOBS, "Files that affect no check unless its inputs name them."),
        "scratch": Key(_GLOBS, "Untracked files that a run may find or leave."),
        "checks": Key(_CHECKS, "Named commands whose receipts prove something."),
        "tests": Key(Choice(("none",)), "Declares that the repository has no tests."),
        "gates": Key(_GATES, "The checks that each stage needs."),
        "definition-changes": Key(
            Choice(get_args(policy.DefinitionChanges)),
            "Whether a weakening needs approval or is only listed. Default: approve.",
        ),
        "override": Key(
            Choice(get_args(policy.Overriders)), "Who may override the gate. Default: admin."
        ),
        "admission": Key(_ADMISSION, "Whether a needless broad run is denied or warned about."),
    },
    hints=dict.fromkeys(_WORKFLOWS.keys, "Move it under `workflows`."),
)
