"""Other providers' check runs and commit statuses, and the ways out when they do not come."""

import re

import pytest

from tests.support.facts import CI, GRACE, POLICY, Story, blockers, workflow
from truegreen_core.facts.runs import ExternalCheck
from truegreen_core.model import COMMIT_STATUSES
from truegreen_core.verdict.verdict import State

JENKINS = "status: ci/jenkins, creator: Jenkins-Bot"
SCAN = "name: scan, app: 7"
LATE = GRACE + 200


def status(state, creator="jenkins-bot", name="ci/jenkins"):
    progress = "pending" if state == "pending" else "completed"
    fields = {"app_id": COMMIT_STATUSES, "creator": creator, "status": progress}
    return {"name": name, "conclusion": state, **fields}


def check_run(conclusion, name="scan"):
    return {"name": name, "app_id": 7, "status": "completed", "conclusion": conclusion}


def story(entry, *posted, on="pull_request", **pull):
    told = Story({CI: workflow(on=on), POLICY: f"version: 1\nexternal:\n- {{{entry}}}"}, **pull)
    checks = [ExternalCheck(id=number, **each) for number, each in enumerate(posted)]
    told.facts_fields["external_checks"] = checks
    return told.run({"test": "success"}) if on == "pull_request" else told


@pytest.mark.parametrize(
    ("posted", "state"),
    [
        ([status("pending"), status("success")], State.PROVEN),
        ([status("success", "JENKINS-bot", "CI/Jenkins")], State.PROVEN),
        ([status("success"), status("pending")], State.WAITING),
        ([status("success"), status("error")], State.BLOCKED),
        ([status("failure"), status("success", "author")], State.BLOCKED),
        ([status("success"), status("failure", "author")], State.PROVEN),
        ([status("success", "")], State.BLOCKED),
        ([check_run("success", "ci/jenkins")], State.BLOCKED),
    ],
)
def test_the_latest_status_of_its_creator_decides(posted, state):
    assert story(JENKINS, *posted).verdict(LATE).state is state


@pytest.mark.parametrize(
    "posted", [status("success", "ci[bot]"), check_run("success", "ci/jenkins")]
)
def test_a_wrong_source_gets_its_line_and_a_fix_that_works(posted):
    remedy = story(JENKINS, posted).verdict(LATE).findings[-1].remedy
    assert "`.github/truegreen.yml:3`" in remedy
    assert story(re.search(r"it needs `(.*?)`", remedy)[1], posted).verdict().state is State.PROVEN


@pytest.mark.parametrize(
    ("posted", "pull"),
    [
        ([check_run("neutral")], {}),
        ([], {"head_repository_id": 2}),
        ([], {"author": "dependabot[bot]"}),
    ],
)
def test_the_key_that_a_remedy_offers_lifts_the_block(posted, pull):
    (blocker,) = (f for f in story(SCAN, *posted, **pull).verdict(LATE).findings if f.blocks)
    key = re.search(r"`((accept|except): .*?)`", blocker.remedy)[1]
    assert story(f"{SCAN}, {key}", *posted, **pull).verdict(LATE).state is State.PROVEN


def test_an_exception_covers_nothing_else():
    entry = f"{SCAN}, accept: neutral, except: [fork, queue, dependabot]"
    assert blockers(story(entry).verdict(LATE)) == ["external-missing"]
    assert blockers(story(entry, check_run("skipped")).verdict()) == ["external-failed"]


@pytest.mark.parametrize(("always", "state"), [("false", State.PROVEN), ("true", State.BLOCKED)])
def test_it_is_awaited_even_when_no_workflow_is_required(always, state):
    told = story(f"{JENKINS}, always: {always}", on="{pull_request: {paths: [docs/**]}}")
    assert told.verdict().state is State.WAITING
    assert told.verdict(LATE).state is state


@pytest.mark.parametrize(
    "looser", ["", ", always: true, accept: neutral", ", always: true, except: fork"]
)
def test_loosening_an_entry_needs_approval(looser):
    head = {POLICY: f"external: {{{SCAN}{looser}}}"}
    told = story(f"{SCAN}, always: true", check_run("success"), head=head)
    assert told.verdict().state is State.BLOCKED
    assert told.approve().verdict().state is State.PROVEN


def test_statuses_that_cannot_be_read_block_only_where_one_is_required():
    for entry, codes in ((JENKINS, ["external-unreadable"]), (SCAN, [])):
        told = story(entry, check_run("success"))
        told.facts_fields["statuses_forbidden"] = True
        assert blockers(told.verdict()) == codes


def test_making_an_entry_stricter_needs_no_approval_and_holds_at_once():
    head = {POLICY: f"external: {{{SCAN}, always: true}}"}
    for conclusion, codes in (("success", []), ("neutral", ["external-failed"])):
        told = story(f"{SCAN}, accept: neutral", check_run(conclusion), head=head)
        assert blockers(told.verdict()) == codes
