"""What happens in the sample repositories. The service alone says what came of it."""

from datetime import UTC, datetime, timedelta

import httpx

from truegreen_app.cli.demo.showcase import shop
from truegreen_app.cli.demo.showcase.agent import Agent
from truegreen_app.cli.demo.showcase.runner import JOBS, Runner
from truegreen_app.cli.demo.stage import Stage
from truegreen_core.history import work_events as work
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_simulator.state.pulls import PullRequest

SPAN = timedelta(days=26)
PLAN = "gift-cards"
_WAVES = (("gift-card-model", "gift-card-form"), ("gift-card-refunds", "gift-card-emails"))
_OPEN_QUESTION = "Which refund paths skip the ledger?"
_MINUTES = 60


class Weeks:
    """The stage's clock must stand `SPAN` in the past."""

    def __init__(self, stage: Stage, client: httpx.Client) -> None:
        self._stage = stage
        stage.repository(".github", shop.ORGANISATION)
        self.shop = stage.repository("shop", shop.SHOP)
        self._handbook = stage.repository("handbook", shop.HANDBOOK)
        self._runner = Runner()
        self._agent = Agent(stage, self.shop, client)
        self._began = datetime.now(UTC)

    def play(self) -> None:
        self._adopt()
        self._stumble()
        self._plan()
        self._today()
        self._stage.service.sweep()
        self._stage.settle()

    def keep_going(self) -> None:
        """Finishes the runs that a visitor asked for, and keeps the investigation alive."""
        for request in self.shop.actions.requests:
            if request.run.status != "completed":
                self._runner.finish(request.run)
        self._agent.report(_OPEN_QUESTION, self._began)

    def _adopt(self) -> None:
        self._days_ago(25)
        self._merge(self._open("Round taxes per line", "shop/tax.py", 48, failing="lint"))
        self._days_ago(22)
        enforce = self.shop.open_pull_request({DEFAULT_PATH: shop.POLICY}, title="Enforce the gate")
        self._runner.run(enforce)
        enforce.review("approved", by="maintainer")
        self._merge(enforce)
        self._merge(self._open("Show delivery dates", "web/delivery.js", 130))
        self._days_ago(19)
        self._merge(self._open("Reserve stock at checkout", "shop/stock.py", 210))
        guide = self._handbook.open_pull_request(shop.edit("docs/returns.md", 40), title="Returns")
        guide.run("docs.yml", {"links": "success"})
        self._merge(guide)

    def _stumble(self) -> None:
        self._days_ago(16)
        flaky = self._open("Retry a slow card once", "shop/cards.py", 64, failing="backend")
        self._stage.settle()
        self._runner.finish(list(self.shop.actions.runs.values())[-1].rerun_failed())
        self._merge(flaky, reusable=False)
        self._investigate("Why does the discount test fail on some runs?", "It reads the clock.")
        self._days_ago(13)
        urgent = self._open("Restore the checkout button", "web/checkout.js", 12, failing="lint")
        self._stage.let_pass(5 * _MINUTES)
        urgent.comment("/truegreen override The linter's registry is down", by="admin")
        self._merge(urgent)
        self._days_ago(12)
        self._merge(self._open("Raise the basket limit", "shop/limits.py", 9, failing="backend"))
        self._days_ago(9)
        self.shop.commit("main", shop.edit("docs/hours.md", 6), "Note the holiday", by="admin")
        self._stage.let_pass(10 * _MINUTES)

    def _plan(self) -> None:
        self._days_ago(7)
        self._investigate("Where is a total computed?", "In the cart, and again at payment.")
        waves = tuple(work.Wave(task_refs=refs) for refs in _WAVES)
        self._agent.record(
            work.PlanProposed(plan_name=PLAN, waves=waves, intent="Sell and redeem gift cards."),
            work.PlanRun(plan_name=PLAN, trigger="mcp"),
        )
        self._days_ago(5)
        self._merge(self._task("gift-card-model", "Store gift cards", "shop/gifts.py", 260))
        self._merge(self._task("gift-card-form", "Redeem at checkout", "web/gifts.js", 175))
        self._days_ago(2)
        self._merge(self._open("Explain gift cards", "docs/gifts.md", 55))

    def _today(self) -> None:
        self._days_ago(0.1)
        self._task("gift-card-refunds", "Refund to a gift card", "shop/refunds.py", 90)
        discounts = self._open("Stack discount codes", "shop/discounts.py", 70)
        self._stage.let_pass(40 * _MINUTES)
        discounts.push(shop.edit("shop/discounts.py", 85), "Allow three codes")
        self._runner.run(discounts, failing="backend")
        self._await_people()
        self._days_ago(0)
        waiting = self.shop.open_pull_request(shop.edit("web/search.js", 30), title="Suggest items")
        waiting.start_run("ci.yml", JOBS[:-1])
        self._agent.record(work.ReconStarted(recon_id="open", question=_OPEN_QUESTION))
        self.keep_going()

    def _await_people(self) -> None:
        """Losses and lost tests to approve, and a requested check to start."""
        self._runner.run(self.shop.open_pull_request(shop.LAX_CI, title="Speed up CI"))
        files = {**shop.edit("shop/cart.py", 20), shop.COUPON_TESTS: None}
        self._runner.run(self.shop.open_pull_request(files, title="Remove coupons"))
        cards = self._open("Remember cards", "shop/wallet.py", 140)
        self._stage.let_pass(5 * _MINUTES)
        cards.comment("/truegreen require payments It stores card numbers", by="maintainer")

    def _open(self, title: str, path: str, lines: int, *, failing: str = "") -> PullRequest:
        branch = title.lower().replace(" ", "-")
        files = shop.edit(path, lines)
        pull = self.shop.open_pull_request(files, title=title, message=title, branch=branch)
        self._runner.run(pull, failing=failing)
        return pull

    def _task(self, ref: str, title: str, path: str, lines: int) -> PullRequest:
        wave = next(number for number, refs in enumerate(_WAVES, 1) if ref in refs)
        task = work.TaskClassified(
            task_ref=ref, plan_name=PLAN, plan_wave=wave, classification="feature", title=title
        )
        branch = title.lower().replace(" ", "-")
        dispatch = work.Dispatch(task_ref=ref, plan_name=PLAN, plan_wave=wave, branch=branch)
        self._agent.record(task, dispatch)
        return self._open(title, path, lines)

    def _merge(self, pull: PullRequest, *, reusable: bool = True) -> None:
        self._stage.settle()
        self._stage.github.clock.advance(5)
        pull.merge("squash", by="admin")
        self._stage.settle()
        if reusable:
            self._runner.share(pull)

    def _investigate(self, question: str, summary: str) -> None:
        self._agent.record(
            work.ReconStarted(recon_id=question, question=question),
            work.ReconCompleted(recon_id=question, status="completed", summary=summary),
        )

    def _days_ago(self, days: float) -> None:
        moment = datetime.now(UTC) - timedelta(days=days)
        self._stage.let_pass((moment - self._stage.github.clock.now()).total_seconds())
