"""A change to what verifies a pull request needs an approving review."""

import pytest

from tests.support.scenarios import CODE, PASS, POLICY, WEAKER, matrix, workflow
from tests.support.service import CI_PATH

STEP = {"uses": "tools/test@v1", "with": {"suite": "all"}, "env": {"STRICT": "1"}}
TEST = {"steps": [STEP, {"run": "pytest"}], **matrix(os=["linux", "mac"])}
ON = {"pull_request": {"paths-ignore": [".github/**"]}}
LEGS = ("test (linux)", "test (mac)")
SKIPPED = {"test": "skipped", "nightly": "skipped"}
GREEN = {**dict.fromkeys(LEGS, "success"), "nightly": "skipped"}


def ci(**changes):
    return workflow(on=ON, nightly={"if": "github.event_name == 'schedule'"}, test=TEST | changes)


BASE = ci() | workflow("lint.yml", on=ON, lint={})
# Each change, the jobs that `ci.yml` then has, and a word that the check must use for it.
WEAKENINGS = {
    "deleted workflow": ({CI_PATH: None}, None, "delete"),
    "dropped leg": (ci(**matrix(os=["linux"])), {LEGS[0]: "success", "nightly": "skipped"}, "mac"),
    "if false": (ci(**{"if": False}), SKIPPED, "adds a condition"),
    "needs a skipped job": (ci(needs="nightly"), SKIPPED, "needs"),
    "step": (ci(steps=[STEP, {"run": "pytest || true"}]), GREEN, "command of step 2"),
    "env": (ci(steps=[STEP | {"env": {"STRICT": "0"}}, {"run": "pytest"}]), GREEN, "STRICT"),
    "with": (ci(steps=[STEP | {"with": {"suite": "few"}}, {"run": "pytest"}]), GREEN, "suite"),
    "policy": ({POLICY: "workflows: {ignore: [ci.yml]}"}, GREEN, "ignore"),
}


@pytest.mark.parametrize("kind", WEAKENINGS)
def test_a_weakening_blocks_until_it_is_approved(open_pull, see, kind):
    change, jobs, word = WEAKENINGS[kind]
    pull = open_pull(BASE, change | CODE)
    pull.run("lint.yml", {"lint": "success"})
    if jobs:
        pull.run("ci.yml", jobs)

    check = see.needs_approval(pull, f"`{next(iter(change))}`", "`/truegreen approve`")
    assert word in check.summary.partition("Found:")[2].partition("\n")[0], check.summary

    pull.review()
    see.proven(pull, "Proven", "`maintainer` approved the change")


def test_a_filter_that_ignores_the_definitions_does_not_hide_a_weakening(open_pull, see):
    pull = open_pull(BASE, ci(**{"if": False}))
    see.needs_approval(pull)

    pull.review()
    see.proven(pull, "Nothing required")


def test_a_new_filter_that_excludes_the_pull_request_itself_needs_approval(open_pull, see):
    pull = open_pull(change=workflow(on={"pull_request": {"paths": ["nowhere/**"]}}) | CODE)

    see.needs_approval(pull, "paths")


def test_a_changed_script_of_a_local_action_needs_approval(open_pull, see):
    action = {
        "ci/test/action.yml": "runs: {using: composite, steps: [{run: ./test.sh, shell: sh}]}",
        "ci/test/test.sh": "pytest\n",
    }
    files = workflow(test={"steps": [{"uses": "./ci/test"}]}) | action
    pull = open_pull(files, {"ci/test/test.sh": "true\n"})
    pull.run("ci.yml", PASS)

    see.needs_approval(pull, "`ci/test/test.sh`")


def test_a_new_job_needs_no_approval_and_is_required(open_pull, see):
    pull = open_pull(change=workflow(test={}, lint={}))
    pull.run("ci.yml", PASS)
    see.blocked(pull, "lint in ci.yml did not run")

    pull.run("ci.yml", PASS | {"lint": "success"})
    see.proven(pull, "2 jobs passed")


def approve(pull, how, by):
    if how == "review":
        pull.review(by=by)
    elif how == "button":
        pull.check().press("Approve changes", by=by)
    else:
        pull.comment("/truegreen approve", by=by)


def test_an_approval_survives_a_rebase(weakened, see):
    weakened.review()
    see.proven(weakened)

    weakened.repository.commit("main", CODE)
    weakened.rebase()
    weakened.run("ci.yml", PASS)

    see.proven(weakened, "Proven", "`maintainer` approved")


def test_a_policy_may_list_weakenings_without_blocking(open_pull, see):
    pull = open_pull(workflow() | {POLICY: "definition-changes: report"}, WEAKER)
    pull.run("ci.yml", PASS)

    see.proven(pull, "Proven", "is changed without approval, as the policy allows")
