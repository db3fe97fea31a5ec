"""Rebuilds plan, wave and task from history alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from truegreen_core.history.chain import Entry
from truegreen_core.history.merge_events import MergeStanding
from truegreen_core.history.sync_events import Happening, happening

# What each event makes of its task. Only the App writes the last two.
TASK_STATES = {
    "task_classified": "classified",
    "dispatch": "dispatched",
    "validate": "validating",
    "disagreement_escalated": "escalated",
    "halt": "halted",
    "task_complete": "complete",
    "task_unmerged": "unmerged",
    "task_merged": "merged",
}
PLAN_TYPES = ("plan_proposed", "plan_run")
_SETTLED = ("task_merged", "task_unmerged")


@dataclass
class Task:
    task_ref: str
    wave: int | None = None
    events: list[Happening] = field(default_factory=list)

    @property
    def state(self) -> str:
        """A merge stands whatever is synced after it. A closed task may be taken up again."""
        types = [each.type for each in self.events]
        if "task_merged" in types:
            return "merged"
        if not self.events:
            return "planned"
        latest = max(reversed(self.events), key=lambda each: each.recorded_at)
        return TASK_STATES[latest.type]

    @property
    def title(self) -> str:
        return next(filter(None, (each.event.get("title") for each in self.events)), "")

    @property
    def merges(self) -> list[Mapping[str, Any]]:
        return [each.event for each in self.events if each.type == "task_merged"]

    @property
    def standing(self) -> MergeStanding | None:
        """The worst of its merges'."""
        standings = (MergeStanding(each["standing"]) for each in self.merges)
        return max(standings, key=list(MergeStanding).index, default=None)

    def unmerged(self, name: str) -> set[str]:
        """The branches, or the commits, that its events name and that no merge has ended."""
        named: set[str] = set()
        for each in self.events:
            if value := each.event.get(name):
                (named.discard if each.type == "task_merged" else named.add)(value)
        return named


@dataclass
class Plan:
    plan_name: str
    intent: str = ""
    runs: list[Happening] = field(default_factory=list)
    tasks: dict[str, Task] = field(default_factory=dict)

    @property
    def waves(self) -> dict[int | None, list[Task]]:
        """In order. Tasks that no event put in a wave come last, under None."""
        waves: dict[int | None, list[Task]] = {}
        for task in sorted(self.tasks.values(), key=lambda t: (t.wave is None, t.wave or 0)):
            waves.setdefault(task.wave, []).append(task)
        return waves

    def task(self, task_ref: str) -> Task:
        return self.tasks.setdefault(task_ref, Task(task_ref))


def rebuild_plans(entries: Iterable[Entry]) -> list[Plan]:
    """From a local ledger or a repository's history, oldest first. Other events are passed over."""
    plans: dict[str, Plan] = {}
    unplaced: list[Happening] = []
    for seen in map(happening, entries):
        name, task_ref = seen.event.get("plan_name"), seen.event.get("task_ref")
        if seen.type in PLAN_TYPES and name:
            _lay_out(plans.setdefault(name, Plan(name)), seen)
        elif seen.type in TASK_STATES and task_ref and name:
            _note(plans.setdefault(name, Plan(name)).task(task_ref), seen)
        elif seen.type in _SETTLED and task_ref:
            unplaced.append(seen)
    _place(unplaced, plans.values())
    return list(plans.values())


def rebuild_task(task_ref: str, entries: Iterable[Entry]) -> Task:
    """From entries that are all about it, oldest first. It need belong to no plan."""
    return Task(task_ref, events=[e for e in map(happening, entries) if e.type in TASK_STATES])


def _lay_out(plan: Plan, seen: Happening) -> None:
    event: Mapping[str, Any] = seen.event
    plan.intent = event.get("intent") or plan.intent
    if seen.type == "plan_run":
        plan.runs.append(seen)
    waves = event.get("waves") or ()
    if waves and seen.type == "plan_proposed":
        # A new proposal replaces the last, but work that has begun stays. A run may cover a part.
        plan.tasks = {ref: task for ref, task in plan.tasks.items() if task.events}
    for number, wave in enumerate(waves, start=1):
        for task in map(plan.task, wave["task_refs"]):
            if task.wave is None or seen.type == "plan_proposed":
                task.wave = number


def _note(task: Task, seen: Happening) -> None:
    task.events.append(seen)
    if (wave := seen.event.get("plan_wave")) is not None:
        task.wave = wave


def _place(unplaced: Iterable[Happening], plans: Iterable[Plan]) -> None:
    """A merge can precede the sync that names its plan. It joins a task that only one plan has."""
    tasks: dict[str, list[Task]] = {}
    for plan in plans:
        for task in plan.tasks.values():
            tasks.setdefault(task.task_ref, []).append(task)
    for seen in unplaced:
        if len(candidates := tasks.get(seen.event["task_ref"], [])) == 1:
            candidates[0].events.append(seen)
