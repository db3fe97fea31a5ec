"""What the check and the API say of tests that fail now and then, or on the base."""

import re

import httpx

from tests.support.receipts import listed
from tests.support.submissions import (
    FILES,
    WORKFLOW_PATH,
    receipt_of,
    started_job,
    submission,
    upload,
)

ODD = "b `<b>@all</b>"


def run(gate, job, failing=(), flaky=()):
    lines = [("f" if name in failing else "p") + name for name in ("a", ODD)]
    tests = listed({"": lines}).model_copy(update={"flaky": flaky})
    receipt = receipt_of(job, "fail" if failing else "pass", check="unit", tests=tests)
    upload(job, submission(job, receipt))
    job.run.finish({job.name: "failure" if failing else "success"})
    gate.github.clock.advance(1)
    gate.settle()
    return receipt.id


def flaky_tests(gate, repository):
    headers = {"Authorization": f"Bearer {gate.github.user_token('maintainer')}"}
    address = f"{gate.url}/api/v1/repos/{repository.full_name}/flaky-tests"
    listed = httpx.get(address, headers=headers, trust_env=False).raise_for_status().json()["tests"]
    return [(e["test"], e["times"], e["failed_receipt"], e["passed_receipt"]) for e in listed]


def test_flakes_are_listed_and_told_to_the_next_failure_which_still_blocks(gate):
    repository = gate.repository(FILES)
    first = repository.open_pull_request({"src/a.py": "1"})
    run(gate, started_job(first), [ODD])
    assert "is not known to be flaky" in first.check("truegreen").summary
    assert "test-not-known-to-fail" in gate.verdict(first).codes
    retried = run(gate, started_job(first), flaky=("a",))
    failed = run(gate, started_job(first), [ODD])
    assert flaky_tests(gate, repository) == [(ODD, 2, failed, retried), ("a", 1, retried, retried)]

    pull = repository.open_pull_request({"src/b.py": "1"})
    run(gate, started_job(pull), [ODD])
    check = pull.check("truegreen")
    assert check.state == "failure"
    assert "`b '<b>@all</b>` is known to be flaky" in check.summary
    links = re.findall(r"\[(Where it \w+)\]\(\S+/evidence/(\w+)\)", check.summary)
    assert links == [("Where it failed", failed), ("Where it passed", retried)]


def test_a_fork_and_a_fix_show_no_flake(gate):
    repository = gate.repository(FILES)
    fork = repository.open_pull_request({"src/a.py": "1"}, fork=repository.fork("stranger"))
    run(gate, started_job(fork), [ODD])
    run(gate, started_job(fork), flaky=("a",))
    own = repository.open_pull_request({"src/a.py": "1"})
    run(gate, started_job(own))
    own.push({"src/a.py": "2"})
    run(gate, started_job(own), ["a"])
    assert flaky_tests(gate, repository) == []


def test_a_test_that_fails_on_the_base_too_is_told_and_still_blocks(gate):
    events = "{pull_request: {}, push: {branches: [main]}}"
    workflow = FILES[WORKFLOW_PATH].replace("[pull_request, merge_group]", events)
    repository = gate.repository(FILES | {WORKFLOW_PATH: workflow})
    on_base = run(gate, started_job(repository), ["a"])
    pull = repository.open_pull_request({"src/a.py": "1"})
    run(gate, started_job(pull), ["a", ODD])
    check = pull.check("truegreen")
    assert check.state == "failure"
    assert "- `a` failed on the base too" in check.summary
    assert "</b>` is not known to be flaky" in check.summary
    assert f"/evidence/{on_base}" in check.summary
