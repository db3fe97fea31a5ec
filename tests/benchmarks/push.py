"""What one push costs in GitHub calls and in time: `python -m tests.benchmarks.push`."""

import argparse
import statistics
import time
import uuid
from collections import Counter
from dataclasses import dataclass

from tests.benchmarks.support import (
    judge,
    percentile,
    print_by_endpoint,
    running_gate,
    seconds_until,
)
from tests.benchmarks.traffic import JOBS, PLAIN_STEP, WORKFLOWS, project
from tests.support.submissions import POLICY, post, receipt_of, submission
from truegreen_app.cli.demo import samples
from truegreen_app.cli.demo.action_job import record_command, upload_receipts
from truegreen_app.cli.demo.environment import own_environment
from truegreen_app.gather.receipts.artifacts import LIST_AGAIN_AFTER
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_simulator.faults import CallLog

MOST_CALLS, MOST_WRITES, MOST_SECONDS = 18, 4, 1.0
MOST_CALLS_WITH_OIDC = 40
# With the Action, each receipt is downloaded. A run's artifacts are listed when it ends, before the
# pass, and in two later looks of four more calls, in case GitHub was slow to list one.
MOST_CALLS_WITH_ACTION = MOST_CALLS + JOBS + 4 * len(WORKFLOWS) + 2 * 4
# An answer of 304 is free, so only the downloads may add to what the rate limit is charged.
MOST_CHARGED_WITH_ACTION = MOST_CALLS + JOBS
SECONDS_BETWEEN_EVENTS = 1
ACTION_STEP = {"uses": "example/truegreen@v1", "with": PLAIN_STEP}


@dataclass(frozen=True)
class Cost:
    calls: CallLog
    webhooks: Counter
    seconds: float

    @property
    def charged(self):
        return len(self.calls) - len(self.calls.not_modified)


class BusyPullRequest:
    """Every webhook is fully handled before the next is sent, so coalescing saves nothing."""

    def __init__(self, gate, variant="plain"):
        self._gate, self._github, self._variant = gate, gate.github, variant
        files = project(step=PLAIN_STEP if variant == "plain" else ACTION_STEP)
        files |= {DEFAULT_PATH: POLICY} if variant == "oidc" else {}
        self.pull = gate.repository(files).open_pull_request({"a.py": ""})
        gate.settle()

    def warm_up(self):
        """Fills the caches, and lets the timer of the first head, which had no runs, fire."""
        self.push()
        self._gate.advance(self._gate.service.settings.start_grace_seconds)

    def push(self):
        """The cost of a push whose jobs all pass."""
        github, pull = self._github, self.pull
        first_call, first_delivery = len(github.calls), len(github.webhooks.deliveries)
        self._step(pull.push, {"a.py": f"# after {pull.head}\n"})
        runs = [self._step(pull.start_run, file) for file in WORKFLOWS]
        self._run_jobs(runs)
        for run in runs[:-1]:
            self._step(run.finish)
        assert pull.check(CHECK_NAME).state == "in_progress"
        seconds = self._time_verdict(runs[-1])
        for delay in LIST_AGAIN_AFTER:  # what its timers cost belongs to this push
            self._gate.advance(delay.total_seconds())
        delivered = github.webhooks.deliveries[first_delivery:]
        webhooks = Counter(each.webhook.event for each in delivered)
        return Cost(CallLog(github.calls[first_call:]), webhooks, seconds)

    def _run_jobs(self, runs):
        jobs = [
            self._step(run.add_job, f"{key} ({shard})")
            for run, (key, legs) in zip(runs, WORKFLOWS.values(), strict=True)
            for shard in range(legs)
        ]
        for job in jobs:
            self._step(job.start)
        if self._variant == "action":
            self._upload_receipts(jobs)
        receipt = receipt_of(jobs[0], check="unit") if self._variant == "oidc" else None
        for job in jobs:
            if receipt:
                sent = submission(job, copy_for(job, receipt))
                self._step(post, self._gate, job, sent).raise_for_status()
                self._gate.settle()
            self._step(job.finish)

    def _upload_receipts(self, jobs):
        """The command really runs once. Each job sends that receipt under an id of its own."""
        (receipt,) = record_command(jobs[0], self._github.folder, samples.TEST_COMMAND)
        for job in jobs:
            upload_receipts(job, (copy_for(job, receipt),))

    def _step(self, verb, *arguments):
        webhooks = self._github.webhooks
        self._github.clock.advance(SECONDS_BETWEEN_EVENTS)
        webhooks.hold()
        result = verb(*arguments)
        for webhook in webhooks.take():
            webhooks.deliver([webhook])
            self._gate.settle()
        return result

    def _time_verdict(self, last_run):
        """From just before the last run's `completed` webhook is sent until GitHub shows a pass."""
        webhooks = self._github.webhooks
        webhooks.hold()
        last_run.finish()
        completed, *others = webhooks.take()
        assert (completed.event, completed.action) == ("workflow_run", "completed")
        started = time.perf_counter()
        webhooks.deliver([completed])
        seconds = seconds_until(self._is_decided, started)
        self._gate.settle()
        webhooks.deliver(others)
        check = self._gate.check(self.pull)
        assert check.state == "success", check.summary
        return seconds

    def _is_decided(self):
        with self._github.lock:
            return self.pull.check(CHECK_NAME).status == "completed"


def copy_for(job, receipt):
    return receipt.model_copy(update={"id": uuid.uuid4().hex, "variant": job.name})


def _report(title, costs, most_calls, most_charged):
    """Prints the costliest push, and returns whether every target is met."""
    worst = max(costs, key=lambda cost: len(cost.calls))
    calls, writes = len(worst.calls), max(len(cost.calls.writes) for cost in costs)
    seconds = [cost.seconds for cost in costs]
    median = statistics.median(seconds)
    events = ", ".join(f"{count} {event}" for event, count in worst.webhooks.most_common())
    print(f"{title}: {len(WORKFLOWS)} workflows, {JOBS} jobs, {len(costs)} pushes")
    print(f"  {worst.webhooks.total()} webhooks a push: {events}")
    charged = max(cost.charged for cost in costs)
    latency = f"last webhook to verdict: median {median:.2f} s, p95 {percentile(seconds, 95):.2f} s"
    met = [
        judge(f"at most {calls} calls", most_calls, calls <= most_calls),
        judge(f"at most {charged} that use up rate limit", most_charged, charged <= most_charged),
        judge(f"at most {writes} writes", MOST_WRITES, writes <= MOST_WRITES),
        judge(latency, f"median under {MOST_SECONDS:g} s", median < MOST_SECONDS),
    ]
    print_by_endpoint(worst.calls)
    return all(met)


def main():
    variants = {
        "plain": ("Plain jobs", MOST_CALLS, MOST_CALLS),
        "action": ("Every job uploads a receipt", MOST_CALLS_WITH_ACTION, MOST_CHARGED_WITH_ACTION),
        "oidc": ("Every job posts a named check's receipt", *[MOST_CALLS_WITH_OIDC] * 2),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pushes", type=int, default=5, help="for each variant (%(default)s)")
    parser.add_argument("--only", choices=variants, help="measure one variant")
    arguments = parser.parse_args()
    if arguments.pushes < 1:
        parser.error("--pushes must be at least 1")
    met = []
    for name in [arguments.only] if arguments.only else variants:
        with own_environment(), running_gate() as gate:
            busy = BusyPullRequest(gate, name)
            busy.warm_up()
            costs = [busy.push() for _ in range(arguments.pushes)]
        title, *budget = variants[name]
        met.append(_report(title, costs, *budget))
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
