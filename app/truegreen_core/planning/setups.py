"""Measures what a workflow gives a check in one run, so that a pass serves only the same again.

The workflow's text is among every check's inputs. What can still differ is which job runs the
check, and what that job's expressions come to. No secret's value enters the digest.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from truegreen_core.planning.history import reads_history
from truegreen_core.planning.job_steps import Data, WrittenJob, WrittenStep, mapping
from truegreen_core.receipts.receipt import Setup
from truegreen_core.workflows.expressions.conditions import parse_condition
from truegreen_core.workflows.expressions.evaluation import Evaluator
from truegreen_core.workflows.expressions.syntax import (
    UNREADABLE,
    Access,
    Call,
    Chain,
    ContextName,
    Literal,
    Node,
    Not,
    walk,
)
from truegreen_core.workflows.expressions.templates import parse_template
from truegreen_core.workflows.expressions.values import Unknown

ALL_SECRETS = "Actions"  # as `github.secret_source` says it
_OF_A_JOB = ("runs-on", "container", "services", "environment", "defaults")
# The variant and the platform cover these, or they follow from what is measured anyway.
_COVERED_CONTEXTS = frozenset({"matrix", "strategy", "runner", "job", "env", "inputs"})
_SAME_IN_EVERY_RUN = frozenset(
    {"token", "workspace", "action_path", "server_url", "api_url", "graphql_url", "job"}
    | {"repository", "repository_id", "repository_owner", "repository_owner_id"}
)
# What these are given changes nothing that a check sees, beyond the tree, which is measured.
_IGNORED_INPUTS = re.compile(r"actions/(?:cache|upload-artifact)[/@]", re.IGNORECASE)
_CHECKOUT = "actions/checkout@"
_EVENT_VARIABLE = re.compile(
    r"\bGITHUB_(EVENT_NAME|EVENT(?=_PATH)|REF_NAME|REF_TYPE|REF|HEAD_REF|BASE_REF|ACTOR|SHA)"
)


@dataclass(frozen=True)
class Measured:
    setup: Setup
    incomparable: str = ""  # the expression or command that keeps it from being compared
    secrets: frozenset[str] = frozenset()  # the variables that are filled from a secret


def measure_setup(
    jobs: Sequence[WrittenJob], command: str, context: Data, variables: Mapping[str, str] | None
) -> Measured:
    """`jobs` are one job, once for each of its callers. A plan has none of its `variables`."""
    meter = _Meter(context, variables)
    meter.script(command)
    for job in jobs:
        meter.job(job)
    digest = hashlib.sha256(json.dumps(meter.terms, sort_keys=True).encode()).hexdigest()
    is_known = bool(jobs) and not meter.incomparable
    setup = Setup(digest=digest, is_constant=not meter.varies) if is_known else Setup()
    return Measured(setup, meter.incomparable, frozenset(meter.secrets))


class _Meter:
    def __init__(self, context: Data, variables: Mapping[str, str] | None) -> None:
        self._context, self._variables = context, variables
        self._known = context  # only the run's own file reads the event's `inputs`
        self._secret_source = context["github"]["secret_source"]
        self.terms: list[object] = []
        self.varies = False
        self.incomparable = ""
        self.secrets: set[str] = set()

    def job(self, job: WrittenJob) -> None:
        # The default variant tells a matrix's legs apart. One that is written out may not.
        is_named = any("variant" in mapping(each.data.get("with")) for each in job.steps)
        for depth, each in enumerate((*job.callers, job.data)):
            self._enter(is_nested=depth > 0)
            self._data({key: each.get(key) for key in ("with", "secrets", *_OF_A_JOB)})
            if is_named:
                self._data(mapping(each.get("strategy")).get("matrix"), ignored="needs")
        self._data(job.workflow.get("defaults"))
        self._env(job.workflow.get("env"), reaches_check=True)
        self._env(job.data.get("env"), reaches_check=True)
        is_recognised = any(each.is_action for each in job.steps)
        for step in job.steps:
            self._enter(is_nested=step.is_nested or bool(job.callers))
            self._step(step, reaches_check=step.is_action or step.wraps_action or not is_recognised)

    def script(self, text: str) -> None:
        for name in _EVENT_VARIABLE.findall(text):
            self._data(f"${{{{ github.{name.lower()} }}}}")

    def _enter(self, *, is_nested: bool) -> None:
        self._known = {"github": self._context["github"]} if is_nested else self._context

    def _step(self, step: WrittenStep, *, reaches_check: bool) -> None:
        written, uses = step.data, str(step.data.get("uses", ""))
        self._env(written.get("env"), reaches_check=reaches_check)
        if _IGNORED_INPUTS.match(uses):
            return
        inputs = mapping(written.get("with"))
        ignored = ("ref", "repository") if uses.startswith(_CHECKOUT) else ("app-url",)
        kept = [
            key
            for key in inputs
            if (key in ("run", "shell") if step.is_action else key not in ignored)
        ]
        self._data({key: inputs[key] for key in kept})
        self._data([written.get(key) for key in ("uses", "run", "shell", "working-directory")])
        if "if" in written and not step.is_action:
            self.terms.append(written["if"])
            for each in parse_condition(str(written["if"])).expressions:
                self._note(each.tree, each.source)
        self.script(script := str(written.get("run", "")))
        if reads_history(script):
            self.incomparable = self.incomparable or script.strip()

    def _env(self, written: object, *, reaches_check: bool) -> None:
        if not (reaches_check and isinstance(written, Mapping)):
            self._data(written)
            return
        for name, value in sorted(written.items()):
            contexts = parse_template(str(value)).contexts
            given = None if self._variables is None else self._variables.get(name)
            self.terms.append(name)
            if "secrets" in contexts:
                self.secrets.add(name)
                is_set = bool(given) if self._variables else self._secret_source == ALL_SECRETS
                self._record(is_set, varies=not is_set)
                self._data(value, ignored="secrets")
            elif (
                given is not None
                and name not in self.secrets
                and contexts & {"vars", "needs"}
                and contexts <= {"vars", "needs", "matrix"}
            ):
                self._record(given, varies=True)
            else:
                self._data(value)

    def _data(self, data: object, ignored: str = "") -> None:
        if isinstance(data, Mapping):
            data = sorted(data.items())
        if isinstance(data, list | tuple):
            self.terms.append(len(data))
            for item in data:
                self._data(item, ignored)
            return
        self.terms.append(str(data))
        for each in parse_template(str(data)).expressions:
            self._note(each.tree, each.source, ignored)

    def _note(self, node: Node, source: str, ignored: str = "") -> None:
        """Records the value of each largest part that the event decides."""
        names = {each.name for each in walk(node) if isinstance(each, ContextName)}
        context, path = _reference(node)
        if node is UNREADABLE:
            self.incomparable = self.incomparable or source
        if not names or _is_covered(context, path):
            return
        if names <= self._known.keys():
            value = Evaluator(self._known).value(node)
            if not isinstance(value, Unknown) and not _is_same_in_every_run(node):
                self._record(value, varies=True)
                return
        if context == "secrets" != ignored:
            self._record(self._secret_source, varies=self._secret_source != ALL_SECRETS)
        elif context and context != ignored and context not in _COVERED_CONTEXTS:
            self.incomparable = self.incomparable or source
        for part in _parts(node):
            self._note(part, source, ignored)

    def _record(self, value: object, *, varies: bool) -> None:
        self.terms.append(value)
        self.varies = self.varies or varies


def _reference(node: Node) -> tuple[str, list[str]]:
    """`a.b.c` as `a` and its path. Empty for any other kind of expression."""
    match node:
        case ContextName(name):
            return name, []
        case Access(ContextName(name), steps):
            return name, [str(e.value).lower() if isinstance(e, Literal) else "" for e in steps]
    return "", []


def _is_covered(context: str, path: Sequence[str]) -> bool:
    first, last = (path[0], path[-1]) if path else ("", "")
    return (
        (context == "github" and first in _SAME_IN_EVERY_RUN)
        or (context, first) == ("secrets", "github_token")
        or (context, last) == ("steps", "cache-hit")
    )


def _is_same_in_every_run(node: Node) -> bool:
    context, path = _reference(node)
    return _is_covered(context, path) if context else all(map(_is_same_in_every_run, _parts(node)))


def _parts(node: Node) -> list[Node]:
    match node:
        case Access(base, steps):
            return [*([] if isinstance(base, ContextName) else [base]), *filter(None, steps)]
        case Not(operand):
            return [operand]
        case Chain(first, rest):
            return [first, *(operand for _, operand in rest)]
        case Call(_, arguments):
            return list(arguments)
    return []
