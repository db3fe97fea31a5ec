"""A commit status under `external`, through webhooks, lagging lists and a missing permission."""

from tests.support.scenarios import PASS, POLICY, workflow
from truegreen_app.gather.confirmation import confirm

JENKINS = workflow() | {POLICY: "external: [{status: ci/jenkins, creator: maintainer}]"}


def post(pull, state, by="maintainer"):
    pull.repository.checks.post_status(pull.head, "ci/jenkins", state, by=by)


def test_each_status_of_the_creator_reaches_the_check(gate, open_pull, see):
    pull = open_pull(JENKINS)
    pull.run("ci.yml", PASS)
    post(pull, "success", by="author")
    see.waiting(pull, "ci/jenkins has no result yet")
    post(pull, "success")
    see.proven(pull, "1 job and 1 check passed")

    with gate.github.lagging("statuses"):
        post(pull, "failure")
        see.waiting(pull, "has not caught up")
    see.blocked(pull, "ci/jenkins did not pass")


def test_the_sweep_finds_a_status_whose_webhook_was_lost(gate, open_pull, see):
    pull = open_pull(JENKINS)
    pull.run("ci.yml", PASS)
    post(pull, "pending")
    see.waiting(pull)
    with gate.github.webhooks.lost():
        post(pull, "success")
    gate.advance(601)
    gate.sweep()
    see.proven(pull)


def test_a_pass_is_confirmed_against_the_statuses(gate, open_pull, see, monkeypatch):
    def fail_first(*arguments):
        with gate.github.webhooks.lost():
            post(pull, "failure")
        return confirm(*arguments)

    pull = open_pull(JENKINS)
    pull.run("ci.yml", PASS)
    see.waiting(pull)
    monkeypatch.setattr("truegreen_app.gates.merge.evaluate.confirm", fail_first)
    post(pull, "success")
    see.blocked(pull, "ci/jenkins did not pass")
    assert "success" not in [check.state for check in pull.check_history()]


def test_without_the_permission_the_check_says_what_to_grant(gate, open_pull, see):
    level = gate.github.app.permissions.pop("statuses")
    pull = open_pull(JENKINS)
    pull.run("ci.yml", PASS)
    post(pull, "success")
    see.blocked(pull, "cannot be read", "Commit statuses")

    gate.github.app.permissions["statuses"] = level
    pull.check("truegreen").rerequest()
    see.proven(pull)
