"""`truegreen-app ledger`: verifies, replays and exports the ledgers. It only reads."""

import argparse
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any

from sqlalchemy.exc import DBAPIError
from sqlmodel import select

from truegreen_app.audit.anchors import published_anchors
from truegreen_app.audit.replay import replay_ledger
from truegreen_app.audit.verify import Anchor, verify_ledger
from truegreen_app.github.client import GitHubApp
from truegreen_app.settings import Settings, load_credentials, load_settings
from truegreen_app.store.database import Database, DatabaseError
from truegreen_app.store.ledger.ledger import LedgerHeadRow, ledger_entries
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.ledger import read_head
from truegreen_core.verdict.verdict import RULES_VERSION

SUMMARY = "Verify, replay or export the ledgers."
EXIT_FAULTS = 10
DEFAULT_PULLS = 100

Report = tuple[dict[str, Any], list[str]]  # as JSON with `ok`, and as lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    verify = actions.add_parser("verify", help="find what was edited, removed or reordered")
    replay = actions.add_parser("replay", help="decide each verdict again from its stored facts")
    export = actions.add_parser("export", help="write a repository's ledger as JSON Lines")
    export.add_argument("repository", metavar="OWNER/REPO")
    for action in (verify, replay):
        action.add_argument("repository", nargs="?", metavar="OWNER/REPO", help="default: all")
    for action in (verify, replay, export):
        action.add_argument("--json", action="store_true", help="print JSON alone")
    verify.add_argument(
        "--head",
        action="append",
        default=[],
        metavar="N:HASH",
        help="a head from a published check, which the ledger must pass through",
    )
    verify.add_argument(
        "--github", action="store_true", help="compare the heads in the App's check runs"
    )
    verify.add_argument(
        "--pulls",
        type=int,
        default=DEFAULT_PULLS,
        metavar="N",
        help=f"how many pull requests --github reads, latest first (default: {DEFAULT_PULLS})",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = load_settings()
    with _opened(settings) as database:
        repositories = _repositories(database, arguments.repository)
        if arguments.action == "export":
            return _export(database, _only(repositories, "An export"))
        if arguments.action == "replay":
            reports = [_replay(database, each) for each in repositories]
        else:
            if arguments.head:
                _only(repositories, "--head")
            reports = [_verify(database, each, settings, arguments) for each in repositories]
    is_ok = all(answer["ok"] for answer, _ in reports)
    if arguments.json:
        print(json.dumps({"ok": is_ok, "repositories": [each for each, _ in reports]}, indent=2))
    else:
        for line in [line for _, lines in reports for line in lines] or ["There is no ledger yet."]:
            # What a damaged database holds must not be able to drive the terminal.
            print(line.encode("unicode_escape").decode())
    return 0 if is_ok else EXIT_FAULTS


@contextmanager
def _opened(settings: Settings) -> Iterator[Database]:
    with closing(Database(settings.database_url)) as database:
        shown = database.shown
        if database.is_sqlite and not database.file.is_file():
            raise DatabaseError(f"There is no database at {shown}. Set TRUEGREEN_DATABASE_URL.")
        try:
            yield database
        except DBAPIError as error:
            raise DatabaseError(
                f"Cannot read {shown}: {error.orig}. After an upgrade, run `serve` once first."
            ) from error


def _repositories(database: Database, wanted: str | None) -> list[RepositoryRow]:
    """A ledger whose repository is no longer listed goes by its id."""
    with database.reading() as session:
        rows = {row.id: row for row in session.exec(select(RepositoryRow))}
        for key in set(session.exec(select(LedgerHeadRow.repository_id))) - rows.keys():
            rows[key] = RepositoryRow(
                id=key, installation_id=0, full_name=str(key), default_branch="", active=False
            )
    found = [
        row
        for row in rows.values()
        if wanted is None or wanted.lower() in (row.full_name.lower(), str(row.id))
    ]
    if wanted is not None and not found:
        raise TruegreenError(f"The database knows no repository {wanted!r}. Write OWNER/REPO.")
    return sorted(found, key=lambda row: (row.full_name, row.id))


def _only(repositories: list[RepositoryRow], what: str) -> RepositoryRow:
    if len(repositories) != 1:
        raise TruegreenError(
            f"{what} is about one repository. Name it, or give its id if several had that name."
        )
    return repositories[0]


def _export(database: Database, repository: RepositoryRow) -> int:
    with database.reading() as session:
        try:
            for entry in ledger_entries(session, repository.id):
                print(json.dumps(entry.model_dump(), separators=(",", ":")))
        except ValueError:
            raise TruegreenError("The next entry cannot be read. Run `ledger verify`.") from None
    return 0


def _verify(
    database: Database, repository: RepositoryRow, settings: Settings, arguments: argparse.Namespace
) -> Report:
    anchors = [Anchor(read_head(text), "--head") for text in arguments.head]
    if arguments.github and repository.active:
        anchors += _published(settings, repository, arguments.pulls)
    result = verify_ledger(database, repository.id, anchors)
    head, state = result.head, "intact" if result.is_intact else "BROKEN"
    lines = [f"{repository.full_name}: {state}. Head: {head.sequence}:{head.hash}"]
    if arguments.github or anchors:
        lines.append(f"  Published heads compared: {result.anchors}.")
    lines += [f"  {problem}" for problem in result.problems]
    lines += _more(result.problem_count - len(result.problems))
    answer = {
        "entries": head.sequence,
        "head": head.hash,
        "heads_compared": result.anchors,
        "problem_count": result.problem_count,
        "problems": [asdict(problem) for problem in result.problems],
    }
    return _named(repository, result.is_intact) | answer, lines


def _published(settings: Settings, repository: RepositoryRow, pulls: int) -> list[Anchor]:
    credentials = load_credentials(settings)
    if credentials is None:
        raise TruegreenError("--github needs the App's credentials. Run `truegreen-app doctor`.")
    if pulls < 1:
        raise TruegreenError("--pulls must be at least 1.")
    key = credentials.private_key.get_secret_value()
    with closing(GitHubApp(credentials.app_id, key, settings.github_api_url)) as github:
        client = github.repository(repository.installation_id, repository.id, repository.full_name)
        return list(published_anchors(client, github.app_id, pulls))


def _replay(database: Database, repository: RepositoryRow) -> Report:
    result = replay_ledger(database, repository.id)
    lines = [
        f"{repository.full_name}: {result.replayed} replayed with rules version {RULES_VERSION}, "
        f"{result.difference_count} different. Notices, which have no facts: {result.notices}."
    ]
    lines += [
        f"  Entry {each.sequence}, on {each.head_sha[:7]}, from rules version "
        f"{each.rules_version}: {each.change}"
        for each in result.differences
    ]
    lines += _more(result.difference_count - len(result.differences))
    answer = {"rules_version": RULES_VERSION, **asdict(result)}
    return _named(repository, result.difference_count == 0) | answer, lines


def _named(repository: RepositoryRow, is_ok: bool) -> dict[str, Any]:
    return {"repository": repository.full_name, "id": repository.id, "ok": is_ok}


def _more(count: int) -> list[str]:
    return [f"  And {count} more."] if count else []
