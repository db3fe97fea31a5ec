"""Every leg of the largest matrix posts its receipt at the same moment."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.benchmarks.push import ACTION_STEP, copy_for
from tests.benchmarks.round_trips import LATENCY_SECONDS
from tests.benchmarks.support import judge, running_gate
from tests.benchmarks.traffic import project
from tests.support.submissions import POLICY, receipt_of, submission
from truegreen_action.step.delivery import _PATIENT_SECONDS as TIMEOUT_SECONDS
from truegreen_core.exchange.submission import RECEIPTS_ROUTE
from truegreen_core.policy.policy import DEFAULT_PATH

LEGS = 256


def post_at_once(gate, legs, latency=LATENCY_SECONDS):
    """The seconds that each waited for its answer, and the calls that they caused."""
    github = gate.github
    files = project({"ci.yml": ("test", legs)}, ACTION_STEP) | {DEFAULT_PATH: POLICY}
    pull = gate.repository(files).open_pull_request({"src/app.py": ""})
    github.webhooks.hold()
    run = pull.start_run("ci.yml", [f"test ({leg})" for leg in range(legs)])
    jobs = [run.job(f"test ({leg})") for leg in range(legs)]
    for job in jobs:
        job.start()
    github.webhooks.deliver(
        [each for each in github.webhooks.take() if each.event == "workflow_run"]
    )
    receipt = receipt_of(jobs[0], check="unit")
    requests = [
        (
            submission(job, copy_for(job, receipt)).model_dump_json(),
            github.oidc.token(job, gate.url),
        )
        for job in jobs
    ]
    gate.settle()
    first = len(github.calls)
    github.faults.delay(latency)
    limits = httpx.Limits(max_connections=legs)
    with httpx.Client(trust_env=False, timeout=None, limits=limits) as http:

        def send(request):
            started, headers = time.perf_counter(), {"Authorization": f"Bearer {request[1]}"}
            answer = http.post(gate.url + RECEIPTS_ROUTE, content=request[0], headers=headers)
            assert answer.status_code == 200, answer.text
            return time.perf_counter() - started

        with ThreadPoolExecutor(legs) as senders:
            seconds = list(senders.map(send, requests))
    gate.settle()
    github.faults.clear()
    calls = github.calls[first:]
    with github.webhooks.lost():
        for job in jobs:
            job.finish()
    run.finish()
    assert gate.check(pull).state == "success", gate.check(pull).summary
    return seconds, calls


def main():
    with running_gate() as gate:
        seconds, calls = post_at_once(gate, LEGS)
    print(f"{LEGS} receipts at once, {LATENCY_SECONDS * 1000:.0f} ms a call: {len(calls)} calls")
    figure = f"median answer {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s"
    return 0 if judge(figure, f"{TIMEOUT_SECONDS} s", max(seconds) < TIMEOUT_SECONDS) else 1


if __name__ == "__main__":
    raise SystemExit(main())
