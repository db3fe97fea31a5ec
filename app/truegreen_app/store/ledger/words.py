"""Each entry's words, and an index that says which blocks of entries hold a word.

An index of single entries would have some thirty rows for each. Most words recur within a block,
so this one has about one, and it is the same plain table on SQLite and PostgreSQL.
"""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Text, intersect, union_all
from sqlalchemy.orm import Mapped
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.database import insert_unless_taken
from truegreen_core.history.search import Mark, Searchable

BLOCK = 256
_LOOKED_UP = 4  # the longest words of a search. The entries' own words then decide
# Byte order, so that all words with one beginning lie together whatever the database's locale.
_WORD = Text().with_variant(Text(collation="C"), "postgresql")

# Words that must follow one another. The last may be only the beginning of one, unless a number.
Phrase = Sequence[str]
Window = Sequence[int]  # of sequences: a range, or a list


class WordsRow(SQLModel, table=True):
    __tablename__ = "ledger_words"
    __table_args__ = ({"sqlite_with_rowid": False},)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    sequence: int = Field(primary_key=True, sa_type=BigInteger)
    public: str = Field(sa_type=Text)
    team: str = Field(sa_type=Text)
    saved_ms: int = Field(sa_type=BigInteger)  # by a reuse. The event itself does not say


class WordBlockRow(SQLModel, table=True):
    __tablename__ = "ledger_word_blocks"
    __table_args__ = ({"sqlite_with_rowid": False},)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    word: str = Field(primary_key=True, sa_type=_WORD)
    block: int = Field(primary_key=True, sa_type=BigInteger)
    is_public: bool = Field(primary_key=True)


def add_words(
    session: Session, repository_id: int, entries: Collection[tuple[int, Searchable, int]]
) -> None:
    """Each is a sequence with its words, and with the time that it saved."""
    own: dict[str, Any] = {"repository_id": repository_id}
    rows = [own | vars(words) | {"sequence": n, "saved_ms": ms} for n, words, ms in entries]
    found = {each for n, words, _ in entries for each in block_words(n, words)}
    blocks = [own | {"word": w, "block": b, "is_public": p} for w, b, p in sorted(found)]
    for table, values in ((WordsRow, rows), (WordBlockRow, blocks)):
        if values:
            session.connection().execute(insert_unless_taken(session, table), values)


def block_words(sequence: int, words: Searchable) -> list[tuple[str, int, bool]]:
    block, sides = sequence // BLOCK, ((words.public, True), (words.team, False))
    return [(word, block, is_public) for text, is_public in sides for word in text.split()]


def holding(
    session: Session,
    repository_id: int,
    phrases: Sequence[Phrase],
    windows: Sequence[Window],
    *,
    with_team: bool,
) -> Sequence[int]:
    """The sequences in these windows whose entries have every phrase."""
    text = col(WordsRow.public) + col(WordsRow.team) if with_team else col(WordsRow.public)
    # A word has no sign that LIKE would read.
    has = (text.like(f"% {' '.join(each)}{' ' * each[-1].isdecimal()}%") for each in phrases)
    query = select(WordsRow.sequence).filter_by(repository_id=repository_id).where(*has)
    parts = [query.where(within(col(WordsRow.sequence), each)) for each in windows if each]
    return session.scalars(union_all(*parts)).all() if parts else []


def within(sequence: Mapped[int], window: Window) -> ColumnElement[bool]:
    if isinstance(window, range):
        return sequence.between(window.start, window.stop - 1)
    return sequence.in_(window)


def blocks_holding(
    session: Session,
    repository_id: int,
    phrases: Sequence[Phrase],
    types: Collection[str] = (),
    *,
    with_team: bool,
    before: int,
    limit: int,
) -> list[range]:
    """The sequences of each block that may hold a match, the newest block first."""
    word = col(WordBlockRow.word)
    whole = {each: word == each for phrase in phrases for each in phrase}
    begun = {
        last: (word >= last) & (word < f"{last}\U0010ffff")
        for *_, last in phrases
        if not last.isdecimal()
    }
    asked = whole | begun
    conditions = [asked[each] for each in sorted(asked, key=len, reverse=True)[:_LOOKED_UP]]
    conditions += [word.in_(list(map(Mark.TYPE.of, types)))] if types else []
    blocks = select(WordBlockRow.block).filter_by(repository_id=repository_id)
    blocks = blocks.where(WordBlockRow.block <= (before - 1) // BLOCK)
    blocks = blocks if with_team else blocks.filter_by(is_public=True)
    common = intersect(*(blocks.where(each) for each in conditions)).subquery()
    query = select(common.c.block).distinct().order_by(common.c.block.desc()).limit(limit)
    return [range(n * BLOCK, min((n + 1) * BLOCK, before)) for n in session.exec(query)]


def times_saved(session: Session, repository_id: int, sequences: Collection[int]) -> dict[int, int]:
    query = select(WordsRow.sequence, WordsRow.saved_ms).filter_by(repository_id=repository_id)
    return dict(session.exec(query.where(col(WordsRow.sequence).in_(sequences))).all())
