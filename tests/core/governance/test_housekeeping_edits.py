"""Which edits of housekeeping need no approval."""

import pytest

from tests.support.facts import CI, POLICY, Story, workflow

LABEL = "label: {steps: [{uses: actions/labeler@v5}]}"
COMMENT = "label: {if: github.actor != 'a', steps: [{run: gh pr comment -b hi}]}"
SCRIPT = "label: {steps: [{run: ./label}]}"
BOT = ".github/workflows/bot.yml"


def is_held(before, after, files=None, **story):
    verdict = Story({BOT: before, **(files or {})}, head={BOT: after}, **story).verdict()
    return any(finding.effect == "needs_person" for finding in verdict.findings)


@pytest.mark.parametrize(
    ("before", "after", "held"),
    [
        (LABEL, COMMENT, False),
        (f"{LABEL}\ntest: {{}}", f"{COMMENT}\ntest: {{}}", False),
        (LABEL, SCRIPT, True),
        (SCRIPT, LABEL, True),
        (f"{LABEL}\ntest: {{needs: label}}", f"{COMMENT}\ntest: {{needs: label}}", True),
        (
            f"{LABEL}\ntest: {{}}",
            LABEL.replace("{steps", "{name: test, steps") + "\ntest: {}",
            True,
        ),
    ],
)
def test_an_edit_of_a_job(before, after, held):
    assert is_held(workflow(before), workflow(after)) == held


@pytest.mark.parametrize(
    ("jobs", "on", "held"),
    [
        (LABEL, "{pull_request: {types: [opened]}}", False),
        (f"{LABEL}\ntest: {{}}", "{pull_request: {types: [opened]}}", True),
        (LABEL, "pull_request_target", True),
    ],
)
def test_an_edit_of_the_trigger(jobs, on, held):
    assert is_held(workflow(jobs), workflow(jobs, on=on)) == held


def test_a_job_that_must_run_is_guarded():
    assert is_held(workflow(LABEL), workflow(COMMENT), {POLICY: "workflows: {must-run: bot.yml}"})


def test_a_job_that_the_base_has_come_to_need_is_guarded():
    tip = {BOT: workflow(f"{LABEL}\ntest: {{needs: label}}")}
    assert is_held(workflow(LABEL), workflow(COMMENT), tip=tip)


def test_a_called_workflow_is_guarded_since_its_caller_may_need_it():
    caller = {CI: workflow(f"call: {{uses: ./{BOT}}}\ntest: {{needs: call}}")}
    assert is_held(workflow(LABEL, "workflow_call"), workflow(COMMENT, "workflow_call"), caller)


WAIT = "{uses: lewagon/wait-on-check-action@v1}"
TEST = "test: {steps: [{run: make}]}"
WAITER = f"wait: {{steps: [{WAIT}]}}"


def test_a_job_that_is_needed_after_the_gate_is_guarded():
    later = f"\n{WAITER}\ne2e: {{needs: [wait, label], steps: [{{run: make}}]}}"
    assert is_held(workflow(LABEL + later), workflow(COMMENT + later))


@pytest.mark.parametrize(
    ("after", "is_loss"),
    [
        (f"{WAITER}\n" + TEST.replace("{steps", "{needs: wait, steps"), True),
        (TEST.replace("[", f"[{WAIT}, "), True),
        (TEST.replace("]", f", {WAIT}]"), False),
        (f"{WAITER}\n{TEST}\ne2e: {{needs: wait}}", False),
    ],
)
def test_moving_a_job_behind_the_gate_is_a_loss(after, is_loss):
    files = {CI: workflow(TEST), POLICY: "definition-changes: losses"}
    findings = Story(files, head={CI: workflow(after)}).verdict().findings
    held = [each.headline for each in findings if each.effect == "needs_person"]
    assert len(held) == is_loss
    assert all("`test` now waits for this check" in each for each in held)
