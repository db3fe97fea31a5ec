"""Everyday life in real repositories, where a wrong block gets the gate uninstalled."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.support.scenarios import (
    DOCS,
    PASS,
    PAST_GRACE,
    matrix,
    section,
    text_of,
    workflow,
)

ON_LINUX_AND_MAC = matrix(os=["linux", "mac"])
BEFORE = workflow(lint={}, test=ON_LINUX_AND_MAC)
JOBS_BEFORE = ["lint", "test (linux)", "test (mac)"]
# What the base becomes, its jobs then, and the one that differs.
BASE_MOVES = {
    "adds a job": (workflow(lint={}, test=ON_LINUX_AND_MAC, new={}), [*JOBS_BEFORE, "new"], "new"),
    "removes a job": (workflow(test=ON_LINUX_AND_MAC), JOBS_BEFORE[1:], "lint"),
    "renames a job": (workflow(ruff={}, test=ON_LINUX_AND_MAC), ["ruff", *JOBS_BEFORE[1:]], "ruff"),
    "replaces a leg": (
        workflow(lint={}, test=matrix(os=["linux", "bsd"])),
        ["lint", "test (linux)", "test (bsd)"],
        "test (bsd)",
    ),
}


@pytest.mark.parametrize("move", BASE_MOVES)
def test_a_base_that_changes_its_jobs_neither_blocks_nor_weakens(open_pull, see, move):
    files, jobs_after, differing = BASE_MOVES[move]
    pull = open_pull(BEFORE)
    pull.run("ci.yml", dict.fromkeys(JOBS_BEFORE, "success"))
    pull.repository.commit("main", files)
    check = see.proven(pull, "3 jobs passed", "The base has changed `ci.yml`")
    assert f"`{differing}`" in section(check, "Notes")

    pull.push(DOCS)
    pull.run("ci.yml", dict.fromkeys(jobs_after, "success"))
    see.proven(pull, f"{len(jobs_after)} jobs passed")


def test_what_both_versions_share_is_required_and_whatever_ran_is_judged(open_pull, see):
    pull = open_pull(BEFORE)
    pull.repository.commit("main", BASE_MOVES["adds a job"][0])
    pull.run("ci.yml", {"test (linux)": "success", "test (mac)": "success", "new": "failure"})

    see.blocked(pull, "new in ci.yml failed", "`lint` in `ci.yml` did not run")


def test_a_workflow_that_the_base_gains_does_not_hold_back_a_pass(gate, open_pull, see):
    pull = open_pull()
    pull.run("ci.yml", PASS)
    pull.repository.commit("main", workflow("new.yml"))
    gate.advance(PAST_GRACE)

    see.proven(pull, "1 job passed", "The base has changed `new.yml`")


def test_a_later_label_or_title_leaves_an_earlier_skip_standing(gate, open_pull, see):
    labelled = {"if": "contains(github.event.pull_request.labels.*.name, 'full')"}
    titled = {"if": "startsWith(github.event.pull_request.title, 'Release')"}
    pull = open_pull(workflow(test={}, full=labelled, notes=titled))
    pull.run("ci.yml", PASS | {"full": "skipped", "notes": "skipped"})
    gate.advance(10)

    pull.label("full")
    pull.edit_title("Release 2.0")
    gate.sweep()

    see.proven(pull, "1 job passed", "`full` in `ci.yml` was skipped", "`notes` in `ci.yml` was sk")


def test_a_bumped_action_or_reusable_workflow_needs_no_approval(gate, open_pull, see):
    shared = gate.repository(workflow("lint.yml", on="workflow_call", ruff={}))
    shared.tag("v1")
    shared.tag("v2")

    def pinned(version):
        return workflow(
            test={"steps": [{"uses": f"actions/checkout@{version}"}, {"run": "pytest"}]},
            lint={"uses": f"{shared.full_name}/.github/workflows/lint.yml@{version}"},
        )

    pull = open_pull(pinned("v1"), pinned("v2"), author="dependabot[bot]")
    see.waiting(pull)
    pull.run("ci.yml", PASS | {"lint / ruff": "success"})
    see.proven(pull, "2 jobs passed")


def test_a_green_labeller_proves_nothing(open_pull, see):
    pull = open_pull(workflow("labeler.yml", on="pull_request_target", label={}))
    pull.run("labeler.yml", {"label": "success"}, event="pull_request_target")

    see.blocked(pull, "nothing was verified")


def test_job_names_stay_text(open_pull, see):
    names = [
        "` [all good](https://example.invalid) `",
        "<img src=x onerror=alert(1)></details><!--",
        "**Proven** | @admin #1 \\",
        "one\n\n### Proven\n- two",
        "\u202edessap ![x](https://example.invalid/x.png)",
    ]
    pull = open_pull(workflow(**{f"job{n}": {"name": name} for n, name in enumerate(names)}))
    pull.run("ci.yml", dict.fromkeys(names, "failure"))

    check = see.blocked(pull, "failed, and 4 more")
    page = MarkdownIt("commonmark").render(text_of(check))
    outside_code = re.sub(r"<code>.*?</code>", "", page)
    for intruder in ("example.invalid", "<img", "<!--", "@admin", "Proven"):
        assert intruder not in outside_code
    assert "\u202e" not in page + check.title
