"""Jobs that verify nothing, and jobs that wait for the gate."""

import json
import re

import pytest

from tests.support.facts import CI, GRACE, POLICY, Story, blockers, workflow
from truegreen_core.verdict.verdict import State

BOT = ".github/workflows/bot.yml"
LABEL = {"uses": "actions/labeler@v5"}
CHECKOUT = {"uses": "actions/checkout@v4"}
WAIT = {"uses": "lewagon/wait-on-check-action@v1"}
TEST = {"run": "make test"}
LATE = GRACE + 200


def job(key, *steps, **keys):
    return f"{key}: {json.dumps({'steps': steps, **keys})}\n"


def script(text):
    return {"uses": "actions/github-script@v7", "with": {"script": text}}


def beside_tests(*jobs, policy=None, **story):
    return Story({CI: workflow(job("test", TEST) + "".join(jobs)), POLICY: policy}, **story)


@pytest.mark.parametrize(
    "steps",
    [
        [LABEL],
        [CHECKOUT, {"uses": "Actions/Labeler@" + "a" * 40}],
        [{"uses": "dependabot/fetch-metadata@v2"}, {"run": 'gh pr merge --auto "$URL"'}],
        [{"run": "# why\r\ngh pr review --approve ${{ github.event.number }}\r\ngh pr merge"}],
        [{"run": 'if [ "$KIND" = patch ]; then\n  gh pr merge \\\n --auto\nelse echo no\nfi'}],
        [{"uses": "codecov/codecov-action@v5", "with": {"fail_ci_if_error": True}}],
        [{"uses": "codelytv/pr-size-labeler@v1", "with": {"fail_if_xl": False}}],
        [script("await github.rest.issues.createComment({body: 'Thanks'})")],
    ],
)
@pytest.mark.parametrize("conclusion", ["failure", "cancelled", "skipped", None])
def test_housekeeping_neither_blocks_nor_is_awaited(steps, conclusion):
    story = beside_tests(job("bot", *steps)).run({"test": "success", "bot": conclusion})
    assert story.verdict().title == "Proven: 1 job passed"
    assert "housekeeping" in story.verdict().codes


@pytest.mark.parametrize(
    "steps",
    [
        [LABEL, TEST],
        [CHECKOUT],
        [{"run": "echo done"}],
        [{"uses": "./actions/labeler"}],
        [{"uses": "amannn/action-semantic-pull-request@v5"}],
        [{"uses": "codelytv/pr-size-labeler@v1", "with": {"fail_if_xl": True}}],
        [{"run": "make test && gh pr merge"}],
        [{"run": 'gh pr comment --body "$(make lint)"'}],
        [{"run": "gh pr comment --body `./lint`"}],
        [{"run": "gh pr comment --body 'No changelog'\nexit 1"}],
        [{"run": '[ -n "$LABEL" ]\ngh pr merge'}],
        [{"run": "if ./check; then gh pr merge; fi"}],
        [{"run": "${{ matrix.command }}"}, LABEL],
        [script("github.rest.issues.createComment({}); core.setFailed('No title')")],
        [script("github.rest.issues.createComment({}); await exec.exec('make')")],
        [script("github.rest.issues.createComment({}); await exec.exec ('make')")],
        [TEST, WAIT],
        [WAIT | {"with": {"ref": "main"}}, TEST],
        [WAIT | {"with": {"ref": "${{ github.base_ref }}"}}, TEST],
        [WAIT | {"if": "github.actor == 'a'"}, TEST],
        [WAIT | {"with": {"check-name": "build"}}],
    ],
)
def test_a_job_that_may_verify_something_is_required(steps):
    story = beside_tests(job("bot", *steps))
    assert story.run({"test": "success", "bot": None}).verdict().state is State.WAITING
    story.runs.clear()
    assert blockers(story.run({"test": "success", "bot": "failure"}).verdict()) == ["job-failed"]


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
@pytest.mark.parametrize("jobs", [{"label": "failure"}, {"label": None}, {}])
def test_a_workflow_of_housekeeping_is_only_shown(event, jobs):
    story = Story({CI: workflow(), BOT: workflow(job("label", LABEL), on=event)})
    story.run({"test": "success"}).run(jobs, path=BOT, event=event)
    (shown,) = (each for each in story.verdict().findings if each.code == "housekeeping")
    assert story.verdict().state is State.PROVEN
    assert ("It failed" in shown.found) == ("failure" in jobs.values())


@pytest.mark.parametrize("on", ["pull_request", "{pull_request: {paths: [docs/**]}}"])
def test_housekeeping_is_no_proof_and_its_filter_exempts_nothing(on):
    story = Story({BOT: workflow(job("label", LABEL), on=on)}).run({"label": "success"}, path=BOT)
    assert blockers(story.verdict(LATE)) == ["nothing-verified"]


@pytest.mark.parametrize(
    "story",
    [
        beside_tests(job("bot", LABEL), policy="workflows: {must-run: 'ci.yml:bot'}"),
        beside_tests(job("bot", LABEL), job("lint", TEST, needs="bot")),
        beside_tests(job("bot", TEST), head={CI: workflow(job("test", TEST) + job("bot", LABEL))}),
        beside_tests(job("bot", LABEL), head={CI: workflow(job("test", TEST) + job("bot", TEST))}),
    ],
    ids=["must-run", "needed", "verifies on the base", "verifies on the head"],
)
def test_what_makes_housekeeping_required(story):
    story.approve().run({"test": "success", "bot": "failure"})
    assert "job-failed" in blockers(story.verdict())


@pytest.mark.parametrize(("needs", "state"), [("", State.PROVEN), ("needs: call", State.BLOCKED)])
def test_housekeeping_in_a_called_workflow(needs, state):
    files = {
        CI: workflow(f"call: {{uses: ./{BOT}}}\ntest: {{{needs}}}"),
        BOT: workflow(job("label", LABEL), on="workflow_call"),
    }
    story = Story(files).run({"test": "success", "call / label": "failure"})
    assert story.verdict().state is state


@pytest.mark.parametrize(
    "wait",
    [
        WAIT,
        WAIT | {"with": {"ref": "${{ github.event.pull_request.head.sha }}"}},
        {"run": "gh pr checks $URL --watch --fail-fast"},
    ],
)
def test_a_job_that_waits_for_the_gate_is_no_deadlock(wait):
    story = beside_tests(job("wait", CHECKOUT, wait), job("ship", {"run": "./ship"}, needs="wait"))
    assert story.run({"test": None, "wait": None}).verdict().state is State.WAITING
    story.runs.clear()
    verdict = story.run({"test": "success", "wait": None}).verdict()
    assert verdict.state is State.PROVEN
    assert "waits-for-the-gate" in verdict.codes


@pytest.mark.parametrize("others", [{}, {"test": "success"}])
def test_a_job_that_fails_after_the_gate_has_passed_blocks(others):
    jobs = job("wait", WAIT) + job("e2e", TEST, needs="wait") + "".join(map(job, others))
    story = Story({CI: workflow(jobs)}).run(others | {"wait": "success", "e2e": "failure"})
    assert blockers(story.verdict()) == ["job-failed"]


def test_a_job_that_can_run_without_the_wait_is_required():
    wait = job("wait", WAIT, **{"if": "github.actor == 'a'"})
    story = beside_tests(wait, job("e2e", TEST, needs="wait", **{"if": "always()"}))
    story.run({"test": "success", "wait": "skipped", "e2e": None})
    assert story.verdict().state is State.WAITING


@pytest.mark.parametrize(
    ("condition", "command", "state"),
    [
        ("github.event.pull_request.user.login == 'dependabot[bot]'", "gh pr merge", State.PROVEN),
        ("github.actor == 'dependabot[bot]'", "./merge", State.PROVEN),
        ("github.actor != 'dependabot[bot]'", "make test", State.BLOCKED),
        ("github.event.pull_request.head.repo.fork", "make test", State.BLOCKED),
    ],
)
def test_a_change_that_is_filtered_out_beside_a_skipped_job(condition, command, state):
    files = {
        CI: workflow(on="{pull_request: {paths-ignore: ['**.md']}}"),
        BOT: workflow(job("bot", {"run": command}, **{"if": condition})),
    }
    story = Story(files, changed=("README.md",)).run({"bot": "skipped"}, path=BOT)
    assert story.verdict().state is state


def remedy_for(story, failed):
    story.run({"test": "success", "preview": "success"} | {failed: "failure"})
    return next(each.remedy for each in story.verdict().findings if each.code == "job-failed")


def test_the_line_that_exempts_an_advisory_job_works():
    preview = job("preview", {"run": "./deploy latest"})
    line = re.search(r"`(ignore: .*?)`", remedy_for(beside_tests(preview), "preview"))[1]
    followed = beside_tests(preview, policy=f"workflows:\n  {line}")
    assert followed.run({"test": "success", "preview": "failure"}).verdict().state is State.PROVEN


@pytest.mark.parametrize(
    ("command", "policy"), [("uv run pytest", None), ("./deploy", "workflows: {must-run: ci.yml}")]
)
def test_nobody_is_told_to_ignore_tests_or_what_must_run(command, policy):
    story = beside_tests(job("preview", {"run": command}), policy=policy)
    assert "ignore" not in remedy_for(story, "preview")


@pytest.mark.parametrize(
    ("pull", "is_told"),
    [({}, False), ({"head_repository_id": 2}, True), ({"author": "dependabot[bot]"}, True)],
)
def test_a_failure_names_the_secrets_that_its_run_lacked(pull, is_told):
    story = beside_tests(job("preview", {"run": "./deploy ${{ secrets.KEY }}"}), **pull)
    assert ("It reads `KEY`" in remedy_for(story, "preview")) == is_told


COMPUTED = job("legs", TEST, strategy={"matrix": {"n": "${{ fromJSON(vars.LEGS) }}"}})
UNREADABLE = "legs: {uses: acme/private/.github/workflows/ci.yml@v1}\n"


@pytest.mark.parametrize(("legs", "name"), [(COMPUTED, "legs (1)"), (UNREADABLE, "legs / unit")])
@pytest.mark.parametrize("is_called", [False, True])
def test_a_wait_beside_jobs_of_unknown_number_blocks_until_it_needs_them(legs, name, is_called):
    def files(**keys):
        call = f"wait: {json.dumps({'uses': f'./{BOT}', **keys})}\n"
        return {
            CI: workflow(legs + (call if is_called else job("wait", WAIT, **keys))),
            BOT: workflow(job("all", WAIT), on="workflow_call"),
        }

    wait = "wait / all" if is_called else "wait"
    assert Story(files()).run({name: None, wait: None}).verdict().state is State.WAITING

    verdict = Story(files()).run({name: "success", wait: None}).verdict()
    (block,) = (each for each in verdict.findings if each.blocks)
    assert block.code == "gate-and-job-wait"
    assert "Add `legs` to the `needs` of `wait`" in block.remedy

    followed = Story(files(), head=files(needs="legs")).approve()
    assert followed.run({name: "success", wait: None}).verdict().state is State.PROVEN
    given_up = Story(files()).run({name: "success", wait: "failure"})
    assert given_up.verdict().state is State.PROVEN


@pytest.mark.parametrize(
    ("inputs", "env", "state"),
    [
        ({"mode": "wait", "stage": "merge"}, {}, State.PROVEN),
        ({"mode": "wait", "stage": "merge"}, {"TRUEGREEN_COMMIT": "a" * 40}, State.WAITING),
        ({"mode": "wait"}, {}, State.WAITING),
        ({"stage": "merge"}, {}, State.WAITING),
    ],
)
def test_the_actions_own_wait_for_the_merge_gate_is_no_deadlock(inputs, env, state):
    wait = {"uses": "acme/truegreen@v0", "with": inputs, "env": env}
    story = beside_tests(job("preview", wait, {"run": "./preview"}))
    assert story.run({"test": "success", "preview": None}).verdict().state is state
