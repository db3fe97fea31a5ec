"""What an expression depends on, followed back through outputs, steps, `env` and inputs."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from truegreen_core.workflows.expressions.values import find_key
from truegreen_core.workflows.workflow import Job, Workflow

Keys = tuple[str, ...]  # a job's key, after those of its callers
CalledWorkflows = Callable[[str, str], Workflow | None]

_INDEX = re.compile(r"\[\s*'([\w-]+)'\s*\]")
_OUTPUT = re.compile(r"\b(?:needs|jobs)\.([\w-]+)\.outputs(?:\.([\w-]+))?")
_STEP = re.compile(r"\bsteps\.([\w-]+)")
_INPUT = re.compile(r"\binputs\.([\w-]+)")
_ASSIGNED = re.compile(r"\b(\w++)(?:=|<<)")
_WORD = re.compile(r"\w+")


class Topic(Enum):
    """What can differ between two runs of one commit, and how a workflow spells it."""

    DRAFT = r"(?:[._-]|\bis)draft\b"
    LABELS = r"pull_request\.labels\b"
    ACTIVITY = r"event\.(?:action|label|changes)\b"
    ACTOR = r"event\.sender\b|github[._](?:triggering_)?actor\b"


@dataclass(frozen=True, eq=False)
class Site:
    """A job in its workflow, as one chain of calls reaches it."""

    workflow: Workflow
    job: Job
    caller: "Site | None"
    called: CalledWorkflows

    @property
    def keys(self) -> Keys:
        return (*(self.caller.keys if self.caller else ()), self.job.key)

    @property
    def callee(self) -> Workflow | None:
        return self.called(self.workflow.path, self.job.uses) if self.job.uses else None

    def sibling(self, key: str) -> "Site | None":
        found = find_key(self.workflow.jobs, key)
        if found is None:
            return None
        return Site(self.workflow, self.workflow.jobs[found], self.caller, self.called)


@dataclass(frozen=True)
class Sources:
    topics: frozenset[Topic] = frozenset()
    jobs: frozenset[Keys] = frozenset()  # those whose outputs are read


@dataclass(frozen=True)
class _Mentions:
    topics: frozenset[Topic]
    outputs: frozenset[tuple[str, str]]  # a job's key, and an output's name or "" for all
    steps: frozenset[str]
    inputs: frozenset[str]
    words: frozenset[str]  # a script reads a variable by its bare name


def trace(written: Iterable[tuple[Site, str | None]]) -> Sources:
    topics: set[Topic] = set()
    jobs: set[Keys] = set()
    seen: set[tuple[Keys, str, str]] = set()
    pending = list(written)
    while pending:
        site, text = pending.pop()
        if not text or (place := (site.keys, site.workflow.path, text)) in seen:
            continue
        seen.add(place)
        mentions = _mentions(text)
        topics |= mentions.topics
        pending += _definitions(site, mentions)
        for key, name in mentions.outputs:
            if source := site.sibling(key):
                jobs.add(source.keys)
                pending += _outputs(source, name)
    return Sources(frozenset(topics), frozenset(jobs))


def _definitions(site: Site, mentions: _Mentions) -> Iterator[tuple[Site, str]]:
    for step in site.job.steps:
        exported = _exported(step.run) if step.run else frozenset()
        if (step.id and step.id.lower() in mentions.steps) or exported & mentions.words:
            given = (step.run, step.condition, *step.inputs.values(), *step.env.values())
            yield from ((site, text) for text in given if text)
    for name, value in {**site.workflow.env, **site.job.env}.items():
        if name.lower() in mentions.words:
            yield site, value
    if site.caller and isinstance(passed := site.caller.job.inputs, dict):
        for name, value in passed.items():
            if name.lower() in mentions.inputs:
                yield site.caller, str(value)


@lru_cache(maxsize=1024)
def _exported(script: str) -> frozenset[str]:
    """The variables that it may set for later steps."""
    return frozenset(_ASSIGNED.findall(script.lower()) if "GITHUB_ENV" in script else ())


def _outputs(source: Site, name: str) -> Iterator[tuple[Site, str]]:
    site, declared = source, source.job.outputs
    if callee := source.callee:
        # A called workflow's outputs name its jobs, which any one of them has as siblings.
        site = Site(callee, next(iter(callee.jobs.values())), source, source.called)
        declared = callee.outputs
    return ((site, value) for key, value in declared.items() if name in ("", key.lower()))


@lru_cache(maxsize=1024)
def _mentions(written: str) -> _Mentions:
    text = _INDEX.sub(r".\1", written).lower()
    return _Mentions(
        topics=frozenset(topic for topic in Topic if re.search(topic.value, text)),
        outputs=frozenset(_OUTPUT.findall(text)),
        steps=frozenset(_STEP.findall(text)),
        inputs=frozenset(_INPUT.findall(text)),
        words=frozenset(_WORD.findall(text)),
    )


def outputs_read(text: str) -> list[tuple[str, str]]:
    """Each job's key and output's name that the text itself spells out, in lower case."""
    return sorted(output for output in _mentions(text).outputs if output[1])


def inputs_read(text: str) -> list[str]:
    return sorted(_mentions(text).inputs)
