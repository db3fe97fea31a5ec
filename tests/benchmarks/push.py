"""What one push costs in GitHub calls and in time: `python -m tests.benchmarks.push`."""

import argparse
import statistics
import time
import uuid
from collections import Counter
from dataclasses import dataclass

from tests.benchmarks.support import percentile, print_by_endpoint, running_gate, seconds_until
from tests.benchmarks.traffic import JOBS, PLAIN_STEP, WORKFLOWS, project
from truegreen_app.demo import samples
from truegreen_app.demo.action_job import record_command, upload_receipts
from truegreen_app.demo.environment import own_environment
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_simulator.faults import CallLog

MOST_CALLS, MOST_WRITES, MOST_SECONDS = 25, 6, 1.0
SECONDS_BETWEEN_EVENTS = 1
ACTION_STEP = {"uses": "example/truegreen@v1", "with": PLAIN_STEP}


@dataclass(frozen=True)
class Cost:
    calls: CallLog
    webhooks: Counter
    seconds: float


class BusyPullRequest:
    """Every webhook is fully handled before the next is sent, so coalescing saves nothing."""

    def __init__(self, gate, *, uses_action=False):
        self._gate, self._github, self._uses_action = gate, gate.github, uses_action
        step = ACTION_STEP if uses_action else PLAIN_STEP
        self.pull = gate.repository(project(step=step)).open_pull_request({"a.py": ""})
        gate.settle()

    def push(self):
        """The cost of a push whose jobs all pass. The first one warms the caches."""
        github, pull = self._github, self.pull
        first_call, first_delivery = len(github.calls), len(github.webhooks.deliveries)
        self._step(pull.push, {"a.py": f"# after {pull.head}\n"})
        runs = [self._step(pull.start_run, file) for file in WORKFLOWS]
        self._run_jobs(runs)
        for run in runs[:-1]:
            self._step(run.finish)
        assert pull.check(CHECK_NAME).state == "in_progress"
        seconds = self._time_verdict(runs[-1])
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
        if self._uses_action:
            self._upload_receipts(jobs)
        for job in jobs:
            self._step(job.finish)

    def _upload_receipts(self, jobs):
        """The command really runs once. Each job sends that receipt under an id of its own."""
        (receipt,) = record_command(jobs[0], self._github.folder, samples.TEST_COMMAND)
        for job in jobs:
            own = receipt.model_copy(update={"id": uuid.uuid4().hex, "variant": job.name})
            upload_receipts(job, (own,))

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


def _report(title, costs):
    """Prints the costliest push, and returns whether every target is met."""
    worst = max(costs, key=lambda cost: len(cost.calls))
    calls, writes = len(worst.calls), max(len(cost.calls.writes) for cost in costs)
    seconds = [cost.seconds for cost in costs]
    median = statistics.median(seconds)
    events = ", ".join(f"{count} {event}" for event, count in worst.webhooks.most_common())
    print(f"{title}: {len(WORKFLOWS)} workflows, {JOBS} jobs, {len(costs)} pushes")
    print(f"  {worst.webhooks.total()} webhooks a push: {events}")
    print(
        f"  calls: median {statistics.median(len(cost.calls) for cost in costs):g}, at most {calls}"
        f" (target {MOST_CALLS}); writes: at most {writes} (target {MOST_WRITES});"
        f" answered 304: {len(worst.calls.not_modified)}"
    )
    print_by_endpoint(worst.calls)
    print(
        f"  last webhook to verdict: median {median:.2f} s (target under {MOST_SECONDS:g} s),"
        f" p95 {percentile(seconds, 95):.2f} s"
    )
    is_met = calls <= MOST_CALLS and writes <= MOST_WRITES and median < MOST_SECONDS
    print("  targets met" if is_met else "  TARGET MISSED", flush=True)
    return is_met


def main():
    variants = {"plain": "Plain jobs", "action": "Every job uploads a receipt"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pushes", type=int, default=20, help="for each variant (%(default)s)")
    parser.add_argument("--only", choices=variants, help="measure one variant")
    arguments = parser.parse_args()
    if arguments.pushes < 1:
        parser.error("--pushes must be at least 1")
    met = []
    for name in [arguments.only] if arguments.only else variants:
        with own_environment(), running_gate() as gate:
            busy = BusyPullRequest(gate, uses_action=name == "action")
            busy.push()
            met.append(_report(variants[name], [busy.push() for _ in range(arguments.pushes)]))
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
