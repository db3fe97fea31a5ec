"""Comments and buttons: which are heard, what they bind to, and what is recorded."""

import pytest

from tests.support.service import CI, CI_PATH
from truegreen_app.gates.commands.comments import parse_commands

OVERRIDE = "/truegreen override the runner is down"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/truegreen approve", [("approve", "")]),
        ("Thanks.\r\n/Truegreen  Approve \r\n", [("approve", "")]),
        ("> quoted\n\n/truegreen override see *`#1`*", [("override", "see *`#1`*")]),
        ("```\nx\n```\n/truegreen approve", [("approve", "")]),
        ("/truegreen", [("", "")]),
        ("Write /truegreen approve", []),
        ("/truegreenish approve", []),
        ("> /truegreen approve", []),
        ("> they wrote\n/truegreen approve", []),
        ("```\n/truegreen approve\n```", []),
        ("````\n```\n/truegreen approve", []),
        ("~~~\n/truegreen approve", []),
        ("    /truegreen approve", []),
        ("`code\n/truegreen approve\nends`", []),
        ("<!--\n/truegreen approve\n-->", []),
        ("<pre>\n\n/truegreen approve\n</pre>", []),
        ("&#xe000;2&#xe000;\n```\n/truegreen approve", []),
    ],
)
def test_a_command_starts_a_line_of_prose(body, expected):
    assert [(found.name, found.argument) for found in parse_commands(body)] == expected


@pytest.fixture
def failed(gate):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "failure"})
    assert gate.check(pull).state == "failure"
    return pull


@pytest.fixture
def weakening(gate):
    pull = gate.repository().open_pull_request({CI_PATH: CI.replace("pytest", "exit 0")})
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "action_required"
    return pull


def test_an_override_is_recorded_with_each_senders_permission(gate, failed):
    failed.comment(OVERRIDE, by="maintainer")
    assert gate.check(failed).state == "failure"

    failed.comment(OVERRIDE, by="admin")
    gate.sweep()

    assert gate.check(failed).state == "neutral"
    recorded = gate.events(failed.repository, "override_requested")
    assert [(e["user"], e["permission"], e["reason"]) for e in recorded] == [
        ("maintainer", "write", "the runner is down"),
        ("admin", "admin", "the runner is down"),
    ]


@pytest.mark.parametrize(
    ("body", "cause"), [("/truegreen override", "needs a reason"), ("/truegreen rerun", "no such")]
)
def test_a_faulty_command_is_explained_on_the_check(gate, failed, body, cause):
    failed.comment(body, by="admin")

    check = gate.check(failed)
    assert check.state == "failure"
    assert cause in check.summary + check.text
    assert len(failed.comments) == 1


def test_edited_comments_and_bots_command_nothing(gate, failed):
    failed.repository.collaborators["helper[bot]"] = "admin"
    failed.comment(OVERRIDE, by="helper[bot]")
    comment = failed.comment("Looks fine", by="admin")
    gate.advance(2)
    comment.edit(OVERRIDE, by="author")
    gate.sweep()

    assert gate.check(failed).state == "failure"
    assert not gate.events(failed.repository, "override_requested")


def test_a_comment_whose_webhook_was_lost_is_found(gate, failed):
    gate.sweep()
    gate.advance(2)
    with gate.github.webhooks.lost():
        failed.comment(OVERRIDE, by="admin")
    gate.sweep()

    assert gate.check(failed).state == "neutral"


@pytest.mark.parametrize("brings_back_a_former_head", [False, True])
def test_a_comment_does_not_bind_to_a_later_head(gate, failed, brings_back_a_former_head):
    former = failed.head
    failed.push({"a.py": "y"})
    gate.advance(2)
    with gate.github.webhooks.lost():
        failed.comment(OVERRIDE, by="admin")
    gate.advance(2)
    failed.force_push(to=former) if brings_back_a_former_head else failed.push({"a.py": "z"})
    gate.sweep()

    assert gate.check(failed).state != "neutral"
    (refusal,) = gate.events(failed.repository, "command_refused")
    assert "before Truegreen had seen this head" in refusal["cause"]


@pytest.mark.parametrize("via", ["comment", "button"])
def test_an_approval_is_bound_to_the_heads_definitions(gate, weakening, via):
    if via == "comment":
        weakening.comment("/truegreen approve", by="maintainer")
    else:
        weakening.check().press("approve", by="maintainer")

    assert gate.check(weakening).state == "success"
    (event,) = gate.events(weakening.repository, "definitions_approved")
    assert (event["via"], list(event["files"])) == (via, [CI_PATH])


def test_the_rerun_button_takes_write_access(gate, failed):
    (run,) = failed.repository.actions.runs.values()
    failed.check().press("rerun", by="visitor")
    assert "write access" in gate.check(failed).summary + gate.check(failed).text
    assert run.attempt.number == 1

    gate.github.faults.inject("drop", method="POST", path="rerun")
    failed.check().press("rerun", by="author")

    assert gate.check(failed).state == "in_progress"
    assert run.attempt.number == 2
    assert len(gate.github.calls.matching("rerun")) == 1
    assert gate.events(failed.repository, "rerun_requested")[0]["runs"] == [run.id]


def test_githubs_own_rerun_gets_a_new_check_run(gate, failed):
    shown = [failed.check().id]
    failed.check().rerequest()
    shown.append(gate.check(failed).id)
    failed.repository.checks.rerequest_suite(failed.head)
    shown.append(gate.check(failed).id)

    assert len(set(shown)) == 3
    assert gate.check(failed).state == "failure"
