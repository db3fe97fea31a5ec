"""What the sweeps cost while nothing happens, with many pull requests open in one installation.

python -m tests.benchmarks.idle_sweep [--pulls 100] [--repositories 1] [--sweeps 60]
"""

import argparse
from typing import NamedTuple

from tests.benchmarks.support import print_by_endpoint, running_gate
from tests.support import submissions
from tests.support.service import credentials_for
from truegreen_simulator.faults import CallLog

SWEEP_SECONDS = 60
SWEEPS_AN_HOUR = 3600 // SWEEP_SECONDS
BATCH = 20
# Once for the grace period and the last look at artifacts, and once for the rotation to begin.
QUIET_SECONDS = 601


class Cost(NamedTuple):
    calls: CallLog
    spent: CallLog  # the calls that count against the installation's rate limit


class IdleInstallation:
    """Its gates pass, block and wait. Each repository has receipts, a merge and a release."""

    def __init__(self, gate, pulls, repositories=1):
        self._gate, github = gate, gate.github
        with github.webhooks.lost():
            self.repositories = [self._repository(number) for number in range(repositories)]
        budget = github.budget(self.repositories[0].installation)
        budget.limit = 10**6  # these pull requests did not arrive within one hour
        gate.sweep()
        self.pulls = []
        for first in range(0, pulls, BATCH):
            with github.webhooks.lost():
                batch = [self._pull(n) for n in range(first, min(first + BATCH, pulls))]
            for pull in batch:
                pull.github.webhooks.deliver(self._opening(pull))
            gate.settle()
            self.pulls += batch
        for _ in range(2):
            gate.sweep()
            gate.advance(QUIET_SECONDS)

    def _repository(self, number):
        repository = self._gate.github.create_repository(f"idle/p{number}", submissions.FILES)
        merged = repository.open_pull_request({"src/first.py": "x = 1\n"})
        submissions.run_check(merged)
        merged.merge()
        repository.release("v1")
        return repository

    def _pull(self, number):
        repository = self.repositories[number % len(self.repositories)]
        pull = repository.open_pull_request({f"src/change_{number}.py": "x = 1\n"})
        if number % 10 == 9:
            submissions.started_job(pull)
        else:
            submissions.run_check(pull, "fail" if number % 10 > 6 else "pass")
        return pull

    def _opening(self, pull):
        webhooks = pull.github.webhooks
        webhooks.hold()
        with webhooks.after_change():
            pull.announce("opened")
        return webhooks.take()

    def sweep(self):
        """One interval, with its timers and its sweep."""
        github = self._gate.github
        github.calls.clear()
        self._gate.advance(SWEEP_SECONDS)
        self._gate.sweep()
        calls = CallLog(github.calls)
        is_free = (304, 401)
        spent = [call for call in calls if call.caller != "app" and call.status not in is_free]
        return Cost(calls, CallLog(spent))

    def forget_replies(self):
        """As after a restart, on another replica, or once GitHub's ETags have changed."""
        self._gate.service.use_credentials(credentials_for(self._gate.github))


def report(heading, costs):
    calls = CallLog(call for cost in costs for call in cost.calls)
    spent = [call for cost in costs for call in cost.spent]
    print(f"\n{heading}\n{'':<20}{'a sweep':>9}{'an hour':>9}")
    rows = {
        "calls": calls,
        "answered 304": calls.not_modified,
        "rate limit spent": spent,
        "writes": calls.writes,
    }
    for name, counted in rows.items():
        each = len(counted) / len(costs)
        print(f"{name:<20}{each:>9.1f}{each * SWEEPS_AN_HOUR:>9.0f}")
    print(f"Spent in these {len(costs)} sweeps, at most {max(len(c.spent) for c in costs)} in one:")
    print_by_endpoint(spent)


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--pulls", type=int, default=100, help="1,000 take minutes to open")
    parser.add_argument("--repositories", type=int, default=1)
    parser.add_argument("--sweeps", type=int, default=SWEEPS_AN_HOUR, help="fewer are scaled up")
    options = parser.parse_args()
    with running_gate() as gate:
        idle = IdleInstallation(gate, options.pulls, options.repositories)
        judged = sum(pull.check() is not None for pull in idle.pulls)
        print(f"{judged} open pull requests with a check, in {options.repositories} repositories")
        report("With warm caches", [idle.sweep() for _ in range(options.sweeps)])
        idle.forget_replies()
        report("Starting with empty caches", [idle.sweep() for _ in range(options.sweeps)])


if __name__ == "__main__":
    main()
