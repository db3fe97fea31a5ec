"""What is published under `mode: report`, and after the policy on the base is repaired."""

from tests.support.scenarios import FAIL, PASS, POLICY, workflow

WITH_BENCH = workflow(test={}, bench={})
IGNORES_BENCH = "version: 1\nworkflows:\n  ignore: [ci.yml:bench]\n"
BROKEN = {POLICY: "version: 1\nworkflow:\n  ignore: [ci.yml:bench]\n"}


def test_report_mode_shows_the_same_findings_and_never_blocks(open_pull, see):
    pull = open_pull(workflow() | {POLICY: "mode: report"})
    run = pull.run("ci.yml", FAIL)
    see.neutral(pull, "Report only, would block: test in ci.yml failed", "This is not proven")

    run.rerun().finish()
    see.proven(pull)
    assert "failure" not in [check.state for check in pull.check_history()]


def test_a_broken_policy_on_the_base_blocks_all_but_its_repair(open_pull, see):
    bystander = open_pull(WITH_BENCH | BROKEN)
    bystander.run("ci.yml", PASS | {"bench": "failure"})
    see.blocked(bystander, f"{POLICY}:2", "in a pull request of its own")

    repair = bystander.repository.open_pull_request({POLICY: IGNORES_BENCH})
    repair.run("ci.yml", PASS | {"bench": "success"})
    see.needs_approval(repair)
    repair.review()
    see.proven(repair)

    repair.merge()
    see.proven(bystander, "1 job passed")
