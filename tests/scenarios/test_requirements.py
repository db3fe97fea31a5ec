"""A reviewer adds a requirement, and the App starts what is missing."""

import pytest

from tests.support.service import CI, CI_PATH

POLICY = """\
checks:
  slow: {run: make slow, cost: broad, workflow: slow.yml, proves: Survives load}
  lint: {run: make lint, kind: lint}
"""
FILES = {
    CI_PATH: CI,
    ".github/workflows/slow.yml": CI.replace("[pull_request, merge_group]", "workflow_dispatch"),
    ".github/truegreen.yml": POLICY,
}


@pytest.fixture
def pull(gate):
    pull = gate.repository(FILES).open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"
    return pull


def comment(gate, pull, text, by="maintainer"):
    gate.advance(2)
    pull.comment(text, by=by)
    return gate.check(pull)


@pytest.mark.parametrize("target", ["slow", '"survives load"', "“Survives load”"])
def test_a_required_check_blocks_until_its_reviewer_withdraws_it(gate, pull, target):
    check = comment(gate, pull, f"/truegreen require {target} touches the pool")
    assert check.title == "Blocked: check slow is not proven"
    assert "touches the pool" in check.text

    check = comment(gate, pull, f"/truegreen withdraw {target}", by="author")
    assert check.state == "failure"
    assert "Only the reviewer who made a request, or an admin, can withdraw it" in check.text

    assert comment(gate, pull, f"/truegreen withdraw {target}").state == "success"


def test_a_requirement_outlasts_a_push(gate, pull):
    comment(gate, pull, '/truegreen require "Rounds half to even" money is involved')
    pull.push({"a.py": "y"})
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).title.startswith("Blocked: no check proves Rounds half to even")
    assert comment(gate, pull, "/truegreen withdraw Rounds half to even").state == "success"


@pytest.mark.parametrize(
    ("text", "by", "cause"),
    [
        ("/truegreen require slow", "maintainer", "needs a check and a reason"),
        ("/truegreen require slow just because", "visitor", "takes write access"),
        ("/truegreen run lint", "maintainer", "Nothing that lacks evidence can be started"),
    ],
)
def test_a_refused_command_says_why_and_changes_nothing(gate, pull, text, by, cause):
    check = comment(gate, pull, text, by)
    assert (check.state, cause in check.text) == ("success", True)


def test_the_button_dispatches_the_checks_workflow_once(gate, pull):
    check = comment(gate, pull, "/truegreen require slow touches the pool")
    gate.github.faults.inject("drop", times=1, method="POST", path="dispatches")
    check.press("run", by="maintainer")
    assert gate.check(pull).state == "in_progress"
    assert len(pull.repository.actions.requests) == 1
    (started,) = gate.events(pull.repository, "checks_started")
    assert (started["user"], started["workflows"]) == ("maintainer", ["slow.yml"])
