"""Read a workflow file. Refuse what GitHub would refuse, and pass over keys that are not known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from truegreen_core.documents.yaml import Document
from truegreen_core.workflows.budget import Budget
from truegreen_core.workflows.expressions.templates import OPENER, has_expression, resolve
from truegreen_core.workflows.expressions.values import find_key, to_text
from truegreen_core.workflows.matrix import MatrixError, combinations, effort
from truegreen_core.workflows.reading import Place
from truegreen_core.workflows.triggers import Trigger, parse_triggers

MAX_JOBS = 1_000


@dataclass(frozen=True)
class Step:
    """A step as written. `inputs` is its `with`, as text under lower-case names."""

    uses: str | None
    inputs: Mapping[str, str] = field(hash=False)
    run: str | None
    condition: str | None
    continue_on_error: bool | str
    name: str | None
    line: int | None
    id: str | None
    env: Mapping[str, str] = field(hash=False)


@dataclass(frozen=True)
class Job:
    """A job as written. `ancestors` is everything that it needs, directly or not."""

    key: str
    line: int | None
    name: str | None
    needs: tuple[str, ...]
    condition: str | None
    continue_on_error: bool | str
    matrix: object = field(hash=False)
    uses: str | None
    inputs: object = field(hash=False)
    steps: tuple[Step, ...]
    env: Mapping[str, str] = field(hash=False)
    outputs: Mapping[str, str] = field(hash=False)
    ancestors: frozenset[str] = frozenset()

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(step.uses for step in self.steps if step.uses)


@dataclass(frozen=True)
class Input:
    """An input that a reusable workflow declares."""

    type: str
    default: object = field(hash=False)


@dataclass(frozen=True)
class Workflow:
    """`jobs` is in dependency order."""

    path: str
    name: str | None
    triggers: Mapping[str, Trigger] = field(hash=False)
    jobs: Mapping[str, Job] = field(hash=False)
    inputs: Mapping[str, Input] = field(hash=False)
    env: Mapping[str, str] = field(hash=False)
    outputs: Mapping[str, str] = field(hash=False)  # for a workflow that calls this one
    concurrency_groups: tuple[str, ...]  # its own, and those of its jobs


def parse_workflow(document: Document) -> Workflow:
    root = Place(document, document.data)
    if not isinstance(root.value, Mapping):
        raise root.refuse("The file is not a workflow.", "Give it `on` and `jobs`, or delete it.")
    declared = root["on"]["workflow_call"]["inputs"].entries()
    outputs = root["on"]["workflow_call"]["outputs"].entries()
    return Workflow(
        path=document.path,
        name=root["name"].text(),
        triggers=parse_triggers(root["on"]),
        jobs=_jobs(root["jobs"]),
        inputs={
            name: Input(place["type"].text() or "string", place["default"].value)
            for name, place in declared.items()
        },
        env=_texts(root["env"]),
        outputs={name: to_text(place["value"].value) for name, place in outputs.items()},
        concurrency_groups=tuple(_concurrency_groups(root)),
    )


def _texts(place: Place) -> dict[str, str]:
    return {name: to_text(entry.value) for name, entry in place.entries().items()}


def _concurrency_groups(root: Place) -> Iterator[str]:
    for holder in (root, *root["jobs"].entries().values()):
        setting = holder["concurrency"]
        if isinstance(group := setting["group"].value or setting.value, str):
            yield group


def _jobs(place: Place) -> dict[str, Job]:
    places = place.entries()
    if not places:
        raise place.refuse("The workflow has no jobs.", "Add one under `jobs`, or delete the file.")
    if len(places) > MAX_JOBS:
        raise place.refuse(f"The workflow has more than {MAX_JOBS:,} jobs.", "Split it.")
    budget = Budget()
    jobs = {key: _job(key, places, budget) for key in places}
    ordered: dict[str, Job] = {}
    for key in _dependency_order(jobs, place):
        needs = jobs[key].needs
        ancestors = frozenset(needs).union(*(ordered[need].ancestors for need in needs))
        ordered[key] = replace(jobs[key], ancestors=ancestors)
    return ordered


def _dependency_order(jobs: Mapping[str, Job], place: Place) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(jobs, ()))
    for key, job in jobs.items():
        sorter.add(key, *job.needs)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise place[cycle[0]]["needs"].refuse(
            f"Jobs need each other in a cycle: {' → '.join(cycle)}.", "Remove one of these `needs`."
        ) from None


def _job(key: str, siblings: Mapping[str, Place], budget: Budget) -> Job:
    place = siblings[key]
    if not isinstance(place.value, Mapping):
        raise place.refuse(f"Job `{key}` is not a mapping.", "Give it `steps` or `uses`.")
    return Job(
        key=key,
        line=place.line,
        name=place["name"].text(),
        needs=tuple(dict.fromkeys(_needs(key, siblings))),
        condition=place["if"].text(),
        continue_on_error=_switch(place["continue-on-error"]),
        matrix=_matrix(key, place["strategy"], budget),
        uses=place["uses"].text(),
        inputs=place["with"].value,
        steps=tuple(_steps(place["steps"])),
        env=_texts(place["env"]),
        outputs=_texts(place["outputs"]),
    )


def _needs(key: str, siblings: Mapping[str, Place]) -> Iterator[str]:
    place = siblings[key]["needs"]
    for written in place.texts():
        need = find_key(siblings, written)
        if need is None:
            raise place.refuse(
                f"Job `{key}` needs `{written}`, which is not a job of this workflow.",
                "Correct the name, or remove it.",
            )
        yield need


def _switch(place: Place) -> bool | str:
    """A boolean, or the expression that gives one."""
    text = place.text() or ""
    return text if OPENER in text else text.lower() == "true"


def _matrix(key: str, strategy: Place, budget: Budget) -> object:
    if isinstance(strategy.value, str) and has_expression(strategy.value):
        # A whole strategy from an expression: its matrix is left unknown.
        return "${{ strategy.matrix }}"
    place = strategy["matrix"]
    if place.value is None:
        return None
    resolved = resolve(place.value, {})
    budget.spend(len(repr(place.value)) + effort(resolved), place.document.path, place.line)
    try:
        combinations(resolved)
    except MatrixError as error:
        fault = place[error.keys[0]] if error.keys else place
        # GitHub finds an expression's fault only if the job runs, and then the run shows it.
        if not has_expression(fault.value):
            raise fault.refuse(f"The matrix of job `{key}` {error.cause}", error.fix) from None
    return place.value


def _steps(steps: Place) -> Iterator[Step]:
    for place in steps.items():
        if place["parallel"].value is not None:
            yield from _steps(place["parallel"])
            continue
        yield Step(
            uses=place["uses"].text(),
            inputs={name.lower(): text for name, text in _texts(place["with"]).items()},
            run=place["run"].text(),
            condition=place["if"].text(),
            continue_on_error=_switch(place["continue-on-error"]),
            name=place["name"].text(),
            line=place.line,
            id=place["id"].text(),
            env=_texts(place["env"]),
        )
