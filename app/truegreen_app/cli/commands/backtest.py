"""`truegreen-app backtest`: what the gate would have said about recent merges."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from truegreen_app.admin.trial.backtest import Backtest, backtest, repositories_of
from truegreen_app.admin.trial.report.page import render_page
from truegreen_app.admin.trial.report.terminal import Terminal
from truegreen_app.cli.trial import Connection, Target, add_options, connect, without_credentials
from truegreen_app.github.errors import ForbiddenError, NotFoundError
from truegreen_core.errors import TruegreenError
from truegreen_core.verdict.findings import counted

SUMMARY = "See which recent merges were green but unproven. Needs no App, and writes nothing."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", type=_target, metavar="OWNER[/REPO]", help="a repository, or all of an owner's"
    )
    parser.add_argument(
        "--last", type=_count, default=100, metavar="N", help="merges of each (default: 100)"
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page to share")
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    target, page = arguments.target, arguments.html
    if page and (page.is_dir() or not page.parent.is_dir()):
        raise TruegreenError(f"Cannot write {page}: name a file in a folder that exists.")
    with connect(target, arguments.policy) as connection:
        backtests = _run_all(connection, target, arguments.last)
    name = backtests[0].name if target.repository else target.owner
    faults = [_fault(connection, each) for each in backtests if each.stopped_by]
    if not faults or any(each.merges for each in backtests):
        if arguments.json:
            listed = [each.as_json() for each in backtests]
            print(
                json.dumps(listed[0] if target.repository else {"repositories": listed}, indent=2)
            )
        else:
            _print(target, name, backtests, page)
        if page:
            _write(page, render_page(name, backtests))
    if faults:
        raise TruegreenError("\n".join(faults))
    return 0


def _run_all(connection: Connection, target: Target, last: int) -> list[Backtest]:
    if target.repository:
        repositories = [connection.repository(target.name)]
    else:
        with connection.asking_for(f"user or organisation {target.owner}"):
            repositories = repositories_of(connection.reader, target.owner)
    backtests = []
    for repository in repositories:
        backtests.append(backtest(connection.trial(repository), last, connection.progress.tell))
        error = backtests[-1].stopped_by
        # A token may cover only some of an owner's repositories. Other errors would repeat.
        if error and type(error) not in (ForbiddenError, NotFoundError):
            break
    return backtests


def _fault(connection: Connection, stopped: Backtest) -> str:
    assert stopped.stopped_by is not None
    text = connection.explained(stopped.stopped_by, f"repository {stopped.name}")
    judged = f"{len(stopped.merges)} of {counted(stopped.wanted, 'merge')}"
    return f"Stopped after {judged} in {stopped.name}. {text}" if stopped.merges else text


def _print(target: Target, name: str, backtests: Sequence[Backtest], page: Path | None) -> None:
    terminal = Terminal(sys.stdout)
    if target.repository:
        terminal.backtest(backtests[0])
    else:
        terminal.owner(name, backtests)
    if any(each.merges for each in backtests):
        terminal.next_steps(backtests, page)


def _write(page: Path, html: str) -> None:
    try:
        page.write_text(html, encoding="utf-8", errors="replace")
    except OSError as error:
        raise TruegreenError(f"Cannot write {page}: {error.strerror}.") from None


def _target(text: str) -> Target:
    target = Target.parse(text := without_credentials(text))
    if target and target.number is None:
        return target
    hint = ". For one pull request, use `check`" if target else ""
    raise argparse.ArgumentTypeError(f"{text!r} is not OWNER/REPO or OWNER{hint}")


def _count(text: str) -> int:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
