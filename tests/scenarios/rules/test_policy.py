"""The policy file as people write it, break it and repair it."""

import pytest

from tests.support.scenarios import CODE, MORE_CODE, PASS, POLICY, workflow
from tests.support.service import CI_PATH

WITH_BENCH = workflow(test={}, bench={})
IGNORES_BENCH = "version: 1\nworkflows:\n  ignore: [ci.yml:bench]\n"
BROKEN = {POLICY: "version: 1\nworkflow:\n  ignore: [ci.yml:bench]\n"}
SPELLINGS = {
    "bom": {POLICY: IGNORES_BENCH.encode("utf-8-sig")},
    "crlf": {POLICY: IGNORES_BENCH.replace("\n", "\r\n")},
    "utf-16": {POLICY: IGNORES_BENCH.encode("utf-16")},
    "yaml ending": {".github/truegreen.yaml": IGNORES_BENCH},
    "single string": {POLICY: "workflows:\n  ignore: ci.yml:bench\n"},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_policy_reads_the_same_however_it_was_saved(open_pull, see, spelling):
    pull = open_pull(WITH_BENCH | SPELLINGS[spelling])
    pull.run("ci.yml", PASS | {"bench": "failure"})

    see.proven(pull, "1 job passed", "`bench` in `ci.yml` is ignored")


def test_a_policy_extends_the_organisations_default(gate, open_pull, see):
    parent = gate.repository({POLICY: IGNORES_BENCH})
    own = f"extends: {parent.full_name}\nworkflows: {{must-run: [ci.yml:docs]}}"
    pull = open_pull(workflow(test={}, bench={}, docs={"if": "vars.DOCS"}) | {POLICY: own})
    pull.run("ci.yml", PASS | {"bench": "failure", "docs": "skipped"})

    check = see.blocked(
        pull, "docs in ci.yml was skipped but must run", "`bench` in `ci.yml` is ig"
    )
    assert "more" not in check.title


def test_a_parent_policy_that_cannot_be_read_blocks(open_pull, see):
    pull = open_pull(workflow() | {POLICY: "extends: nobody/nothing"})
    pull.run("ci.yml", PASS)

    see.blocked(pull, "the policy is broken", "nobody/nothing")


def test_a_pull_request_that_breaks_the_policy_is_blocked_until_it_mends_it(open_pull, see):
    pull = open_pull(WITH_BENCH, BROKEN)
    pull.review()
    see.blocked(pull, f"{POLICY}:2", "workflows", "Repair the file and push")

    pull.push({POLICY: "version: 1\n"})
    pull.run("ci.yml", PASS | {"bench": "success"})
    see.proven(pull)


def test_a_broken_workflow_blocks_with_its_line(open_pull, see):
    pull = open_pull(change={CI_PATH: "on: pull_request\njobs:\n  test: [\n"} | CODE)
    see.blocked(pull, f"{CI_PATH}:", "Repair the file and push")

    pull.push(workflow() | MORE_CODE)
    pull.run("ci.yml", PASS)
    see.proven(pull)
