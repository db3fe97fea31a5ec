"""A repository's ledger: searched and paged."""

import re
from dataclasses import replace
from urllib.parse import urlencode

from starlette.responses import Response

from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.views.history import HistoryFilter, history_page
from truegreen_app.web.pages.event_lines import line_of
from truegreen_app.web.pages.frame import Visit, as_number
from truegreen_core.history.catalogue import DECLARED
from truegreen_core.history.gate_events import PersonActed
from truegreen_core.history.listing import DELIVERY_TYPES
from truegreen_core.history.merge_events import MergeStanding
from truegreen_core.history.stage_events import DeploymentDecided, StageVerdictReached
from truegreen_core.history.work_events import PlanEvent, ReconEvent, TaskEvent

SEARCHED_AT_ONCE = 20_000
SEARCHED_THROUGH_AN_INDEX = 2_000  # each entry then costs a look-up of its own
_PULL_REQUEST = re.compile(r"#[0-9]{1,18}")
# A receipt's id has 32 digits and is found as text.
_COMMIT = re.compile(r"[0-9a-f]{7,31}|[0-9a-f]{40}", re.IGNORECASE)


def _of_shape(*shapes: type) -> HistoryFilter:
    return HistoryFilter(types=[each.type for each in DECLARED if issubclass(each.shape, shapes)])


KINDS = {
    "": ("Everything", HistoryFilter()),
    "merges": ("Merges and pushes", HistoryFilter(types=DELIVERY_TYPES)),
    "bypasses": ("Bypasses", HistoryFilter(standing=MergeStanding.BYPASSED)),
    "overrides": ("Overridden merges", HistoryFilter(standing=MergeStanding.OVERRIDDEN)),
    "refusals": ("Held or closed", HistoryFilter(("unverified_merge_blocked", "task_unmerged"))),
    "verdicts": ("Verdicts", HistoryFilter(types=("verdict_reached",))),
    "releases": ("Releases and deployments", _of_shape(StageVerdictReached, DeploymentDecided)),
    "evidence": ("Evidence", HistoryFilter(types=("receipt_accepted", "reuse_accepted"))),
    "decisions": ("People's decisions", _of_shape(PersonActed)),
    "work": ("Plans and tasks", _of_shape(PlanEvent, TaskEvent)),
    "investigations": ("Investigations", _of_shape(ReconEvent)),
}


def show_history(visit: Visit) -> Response:
    repository_id = visit.repository_id
    asked = {name: visit.query.get(name, "").strip() for name in ("q", "kind", "plan")}
    _, of_kind = KINDS.get(asked["kind"], KINDS[""])
    wanted = _narrowed(replace(of_kind, plan=asked["plan"] or None), asked["q"])
    before = as_number(visit.query.get("before", ""))
    is_only_text = wanted == HistoryFilter(text=wanted.text)
    scan = SEARCHED_AT_ONCE if is_only_text else SEARCHED_THROUGH_AN_INDEX
    wanted = replace(wanted, with_synced=visit.member.is_of_team)
    with visit.context.database.reading() as session:
        page = history_page(session, repository_id, wanted, before=before, scan=scan)
        chain = chain_state(session, repository_id)
    given = {name: value for name, value in asked.items() if value}
    return visit.page(
        "history",
        lines=[line_of(row) for row in page.rows],
        chain=chain,
        asked=asked,
        kinds=KINDS,
        with_synced=wanted.with_synced,
        is_filtered=bool(given),
        next_before=page.next_before,
        older=urlencode(given | {"before": page.next_before}) if page.next_before else None,
        newest=None if before is None else urlencode(given),
    )


def _narrowed(wanted: HistoryFilter, search: str) -> HistoryFilter:
    """One box takes a pull request, a commit and words."""
    words = []
    for word in search.split():
        if _PULL_REQUEST.fullmatch(word) and wanted.pull_request is None:
            wanted = replace(wanted, pull_request=int(word[1:]))
        elif _COMMIT.fullmatch(word) and not wanted.commit and _is_unlike_a_run_id(word):
            wanted = replace(wanted, commit=word)
        else:
            words.append(word)
    return replace(wanted, text=" ".join(words))


def _is_unlike_a_run_id(word: str) -> bool:
    """One short commit id in 27 has only decimal digits. A run's id is longer."""
    return not word.isdecimal() or len(word) < 9
