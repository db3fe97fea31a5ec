"""A repository's ledger: searched and paged."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from sqlmodel import Session
from starlette.responses import Response

from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.views.history import HistoryFilter, HistoryPage, history_page
from truegreen_app.store.views.tasks import TaskNow, tasks_now
from truegreen_app.web.pages.entry_lines import lines_of
from truegreen_app.web.pages.frame import Visit, as_number
from truegreen_app.web.pages.rendering import see_other
from truegreen_core.history.catalogue import DECLARED
from truegreen_core.history.gate_events import PersonActed
from truegreen_core.history.listing import DELIVERY_TYPES
from truegreen_core.history.merge_events import MergeStanding
from truegreen_core.history.plans import TASK_STATES, Task, rebuild_task
from truegreen_core.history.search import split_words
from truegreen_core.history.stage_events import DeploymentDecided, StageVerdictReached
from truegreen_core.history.typed_search import TypedSearch, read_search
from truegreen_core.history.work_events import PlanEvent, ReconEvent, TaskEvent

SEARCHED_AT_ONCE = 2_000  # of a pull request, a commit, a task or a plan
TASK_ENTRIES = 200
# The filters that links lead to. Each takes one exact name.
NAMED = {
    "plan": "Plan",
    "task": "Task",
    "check": "Check",
    "test": "Failing test",
    "receipt": "Receipt",
}


def _of_shape(*shapes: type) -> HistoryFilter:
    return HistoryFilter(types=[each.type for each in DECLARED if issubclass(each.shape, shapes)])


KINDS = {
    "": ("Everything", HistoryFilter()),
    "merges": ("Merges and pushes", HistoryFilter(types=DELIVERY_TYPES)),
    "bypasses": ("Bypasses", HistoryFilter(standing=MergeStanding.BYPASSED)),
    "overrides": ("Overridden merges", HistoryFilter(standing=MergeStanding.OVERRIDDEN)),
    "reported": ("Merged unproven in report mode", HistoryFilter(standing=MergeStanding.REPORTED)),
    "refusals": ("Held or closed", HistoryFilter(("unverified_merge_blocked", "task_unmerged"))),
    "verdicts": ("Verdicts", HistoryFilter(types=("verdict_reached",))),
    "releases": ("Releases and deployments", _of_shape(StageVerdictReached, DeploymentDecided)),
    "evidence": ("Evidence", HistoryFilter(types=("receipt_accepted", "reuse_accepted"))),
    "decisions": ("People's decisions", _of_shape(PersonActed)),
    "work": ("Plans and tasks", _of_shape(PlanEvent, TaskEvent)),
    "investigations": ("Investigations", _of_shape(ReconEvent)),
}


def show_history(visit: Visit) -> Response:
    repository_id, is_of_team = visit.repository_id, visit.member.is_of_team
    asked = {name: visit.query.get(name, "") for name in ("q", "kind", *NAMED)}
    given = {name: value for name, value in asked.items() if value.strip()}
    search = read_search(asked["q"])
    if search.entry:
        return see_other(f"{visit.here}/history/{search.entry}")
    _, of_kind = KINDS.get(asked["kind"], KINDS[""])
    named: dict[str, Any] = {name: given.get(name) for name in NAMED}
    wanted = replace(of_kind, with_synced=is_of_team, **named)
    before = as_number(visit.query.get("before", ""))
    with visit.context.database.reading() as session:
        page = HistoryPage([], None)
        if narrowed := _narrowed(session, repository_id, wanted, search):
            page = history_page(
                session, repository_id, narrowed, before=before, scan=SEARCHED_AT_ONCE
            )
        return visit.page(
            "history",
            lines=lines_of(session, repository_id, page.rows),
            chain=chain_state(session, repository_id),
            asked=asked,
            kinds=KINDS,
            named=NAMED,
            task=_task(visit, session, wanted) if wanted.task and is_of_team else None,
            with_synced=is_of_team,
            is_filtered=bool(given),
            next_before=page.next_before,
            older=urlencode(given | {"before": page.next_before}) if page.next_before else None,
            newest=None if before is None else urlencode(given),
        )


def _narrowed(
    session: Session, repository_id: int, wanted: HistoryFilter, search: TypedSearch
) -> HistoryFilter | None:
    """A number or an id that the history does not know is a word. None if nothing can match."""

    def known(**field: Any) -> bool:
        alone = HistoryFilter(with_synced=wanted.with_synced, **field)
        return bool(history_page(session, repository_id, alone, limit=1).rows)

    if search.number and known(pull_request=search.number):
        return replace(wanted, pull_request=search.number)
    narrowed, words = replace(wanted, pull_request=search.pull_request), list(search.words)
    for word, digits in list(search.ids.items())[:2]:
        if not narrowed.receipt and known(receipt=digits):
            narrowed = replace(narrowed, receipt=digits)
        elif not narrowed.commit and known(commit=digits):
            narrowed = replace(narrowed, commit=digits)
        else:
            continue
        words.remove(word)
    is_only_signs = bool(words) and narrowed == wanted and not split_words("".join(words))
    return None if is_only_signs else replace(narrowed, words=" ".join(words))


def _task(visit: Visit, session: Session, wanted: HistoryFilter) -> tuple[Task, TaskNow] | None:
    own = HistoryFilter(tuple(TASK_STATES), plan=wanted.plan, task=wanted.task)
    rows = history_page(session, visit.repository_id, own, limit=TASK_ENTRIES).rows
    task = rebuild_task(wanted.task or "", (row.entry for row in reversed(rows)))
    now = tasks_now(session, visit.repository_id, wanted.plan, [task], visit.context.clock())
    state = now[task.task_ref]
    return (task, state) if rows or state.running else None
