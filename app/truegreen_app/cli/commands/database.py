"""`truegreen-app database`: migrates, backs up, restores and moves the database."""

import argparse
import logging
from contextlib import closing
from pathlib import Path

import structlog
from sqlalchemy.exc import DBAPIError

from truegreen_app.admin.transfer.moves import back_up, copy_to_postgresql, restore
from truegreen_app.admin.transfer.tables import Copied
from truegreen_app.background.workflows import migrate_all
from truegreen_app.settings import POSTGRESQL_SCHEMES, load_settings
from truegreen_app.store.database import Database, DatabaseError

SUMMARY = "Migrate, back up or restore the database, or copy it to PostgreSQL."
EXIT_FAULTS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    actions.add_parser("migrate", help="bring the tables up to date, as `serve` does")
    for name, text in (
        ("backup", "write a consistent copy to a new file, while the service runs"),
        ("restore", "load a backup into an empty database"),
    ):
        actions.add_parser(name, help=text).add_argument("file", type=Path, metavar="FILE")
    copy = actions.add_parser("copy", help="copy a stopped SQLite database to PostgreSQL")
    copy.add_argument("target", metavar="TARGET_URL", help="postgresql://…, an empty database")


def run(arguments: argparse.Namespace) -> int:
    # A restore queues a job for each open pull request, which is not worth reporting here.
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    try:
        with closing(Database(load_settings().database_url)) as database:
            return _act(database, arguments)
    except DBAPIError as error:
        raise DatabaseError(f"The {arguments.action} failed: {error.orig}") from error
    except OSError as error:
        place = getattr(arguments, "file", error.filename)
        raise DatabaseError(f"Cannot use {place}: {error.strerror}.") from error


def _act(database: Database, arguments: argparse.Namespace) -> int:
    if arguments.action == "copy":
        return _copy(database, arguments.target)
    if arguments.action == "restore":
        return _report(restore(arguments.file, database), database)
    if arguments.action == "backup":
        back_up(database, arguments.file)
        print(f"Backed up {database.shown} to {arguments.file}.")
    else:
        migrate_all(database)
        print(f"{database.shown} is up to date, at revision {database.revision()}.")
    return 0


def _copy(source: Database, url: str) -> int:
    if not url.startswith(POSTGRESQL_SCHEMES):
        raise DatabaseError("TARGET_URL must start with postgresql://")
    with closing(Database(url)) as target:
        code = _report(copy_to_postgresql(source, target), target)
    print("Set TRUEGREEN_DATABASE_URL to that address, and start the service.")
    return code


def _report(copied: Copied, target: Database) -> int:
    intact = copied.ledgers - len(copied.broken)
    print(f"Copied {copied.rows} rows to {target.shown}. Intact ledgers: {intact}.")
    for repository_id, fault in copied.broken.items():
        print(f"The ledger of repository {repository_id} was broken before the copy: {fault}")
    return EXIT_FAULTS if copied.broken else 0
