"""A loss in the script that a required job starts is held like one in the workflow."""

import pytest

from tests.support.scenarios import CODE, PASS, POLICY, matrix, workflow

MAKEFILE = {"Makefile": "test:\n\tpytest\nbench:\n\tpytest benchmarks\n"}
GUTTED = {"Makefile": "test:\n\ttrue\n"}
BASE = workflow(test={"steps": [{"run": "make test"}]}) | MAKEFILE


def test_a_gutted_target_needs_an_approval_of_that_very_content(open_pull, see):
    pull = open_pull(BASE, GUTTED)
    pull.run("ci.yml", PASS)
    see.needs_approval(pull, "`make test` no longer runs `pytest`", "`Makefile`")

    pull.review()
    pull.push(CODE)
    pull.run("ci.yml", PASS)
    see.proven(pull)

    pull.push({"Makefile": "test:\n\texit 0\n"})
    pull.run("ci.yml", PASS)
    see.needs_approval(pull)


def test_a_target_that_a_matrix_names_is_followed(open_pull, see):
    job = {"steps": [{"run": "make ${{ matrix.goal }}"}], **matrix(goal=["test"])}
    pull = open_pull(workflow(test=job) | MAKEFILE, GUTTED)
    pull.run("ci.yml", {"test (test)": "success"})
    see.needs_approval(pull, "`make test` no longer runs `pytest`")


@pytest.mark.parametrize(
    "others",
    [
        workflow("bench.yml", on="workflow_dispatch", bench={"steps": [{"run": "make bench"}]}),
        workflow("bench.yml", bench={"steps": [{"run": "make bench"}]})
        | {POLICY: "workflows: {ignore: [bench.yml]}"},
    ],
)
def test_a_target_that_no_required_job_starts_is_ordinary_code(open_pull, see, others):
    pull = open_pull(BASE | others, {"Makefile": "test:\n\tpytest -v\n"})
    pull.run("ci.yml", PASS)
    see.proven(pull)
