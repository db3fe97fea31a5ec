"""The receipts of a run's jobs share one reading of the pull request, and one evaluation."""

import pytest

from tests.support.submissions import FILES, post, receipt_of, started_job, submission
from truegreen_app.evidence.recording import RECEIPT_DELAY
from truegreen_app.gather.commit import gather_subjects
from truegreen_app.gather.recent_subjects import USE_FOR, recent_subjects
from truegreen_app.gather.stored_state import ListUpdate, StoredPull, StoredState


@pytest.fixture
def pull(gate):
    pull = gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})
    gate.settle()
    return pull


def send(gate, job, outcome="pass"):
    """The calls that one receipt causes."""
    gate.settle()
    gate.github.calls.clear()
    answer = post(gate, job, submission(job, receipt_of(job, outcome, check="unit")))
    assert answer.status_code == 200, answer.text
    gate.settle()
    return gate.github.calls


def test_a_further_passing_receipt_costs_no_call_and_is_judged_later(gate, pull):
    job = started_job(pull)
    send(gate, job)

    assert not send(gate, job)
    assert not gate.facts(pull).evidence
    gate.advance(RECEIPT_DELAY.total_seconds())
    assert len(gate.facts(pull).evidence) == 2


def test_a_failing_receipt_is_judged_at_once(gate, pull):
    send(gate, started_job(pull), "fail")

    assert gate.facts(pull).evidence


def test_a_receipt_from_a_base_that_moved_after_the_last_reading_is_accepted(gate, pull):
    pull.repository.commit("main", {"b.py": ""})
    pull.rebuild_test_merge()

    assert send(gate, started_job(pull)).matching("/git/ref/heads/main")


@pytest.mark.parametrize("since", ["nothing", "a push to the policy", "a long time"])
def test_a_reading_serves_until_a_webhook_or_time_ends_it(bench, since):
    pull, now = bench.repository(FILES).open_pull_request({"a.py": ""}), bench.github.clock.now()
    client, pulls = (
        bench.client(pull.repository),
        [StoredPull(number=1, seen_at=now, base_ref="main")],
    )
    stored = StoredState(head_sha=pull.head, pulls=pulls)
    gather_subjects(client, stored, now, 300)

    if since == "a push to the policy":
        update = ListUpdate(listing="policy", scope="main", state="a" * 40, announced_at=now)
        stored = stored.model_copy(update={"updates": (update,)})
    later = now + USE_FOR if since == "a long time" else now

    assert bool(recent_subjects(client, stored, later)) is (since == "nothing")
