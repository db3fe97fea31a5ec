"""Plays the shop's CI. It executes nothing: its receipts are samples, about real git objects."""

import secrets
from dataclasses import dataclass, field

from truegreen_app.cli.demo.action_job import upload_receipts
from truegreen_app.cli.demo.showcase.shop import COUPON_TESTS
from truegreen_core.exchange.submission import ReuseClaim
from truegreen_core.policy.inputs.digest import input_digests
from truegreen_core.policy.inputs.listing import TreeFile
from truegreen_core.policy.load import load_policy
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.receipts.changed_tests import BaseTests
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import HOSTED_RUNNER, Environment, RunReceipt, Setup
from truegreen_core.receipts.test_names import Ending, Listing
from truegreen_core.receipts.test_set import TestSet
from truegreen_simulator.state.jobs import Job
from truegreen_simulator.state.pulls import PullRequest
from truegreen_simulator.state.runs import Run

JOBS = ("lint", "backend", "storefront", "preview")
_CHECKS = {"backend": "unit", "storefront": "web", "payments": "payments"}
# The number of tests in each file, and the milliseconds that all take.
_SUITES = {
    "unit": (
        {"tests/unit/test_cart.py": 260, "tests/unit/test_tax.py": 138, COUPON_TESTS: 14},
        154_000,
    ),
    "web": ({"web/cart.test.js": 96}, 371_000),
    "payments": ({"tests/payments/test_cards.py": 31}, 512_000),
}
# The change that deletes the tests of coupons has also made another test fail.
_CHANGED = BaseTests(result="failed", failed=1, failing=("tests/unit/test_cart.py::test_total",))
_FAILING = "tests/unit/test_cart.py::test_discount_never_exceeds_the_total"
_FAILURE = f"""\
    def test_discount_never_exceeds_the_total():
>       assert total([5], discount=10) == 0
E       assert -5 == 0

FAILED {_FAILING}
"""


@dataclass
class Runner:
    # By check and input digest: the passes of merged pull requests, which later ones reuse.
    _merged: dict[tuple[str, str | None], str] = field(default_factory=dict)
    _passed: dict[str, list[RunReceipt]] = field(default_factory=dict)  # by head

    def run(self, pull: PullRequest, *, failing: str = "") -> Run:
        with pull.github.webhooks.lost():  # the run's last event tells the service all of it
            run = pull.start_run("ci.yml", JOBS[:-1])
            run.skip_job(JOBS[-1])
        return self.finish(run, failing=failing)

    def finish(self, run: Run, *, failing: str = "") -> Run:
        with run.github.webhooks.lost():
            if not run.jobs:  # it was dispatched
                run.add_job("payments")
            for job in run.jobs:
                if job.status != "completed":
                    self._execute(job, fails=job.name == failing)
        return run.finish()

    def share(self, pull: PullRequest) -> None:
        for receipt in self._passed.get(pull.head, ()):
            self._merged[receipt.check or "", receipt.inputs_digest] = receipt.id

    def _execute(self, job: Job, *, fails: bool) -> None:
        if check := _CHECKS.get(job.name):
            receipt = _receipt(job, check, fails=fails)
            original = self._merged.get((check, receipt.inputs_digest))
            if original and not fails:
                commit = job.run.trigger.sha
                claim = ReuseClaim(check=check, variant=job.key, original=original, commit=commit)
                upload_receipts(job, (), (claim,))
            else:
                upload_receipts(job, (receipt,))
                if not fails:
                    self._passed.setdefault(job.run.trigger.head_sha, []).append(receipt)
        job.finish("skipped" if job.name == JOBS[-1] else "failure" if fails else "success")


def _tests(sizes: dict[str, int], *, fails: bool) -> TestSet:
    lines = {
        file: [f"{Ending.PASSED}test_case_{number}" for number in range(size)]
        for file, size in sizes.items()
    }
    file, _, name = _FAILING.partition("::")
    if file in lines:
        lines[file][0] = f"{Ending.FAILED if fails else Ending.PASSED}{name}"
    return TestSet(
        passed=sum(sizes.values()) - fails,
        failed=int(fails),
        failing=(_FAILING,) * fails,
        messages={_FAILING: "assert -5 == 0"} if fails else {},
        names=Listing.of(lines).packed(),
    )


def _receipt(job: Job, name: str, *, fails: bool) -> RunReceipt:
    repository, commit = job.run.repository, job.run.trigger.sha
    tree = repository.objects.commit(commit).tree
    entries = repository.objects.walk(tree)
    files = [TreeFile(path, e.mode, e.sha) for path, e in entries if e.kind == "blob"]
    policy = load_policy(DEFAULT_PATH, repository.read(DEFAULT_PATH, commit) or b"")
    check, (sizes, duration_ms) = policy.checks[name], _SUITES[name]
    edits_tests = name == "unit" and all(file.path != COUPON_TESTS for file in files)
    tests = _tests(
        {e: n for e, n in sizes.items() if not edits_tests or e != COUPON_TESTS}, fails=fails
    )
    summary = f"{'1 failed, ' * fails}{tests.passed} passed in {duration_ms // 1000}s"
    return RunReceipt(
        id=secrets.token_hex(16),
        check=name,
        variant=job.key,
        kind=check.kind,
        command=check.run,
        definition=check.definition,
        outcome=Outcome.FAIL if fails else Outcome.PASS,
        returncode=int(fails),
        duration_ms=duration_ms,
        started_at=job.github.clock.now(),
        output_tail=f"(Sample output: the demo ran no command.)\n\n{_FAILURE * fails}{summary}",
        tests=tests,
        base_tests=_CHANGED if edits_tests else None,
        commit=commit,
        tree_before=tree,
        tree_after=tree,
        inputs_digest=input_digests(policy, files, [name])[name],
        confinement=HOSTED_RUNNER,
        environment=Environment(platform="linux-x86_64"),
        setup=Setup(is_constant=True),
    )
