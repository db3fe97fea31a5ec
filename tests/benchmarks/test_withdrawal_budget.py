"""A re-run ends a pass with one write, whatever else the installation has to do."""

import threading

from tests.benchmarks.withdrawal import (
    calls_until_withdrawn,
    is_withdrawn,
    proven_pulls,
    queue_every_pull,
)
from tests.support.replicas import eventually
from tests.support.service import CI, CI_PATH
from truegreen_app.background.fairness import WORKERS_PER_LANE


def test_a_pass_is_withdrawn_while_other_work_holds_every_place_of_the_installation(gate):
    pull, run = proven_pulls(gate, 2)
    released, held = threading.Event(), set()

    def hold(job):
        held.add(job)
        released.wait()

    with calls_until_withdrawn(pull, before_others=hold) as methods:
        try:
            for number in range(WORKERS_PER_LANE):
                pull.repository.open_pull_request({"b.py": f"x = {number}"})
            eventually(lambda: len(held) >= WORKERS_PER_LANE, 60)
            queue_every_pull(pull.repository)
            run.rerun()
            eventually(lambda: is_withdrawn(pull), 30)
        finally:
            released.set()
    assert methods == ["POST"]

    run.finish()
    assert gate.check(pull).state == "success"


def test_the_rerun_of_an_ignored_workflow_leaves_the_pass(gate):
    policy = "workflows: {ignore: [extra.yml]}"
    files = {CI_PATH: CI, ".github/workflows/extra.yml": CI, ".github/truegreen.yml": policy}
    pull = gate.repository(files).open_pull_request({"a.py": "x"})
    extra = pull.run("extra.yml", {"test": "success"})
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"
    earlier = len(gate.events(pull.repository, "verdict_reached"))
    assert earlier

    extra.rerun()
    later = gate.events(pull.repository, "verdict_reached")[earlier:]
    assert {event["state"] for event in later} <= {"proven"}
    assert gate.check(pull).state == "success"
