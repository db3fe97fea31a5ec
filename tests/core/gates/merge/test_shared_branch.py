"""One branch proposed to two bases: each run that may be a pull request's is judged in full."""

import pytest

from tests.support.evidence import evidence, producer
from tests.support.facts import CI, HEAD, Story, at, blockers, workflow
from truegreen_core.facts.subjects import PullRequest, Sibling
from truegreen_core.gates.merge.lost_tests import runs_to_compare
from truegreen_core.gates.merge.scope import scopes_of


def two_green_runs(*outcomes):
    """The second pull request opens between them. An outcome of None sends no receipt."""
    story = Story({CI: workflow("test: {steps: [{uses: acme/truegreen@v0}]}")})
    story.run({"test": "success"}).run({"test": "success"})
    story.facts_fields["evidence"] = [
        evidence(outcome, head_sha=HEAD, producer=producer(run, run.jobs[0], step="first"))
        for run, outcome in zip(story.runs, outcomes, strict=True)
        if outcome
    ]
    later = story.pull | {"number": 8, "base_ref": "dev", "created_at": at(20)}
    return story, [PullRequest(**story.pull), PullRequest(**later)]


@pytest.mark.parametrize(
    ("older", "expected"),
    [
        ("pass", []),
        (None, ["receipt-missing"]),
        ("fail", ["receipt-not-green"]),
        ("zero_tests", ["receipt-not-green"]),
    ],
)
def test_one_pull_requests_receipt_does_not_cover_for_the_others(older, expected):
    story, both = two_green_runs(older, "pass")
    assert blockers(story.verdict(subjects=both)) == expected


def test_without_a_second_pull_request_the_newest_run_decides_alone():
    story, _ = two_green_runs("fail", "pass")
    assert blockers(story.verdict()) == []


def test_each_run_is_searched_for_lost_tests_by_itself():
    story, both = two_green_runs("pass", "pass")
    compared = runs_to_compare(scopes_of(story.facts(subjects=both))[0])
    assert [[each.producer.run_id for each, _ in runs] for runs in compared] == [[3], [1]]


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    ("condition", "results", "expected"),
    [
        ("success()", {"test": "success"}, []),
        ("success()", {}, ["job-missing"]),
        ("success()", {"test": "skipped"}, ["job-skipped-without-cause"]),
        ("vars.NEEDED", {"test": "skipped"}, []),
        ("github.base_ref != 'dev'", {"test": "skipped"}, []),
    ],
)
def test_one_runs_job_does_not_cover_for_the_other_runs(place, condition, results, expected):
    story = Story({CI: f'on: pull_request\njobs: {{lint: {{}}, test: {{if: "{condition}"}}}}'})
    for index in range(2):
        story.run({"lint": "success", **(results if index == place else {"test": "success"})})
    later = story.pull | {"number": 8, "base_ref": "dev", "created_at": at(5)}
    both = [PullRequest(**story.pull), PullRequest(**later)]
    assert sorted(set(blockers(story.verdict(subjects=both)))) == expected


def outlasting_run_then(*attempts, **fields):
    """The first run is green, and its job ends after all of the second run."""
    story = Story().run({"test": "success"}).run(*attempts, created_at=at(30), **fields)
    first = story.runs[0]
    slow = first.jobs[0].model_copy(update={"completed_at": at(90)})
    story.runs[0] = first.model_copy(update={"jobs": (slow,)})
    return story


CANCELLED = [
    pytest.param([{"test": "cancelled"}], {}, id="while it ran"),
    pytest.param([], {"conclusion": "cancelled"}, id="before any job"),
]


@pytest.mark.parametrize(("attempts", "fields"), CANCELLED)
def test_a_cancelled_run_gives_way_to_another_of_the_same_pull_request(attempts, fields):
    assert outlasting_run_then(*attempts, **fields).verdict().state == "proven"


@pytest.mark.parametrize(("attempts", "fields"), CANCELLED)
@pytest.mark.parametrize("closed_at", [None, 25, 95])
def test_a_cancelled_run_does_not_give_way_to_one_that_may_be_for_another_base(
    attempts, fields, closed_at
):
    story = outlasting_run_then(*attempts, **fields)
    closed = closed_at and at(closed_at)
    story.pull["siblings"] = [Sibling(number=8, base_ref="dev", created_at=at(5), closed_at=closed)]
    assert blockers(story.verdict()) == ["job-unfinished" if attempts else "run-unfinished"]


@pytest.mark.parametrize("closed_at", [None, 25, 95])
def test_running_the_cancelled_run_again_unblocks_a_shared_branch(closed_at):
    story = outlasting_run_then({"test": "cancelled"}, {"test": "success"})
    closed = closed_at and at(closed_at)
    story.pull["siblings"] = [Sibling(number=8, base_ref="dev", created_at=at(5), closed_at=closed)]
    assert story.verdict().state == "proven"


def test_a_cancellation_that_was_run_again_brings_back_no_run_of_a_closed_pull_request():
    story = Story().run({"test": "failure"})
    story.run({"test": "cancelled"}, {"test": "success"}, created_at=at(30))
    story.pull["siblings"] = [Sibling(number=8, base_ref="dev", created_at=at(5), closed_at=at(25))]
    assert story.verdict().state == "proven"
