"""Reads a repository's history. Each query does bounded work, however long the ledger is."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from truegreen_app.store.ledger.labels import LabelRow, labelled
from truegreen_app.store.ledger.ledger import LedgerRow, ledger_head
from truegreen_app.store.ledger.words import Phrase, Window, blocks_holding, holding, within
from truegreen_app.store.subjects.subjects import HeadRow
from truegreen_app.store.views.public import public_row
from truegreen_core.history.catalogue import DECLARED
from truegreen_core.history.chain import Entry
from truegreen_core.history.listing import Label
from truegreen_core.history.merge_events import CitedUnion, MergeStanding
from truegreen_core.history.search import Mark, split_words
from truegreen_core.history.sync_events import happening
from truegreen_core.receipts.bounds import MAX_NAME, fit

PAGE_SIZE = 50
SCAN = 1_000
MAX_SCAN = 30_000  # SQLite takes 32,766 parameters
MAX_WORDS = 16
SEARCHED_BLOCKS = 40
_BLOCKS_A_QUERY = 5
MIN_COMMIT_PREFIX = 7
_LARGEST_NUMBER = 2**63 - 1
_APP_TYPES = {each.type for each in DECLARED if not each.may_be_sent} - {"entry_synced"}


@dataclass(frozen=True)
class HistoryFilter:
    """An entry must meet all that is given."""

    types: Collection[str] = ()  # a synced event is found by its own type
    pull_request: int | None = None
    commit: str | None = None  # an id, or at least its first seven digits
    plan: str | None = None
    task: str | None = None
    check: str | None = None
    test: str | None = None  # one that failed
    receipt: str | None = None  # its acceptance, its reuses, and the merges that rested on it
    standing: MergeStanding | None = None
    words: str = ""  # as people read the entry, in any case. Each may be the beginning of one
    text: str = ""  # words that must all occur in the JSON; the case of A to Z does not matter
    with_synced: bool = True  # False for a visitor, who gets and searches only `public_row`s

    @property
    def labels(self) -> list[tuple[Label, str]]:
        work = (Label.TASK, self.task) if self.task else (Label.PLAN, self.plan)
        wanted = (work, (Label.STANDING, self.standing))
        return [(label, fit(str(value), MAX_NAME)) for label, value in wanted if value]

    @property
    def phrases(self) -> list[Phrase]:
        exact = ((Mark.CHECK, self.check), (Mark.TEST, self.test), (Mark.RECEIPT, self.receipt))
        typed = list(filter(None, map(split_words, self.words.split())))
        return [*([mark.of(name)] for mark, name in exact if name), *typed[:MAX_WORDS]]


@dataclass(frozen=True)
class HistoryPage:
    rows: list[LedgerRow]  # newest first
    # The next page's `before`; None at the end. A search can give it with few rows, or none.
    next_before: int | None


def history_page(
    session: Session,
    repository_id: int,
    wanted: HistoryFilter | None = None,
    *,
    before: int | None = None,
    limit: int = PAGE_SIZE,
    scan: int = SCAN,
) -> HistoryPage:
    """Reads no more than `scan` entries of those that the narrowest filter leaves."""
    wanted = wanted or HistoryFilter()
    if (wanted.plan or wanted.task) and not wanted.with_synced:
        return HistoryPage([], None)
    end = ledger_head(session, repository_id).sequence + 1
    before = end if before is None else max(0, min(before, end))
    is_narrow = wanted.pull_request is not None or wanted.commit or wanted.labels
    if wanted.phrases and not is_narrow:
        return _by_words(session, repository_id, wanted, before, limit)
    filters = (wanted.types, wanted.pull_request, wanted.commit, wanted.task and wanted.plan)
    is_sieved = bool(wanted.text.split() or wanted.phrases)
    is_sieved = is_sieved or sum(map(bool, filters)) + len(wanted.labels) > 1
    is_sieved = is_sieved or not wanted.with_synced
    size = max(limit + 1, min(scan, MAX_SCAN)) if is_sieved else limit + 1
    candidates = _candidates(session, repository_id, wanted, before, size + 1)
    window: Window = range(before - size, before)
    if candidates is None:
        rest = window[0] if window[0] > 1 else None
    else:
        window, rest = candidates[:size], candidates[size - 1] if len(candidates) > size else None
    return _page(_rows(session, repository_id, wanted, [window], limit + 1), limit, rest)


def _by_words(
    session: Session, repository_id: int, wanted: HistoryFilter, before: int, limit: int
) -> HistoryPage:
    """Reads only blocks of entries that hold the words, wherever in the ledger they lie."""
    blocks = blocks_holding(
        session,
        repository_id,
        wanted.phrases,
        _types(wanted),
        with_team=wanted.with_synced,
        before=before,
        limit=SEARCHED_BLOCKS + 1,
    )
    rows: list[LedgerRow] = []
    searched = blocks[:SEARCHED_BLOCKS]
    for at in range(0, len(searched), _BLOCKS_A_QUERY):
        some = searched[at : at + _BLOCKS_A_QUERY]
        rows += _rows(session, repository_id, wanted, some, limit + 1 - len(rows))
        if len(rows) > limit:
            break
    return _page(rows, limit, blocks[-1].stop if len(blocks) > SEARCHED_BLOCKS else None)


def _page(rows: list[LedgerRow], limit: int, rest: int | None) -> HistoryPage:
    return HistoryPage(rows[:limit], rows[limit - 1].sequence if len(rows) > limit else rest)


def _rows(
    session: Session,
    repository_id: int,
    wanted: HistoryFilter,
    windows: Sequence[Window],
    most: int,
) -> list[LedgerRow]:
    """There are several windows only in a search by words."""
    window = windows[0]
    if phrases := wanted.phrases:
        window = holding(session, repository_id, phrases, windows, with_team=wanted.with_synced)
    if not window:
        return []
    query = select(LedgerRow).filter_by(repository_id=repository_id)
    query = query.where(within(col(LedgerRow.sequence), window), *_conditions(session, wanted))
    query = query.order_by(col(LedgerRow.sequence).desc())
    if wanted.with_synced:
        return list(session.exec(query.limit(most)))
    # A match in a hidden field must not show, or a name could be found letter by letter.
    words = [word.lower() for word in _stored_words(wanted)]
    with session.exec(query.execution_options(yield_per=most)) as found:
        shown = (e for e in map(public_row, found) if all(w in e.event.lower() for w in words))
        return list(islice(shown, most))


def _candidates(
    session: Session, repository_id: int, wanted: HistoryFilter, before: int, most: int
) -> list[int] | None:
    """Sequences from an index, newest first. None if no filter has one."""
    found: list[set[int]] = []
    if wanted.pull_request is not None:
        found.append(_of_pull_request(session, repository_id, wanted.pull_request))
    if wanted.commit:
        found.append(_of_commit(session, repository_id, wanted.commit))
    if found:
        return sorted((n for n in set.intersection(*found) if n < before), reverse=True)[:most]
    if wanted.labels:
        return labelled(session, repository_id, *wanted.labels[0], limit=most, before=before)
    return of_types(session, repository_id, _types(wanted), most, before) if wanted.types else None


def of_types(
    session: Session,
    repository_id: int,
    types: Collection[str],
    most: int,
    before: int = _LARGEST_NUMBER,
) -> list[int]:
    """Sequences, newest first."""
    query = select(LedgerRow.sequence).filter_by(repository_id=repository_id)
    query = query.where(LedgerRow.sequence < before).order_by(col(LedgerRow.sequence).desc())
    each = (session.exec(query.filter_by(type=name).limit(most)).all() for name in types)
    return sorted((sequence for some in each for sequence in some), reverse=True)[:most]


def _types(wanted: HistoryFilter) -> set[str]:
    return {fit(name, MAX_NAME) for name in wanted.types}


def _of_pull_request(session: Session, repository_id: int, number: int) -> set[int]:
    """All that names it, and all about any head that it has had."""
    if not 0 < number <= _LARGEST_NUMBER:
        return set()
    heads = select(HeadRow.head_sha).filter_by(repository_id=repository_id, number=number)
    entries = select(LedgerRow.sequence).filter_by(repository_id=repository_id)
    return {
        *session.exec(entries.filter_by(pull_request=number)),
        *session.exec(entries.where(col(LedgerRow.commit_sha).in_(session.exec(heads).all()))),
        *labelled(session, repository_id, Label.PULL_REQUEST, str(number), limit=MAX_SCAN),
    }


def _of_commit(session: Session, repository_id: int, commit: str) -> set[int]:
    first = commit.lower()
    if len(first) < MIN_COMMIT_PREFIX or set(first) - set("0123456789abcdef"):
        return set()
    last = first.ljust(64, "f")
    entries = select(LedgerRow.sequence).filter_by(repository_id=repository_id)
    labels = select(LabelRow.sequence).filter_by(
        repository_id=repository_id, label=Label.COMMIT.value
    )
    tested = [[Mark.COMMIT.of(first)]]  # a receipt's own commit, where that is a test merge
    blocks = blocks_holding(
        session,
        repository_id,
        tested,
        with_team=True,
        before=_LARGEST_NUMBER,
        limit=SEARCHED_BLOCKS,
    )
    return {
        *holding(session, repository_id, tested, blocks, with_team=True),
        *session.exec(entries.where(col(LedgerRow.commit_sha).between(first, last))),
        *session.exec(labels.where(col(LabelRow.value).between(first, last))),
    }


def _conditions(session: Session, wanted: HistoryFilter) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if wanted.types:
        # As an expression, so that the database goes by the window and not by the index of types.
        conditions.append((col(LedgerRow.type) + "").in_(_types(wanted)))
    if not wanted.with_synced:
        conditions.append((col(LedgerRow.type) + "").in_(_APP_TYPES))
    own_labels = select(LabelRow.sequence).where(
        LabelRow.repository_id == LedgerRow.repository_id, LabelRow.sequence == LedgerRow.sequence
    )
    for label, value in wanted.labels:
        conditions.append(own_labels.filter_by(label=label.value, value=value).exists())
    if wanted.task and wanted.plan:  # an entry that names no plan may be this task's too
        # As an expression, so that the database goes by the entry and not through all plans.
        is_plan = col(LabelRow.label) + "" == Label.PLAN.value
        is_other = col(LabelRow.value) != fit(wanted.plan, MAX_NAME)
        conditions.append(~own_labels.where(is_plan, is_other).exists())
    event = col(LedgerRow.event)
    # SQLite's LIKE ignores case already, and lowering each event first would double the work.
    contains = event.contains if session.get_bind().dialect.name == "sqlite" else event.icontains
    return conditions + [contains(word, autoescape=True) for word in _stored_words(wanted)]


def _stored_words(wanted: HistoryFilter) -> list[str]:
    words = wanted.text.split()[:MAX_WORDS]
    return [json.dumps(fit(word, MAX_NAME), ensure_ascii=False)[1:-1] for word in words]


def rows_at(session: Session, repository_id: int, sequences: Collection[int]) -> list[LedgerRow]:
    """Oldest first."""
    query = select(LedgerRow).filter_by(repository_id=repository_id)
    query = query.where(col(LedgerRow.sequence).in_(sequences))
    return sorted(session.exec(query), key=lambda row: row.sequence)


def entries_after(
    session: Session, repository_id: int, after: int, limit: int, characters: int
) -> list[Entry]:
    """Oldest first. The list ends early with the entry that uses up `characters`."""
    query = select(LedgerRow).filter_by(repository_id=repository_id)
    query = query.where(LedgerRow.sequence > after).order_by(col(LedgerRow.sequence))
    entries = []
    with session.exec(query.limit(limit).execution_options(yield_per=20)) as rows:
        for row in rows:
            entries.append(row.entry)
            characters -= len(row.event)
            if characters <= 0:
                break
    return entries


def recent_bypasses(session: Session, repository_id: int, limit: int = 10) -> list[LedgerRow]:
    """`task_merged` and `gate_bypassed` events, newest first."""
    wanted = HistoryFilter(standing=MergeStanding.BYPASSED)
    return history_page(session, repository_id, wanted, limit=limit).rows


def latest_union(
    session: Session, repository_id: int, head_sha: str, trunk_sha: str
) -> CitedUnion | None:
    """For this exact pair. It may have been synced after the merge."""
    wanted = HistoryFilter(types=("union_verified",), commit=head_sha)
    rows = history_page(session, repository_id, wanted, limit=SCAN).rows
    seen = {row.sequence: happening(row.entry) for row in rows}
    exact = [number for number, each in seen.items() if each.event["trunk_sha"] == trunk_sha]
    if not exact:
        return None
    sequence = max(exact, key=lambda number: (seen[number].recorded_at, number))
    latest = seen[sequence]
    return CitedUnion(
        sequence=sequence, verdict=latest.event["verdict"], user=latest.synced_by or ""
    )
