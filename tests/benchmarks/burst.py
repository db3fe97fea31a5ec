"""25 pull requests of 32 jobs arrive at once: `python -m tests.benchmarks.burst`.

All jobs have passed on GitHub, and the service has heard nothing of them. The clock starts when the
first of their webhooks is sent. It stops when all are acknowledged and every check shows a pass.
Calls are counted until the workers are idle. The service has judged one pull request before.
"""

import time

from tests.benchmarks.served import LAYOUTS, require_programs, served
from tests.benchmarks.support import judge, print_by_endpoint
from tests.benchmarks.traffic import JOBS, flood, have_passed, passing_pulls
from tests.support.replicas import eventually
from truegreen_simulator.faults import CallLog

PULLS, MOST_SECONDS, MOST_CALLS = 25, 10, 500


def burst(service, repository, count):
    """Returns the webhooks, and the seconds until they were stored, passed and done with."""
    pulls, webhooks = passing_pulls(repository, count)
    sent = flood(service.github, webhooks, service.webhook_url)
    eventually(lambda: have_passed(pulls))
    passed = time.perf_counter()
    idle = service.settle()
    assert have_passed(pulls), "A pass was taken back."
    assert not service.unstored(webhooks)
    return webhooks, sent.seconds, passed - sent.started, idle - sent.started


def measure(title, roles):
    with served(roles) as service:
        repository = service.repository()
        burst(service, repository, 1)
        first_call, cpu = len(service.github.calls), service.cpu_seconds()
        webhooks, stored, passed, idle = burst(service, repository, PULLS)
        calls, cpu = CallLog(service.github.calls[first_call:]), service.cpu_seconds() - cpu
    print(f"{PULLS} pull requests of {JOBS} jobs, {title}: {len(webhooks):,} webhooks")
    print(f"  stored after {stored:.1f} s, workers idle after {idle:.1f} s, {cpu:.1f} s of CPU")
    counts = f"{len(calls)} calls, {len(calls.writes)} writes, {len(calls.not_modified)} with 304"
    met = [
        judge(f"all passed after {passed:.1f} s", f"{MOST_SECONDS} s", passed <= MOST_SECONDS),
        judge(counts, f"{MOST_CALLS} calls", len(calls) <= MOST_CALLS),
    ]
    print_by_endpoint(calls)
    return all(met)


def main():
    require_programs("wrk")
    met = [measure(title, roles) for title, roles in LAYOUTS.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
