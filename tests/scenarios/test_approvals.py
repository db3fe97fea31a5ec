"""Approving by review, button or comment, and when an approval ends."""

import pytest

from tests.support.scenarios import CODE, PASS, WEAKER, matrix, workflow

STEP = {"uses": "tools/test@v1", "with": {"suite": "all"}, "env": {"STRICT": "1"}}
TEST = {"steps": [STEP, {"run": "pytest"}], **matrix(os=["linux", "mac"])}
ON = {"pull_request": {"paths-ignore": [".github/**"]}}


def ci(**changes):
    return workflow(on=ON, nightly={"if": "github.event_name == 'schedule'"}, test=TEST | changes)


def approve(pull, how, by):
    if how == "review":
        pull.review(by=by)
    elif how == "button":
        pull.check().press("Approve changes", by=by)
    else:
        pull.comment("/truegreen approve", by=by)


@pytest.mark.parametrize("how", ["review", "button", "comment"])
def test_an_approval_takes_another_writer_and_is_bound_to_the_content(gate, weakened, see, how):
    pull = weakened
    approve(pull, how, "visitor")
    see.needs_approval(pull, *([] if how == "review" else ["Approving takes write access"]))
    if how != "review":
        approve(pull, how, "author")
        see.needs_approval(pull, "cannot approve their own change")

    approve(pull, how, "maintainer")
    see.proven(pull, "Proven", "`maintainer` approved")

    gate.advance(10)
    pull.push(CODE)
    pull.run("ci.yml", PASS)
    see.proven(pull, "Proven", "`maintainer` approved")

    pull.push(workflow(test={"steps": [{"run": "exit 0"}]}))
    pull.run("ci.yml", PASS)
    see.needs_approval(pull)


def test_an_admin_may_approve_their_own_change(open_pull, see):
    pull = open_pull(change=WEAKER, author="admin")
    pull.run("ci.yml", PASS)
    see.needs_approval(pull)

    pull.comment("/truegreen approve")
    see.proven(pull, "Proven", "`admin` approved")


def test_a_dismissed_or_reversed_review_approves_nothing(weakened, see):
    review = weakened.review()
    see.proven(weakened)
    review.dismiss()
    see.needs_approval(weakened)

    weakened.review()
    weakened.review("commented")
    see.proven(weakened)
    weakened.review("changes_requested")
    see.needs_approval(weakened)


def test_a_late_approval_of_an_earlier_head_does_not_cover_what_was_pushed_since(weakened, see):
    reviewed, button = weakened.head, weakened.check()
    weakened.push(workflow(test={"steps": [{"run": "exit 0"}]}))
    weakened.run("ci.yml", PASS)

    weakened.review(commit=reviewed)
    button.press("Approve changes")

    see.needs_approval(weakened)


@pytest.mark.parametrize(
    ("how", "gained", "undone"),
    [
        ("review", workflow(test={}, lint={}), workflow()),
        ("comment", workflow("lint.yml"), {".github/workflows/lint.yml": None}),
    ],
    ids=["reverted", "deleted"],
)
def test_an_approval_does_not_cover_undoing_what_the_base_gained_since(
    open_pull, see, how, gained, undone
):
    pull = open_pull()
    approve(pull, how, "maintainer")
    see.waiting(pull)

    pull.repository.commit("main", gained)
    pull.update_branch()
    pull.push(undone)
    pull.run("ci.yml", PASS)

    see.needs_approval(pull)
