"""Three weeks of merges in a repository without the App, and the real backtest over them."""

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from truegreen_app.admin.trial.backtest import backtest
from truegreen_app.admin.trial.judge import Trial
from truegreen_app.admin.trial.reader import Reader
from truegreen_app.admin.trial.report.terminal import Terminal
from truegreen_app.cli.demo import samples
from truegreen_app.github.users import UserClient
from truegreen_simulator.git.objects import Files
from truegreen_simulator.github import GitHub
from truegreen_simulator.state.repository import Repository

NAME = "example/shop"
_DAY = 24 * 3600
_GREEN = {"lint": "success", "test": "success", "ready": "success"}


def show_backtest() -> None:
    with GitHub() as github, TemporaryDirectory(prefix="truegreen-demo-") as cache:
        write_history(github)
        token = github.user_token("maintainer", personal=True)
        with closing(Reader(github.api_url, token, Path(cache))) as reader:
            trial = Trial(reader, UserClient(reader.session).repository(NAME), 0)
            result = backtest(trial, 100, lambda _: None)
    if result.stopped_by:
        raise result.stopped_by
    Terminal(sys.stdout).backtest(result)


def write_history(github: GitHub) -> None:
    github.clock.advance(-21 * _DAY)
    files = {samples.CI_PATH: samples.CI_WITH_SUMMARY_JOB, samples.AUDIT_PATH: samples.AUDIT}
    shop = github.create_repository(NAME, files, installed=False)
    _merge(shop, "Add a cart")
    _merge(shop, "Update the payment client", audit="failure")
    _merge(shop, "Show the total")
    _merge(shop, "Fix rounding [skip ci]", ci={}, audit=None)
    _merge(shop, "Add discount codes")
    _merge(shop, "Rename the checkout route", ci=_GREEN | {"test": "failure", "ready": "skipped"})
    _merge(shop, "Send a receipt by mail", audit="failure")
    _merge(shop, "Cache the price list")
    _merge(shop, "Hotfix for empty carts [skip ci]", ci={}, audit=None)
    _merge(shop, "Translate the cart")
    _merge(shop, "Sort orders by date")
    weaker = {samples.CI_PATH: samples.CI_WITHOUT_TEST_JOB}
    _merge(shop, "Speed up CI", weaker, ci={"lint": "success", "ready": "success"})


def _merge(
    shop: Repository,
    title: str,
    files: Files | None = None,
    ci: dict[str, str] = _GREEN,
    audit: str | None = "success",
) -> None:
    pull = shop.open_pull_request(files or {"cart.py": f"# {title}\n"}, title=title, message=title)
    if ci:
        pull.run("ci.yml", ci)
    if audit:
        pull.run("audit.yml", {"audit": audit})
    shop.github.clock.advance(1.5 * _DAY)
    pull.merge("squash")
