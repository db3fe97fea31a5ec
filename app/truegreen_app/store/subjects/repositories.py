"""Installations and their repositories, known by numeric id so that names may change."""

from collections.abc import Collection
from typing import Self

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.github.replies import RepositoryReply
from truegreen_app.store.columns import UserText
from truegreen_app.store.database import add_if_absent, lock_or_add


class InstallationRow(SQLModel, table=True):
    __tablename__ = "installations"

    id: int = Field(primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False})
    active: bool = True  # False once it is removed or suspended


class RepositoryRow(SQLModel, table=True):
    __tablename__ = "repositories"

    id: int = Field(primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False})
    installation_id: int = Field(sa_type=BigInteger, index=True)
    full_name: str = Field(sa_type=UserText, index=True)
    default_branch: str = Field(sa_type=UserText)
    # False once the App has lost its access. The evidence and the ledger stay.
    active: bool = True

    @classmethod
    def of(cls, reply: RepositoryReply, installation_id: int) -> Self:
        return cls(
            id=reply.id,
            installation_id=installation_id,
            full_name=reply.full_name,
            default_branch=reply.default_branch,
            active=not reply.archived,  # an archived repository takes no check runs
        )


def save_repository(session: Session, listed: RepositoryRow) -> bool:
    """Record a repository as GitHub's API lists it now. Says whether anything changed."""
    stored = session.get(RepositoryRow, listed.id)
    if stored and stored.model_dump() == listed.model_dump():
        return False
    lock_or_add(session, listed).sqlmodel_update(listed.model_dump())
    return True


def mention_repository(session: Session, mentioned: RepositoryRow) -> bool:
    """Record a repository that a webhook names, and say whether it agrees with what is stored.

    A late webhook may carry a former name or installation, so it never replaces them.
    """
    stored = session.get(RepositoryRow, mentioned.id)
    if stored is None:
        add_if_absent(session, mentioned)
    return stored is None or stored.model_dump() == mentioned.model_dump()


def active_repositories(
    session: Session, installation_id: int | None = None, *, limit: int | None = None
) -> list[RepositoryRow]:
    query = select(RepositoryRow).where(col(RepositoryRow.active))
    if installation_id is not None:
        query = query.where(RepositoryRow.installation_id == installation_id)
    return list(session.exec(query.limit(limit)))


def repositories_of(session: Session, installation_id: int) -> dict[int, tuple[str, str, bool]]:
    """The name, default branch and `active` of each, which is lighter than thousands of rows."""
    row = RepositoryRow
    query = select(row.id, row.full_name, row.default_branch, row.active)
    found = session.exec(query.where(row.installation_id == installation_id))
    return {key: (name, branch, active) for key, name, branch, active in found}


def repositories_among(session: Session, ids: Collection[int]) -> list[RepositoryRow]:
    query = select(RepositoryRow).where(col(RepositoryRow.id).in_(ids))
    return list(session.exec(query))


def deactivate_repositories(session: Session, installation_id: int, ids: Collection[int]) -> None:
    """This has no effect on a repository that has since moved to another installation."""
    for repository in active_repositories(session, installation_id) if ids else ():
        if repository.id in ids:
            repository.active = False


def save_installation(session: Session, installation: InstallationRow) -> None:
    lock_or_add(session, installation).sqlmodel_update(installation.model_dump())


def installations_in_use(session: Session) -> set[int]:
    """Those that are active, or that an active repository still names."""
    listed = select(InstallationRow.id).where(col(InstallationRow.active))
    named = select(RepositoryRow.installation_id).where(col(RepositoryRow.active)).distinct()
    return {*session.exec(listed), *session.exec(named)}
