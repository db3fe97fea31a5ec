"""What the gate reads of other repositories, and what it does with a bumped reusable workflow."""

import pytest

from tests.support.gathering import CI
from truegreen_app.admin.setup.preview import preview
from truegreen_app.gather.receipts.policy_context import revision_at
from truegreen_core.gates.merge.decide import decide

POLICY = ".github/truegreen.yml"
SHARED = ".github/workflows/shared.yml"
SECRET_JOBS = "on: workflow_call\njobs:\n  zebra: {runs-on: x, steps: [run: make]}\n"
SECRET_POLICY = "checks: {zebra: {run: make}}\ngates: {merge: [zebra]}"
TESTS = """\
on: {workflow_call: {inputs: {slow: {type: boolean, default: true}}}}
jobs:
  lint: {runs-on: x, if: inputs.slow, steps: [run: ruff check]}
  test: {runs-on: x, strategy: {matrix: {os: [a, b]}}, steps: [uses: a/b@v1, run: pytest]}
"""


def calling(uses):
    return f"on: [pull_request, workflow_call]\njobs:\n  call:\n    uses: {uses}\n"


def judged(bench, pull):
    facts = bench.watch(pull).gather().facts
    return facts, decide(facts)


def reaches(bench, pull):
    """Whether the private word is in the facts, from which all that is shown or stored comes."""
    return any(b"zebra" in source for source in judged(bench, pull)[0].sources.values())


def found(bench, pull, code="definition-weakened"):
    return " ".join(each.found for each in judged(bench, pull)[1].findings if each.code == code)


@pytest.mark.parametrize("private", [False, True])
def test_a_private_workflow_is_read_only_once_github_has_run_it(bench, private):
    tools = bench.repository({SHARED: SECRET_JOBS}, "acme/tools", private=True)
    call = f"acme/tools/{SHARED}@main"
    repo = bench.repository(private=private)
    pull = repo.open_pull_request({CI: calling(call)})
    assert not reaches(bench, pull)
    assert revision_at(bench.client(repo), pull.head).definitions.remote == {}

    pull.start_run("ci.yml", referenced_workflows={call: tools.tip()})
    assert reaches(bench, pull)
    assert list(revision_at(bench.client(repo), pull.head).definitions.remote) == [call]


def test_a_run_of_one_private_workflow_opens_no_other(bench):
    tools = bench.repository({SHARED: SECRET_JOBS}, "acme/tools", private=True)
    files = {CI: calling(f"acme/tools/{CI}@main"), SHARED: calling(f"acme/tools/{SHARED}@main")}
    pull = bench.repository(private=True).open_pull_request(files)
    pull.start_run("ci.yml", referenced_workflows={f"acme/tools/{CI}@main": tools.tip()})

    assert not reaches(bench, pull)


def test_a_path_cannot_lead_from_a_public_repository_into_a_private_one(bench):
    bench.repository({SHARED: SECRET_JOBS}, "acme/tools", private=True)
    call = f"acme/shop/../../tools/contents/{SHARED}@main"

    assert not reaches(bench, bench.repository().open_pull_request({CI: calling(call)}))


@pytest.mark.parametrize("private", [False, True])
def test_doctor_names_no_job_of_a_private_workflow(bench, private):
    bench.repository({SHARED: SECRET_JOBS}, "acme/tools", private=private)
    client = bench.client(bench.repository({CI: calling(f"acme/tools/{SHARED}@main")}))

    assert ("zebra" in str(preview(client, client.describe()))) is not private


@pytest.mark.parametrize(
    ("private", "parent", "content", "is_read"),
    [
        (True, "acme/org", SECRET_POLICY, True),
        (False, "acme/.github", SECRET_POLICY, True),
        (False, "acme/org", SECRET_POLICY, False),
        (True, "other/.github", SECRET_POLICY, False),
        (True, "acme/org", "zebra: launch", False),
        (True, "acme/org", "# zebra", False),
    ],
)
def test_which_private_policy_the_base_may_extend(bench, private, parent, content, is_read):
    bench.repository({"plans.yml": content}, parent, private=True)
    repo = bench.repository({POLICY: f"extends: {parent}:plans.yml"}, private=private)

    assert reaches(bench, repo.open_pull_request({"a": "1"}, fork=True)) is is_read
    assert bool(revision_at(bench.client(repo), repo.tip()).definitions.remote) is is_read


def test_a_private_file_that_is_absent_refused_or_invalid_reads_alike(bench):
    bench.repository({POLICY: "zebra: launch"}, "acme/invalid", private=True)
    bench.repository({POLICY: SECRET_POLICY}, "acme/refused", private=True, installed=False)
    texts = set()
    for name in ("invalid", "refused", "absent"):
        repo = bench.repository({POLICY: f"extends: acme/{name}"}, f"acme/of-{name}", private=True)
        texts.add(
            found(bench, repo.open_pull_request({"a": "1"}), "policy-invalid").replace(name, "x")
        )

    assert len(texts) == 1
    assert "could not be read" in texts.pop()


def test_a_private_policy_that_only_the_pull_request_names_is_approved_unread(bench):
    bench.repository({POLICY: SECRET_POLICY}, "acme/.github", private=True)
    repo = bench.repository()
    pull = repo.open_pull_request({POLICY: "extends: acme/.github"})
    pull.run("ci.yml", {"test": "success"})
    assert "read only once the base branch names it" in found(bench, pull)
    assert revision_at(bench.client(repo), pull.head).definitions.remote == {}

    pull.review()
    assert judged(bench, pull)[1].allows_merge
    assert not reaches(bench, pull)


def bump(bench, edited, *, path=SHARED, private=False):
    outer = {CI: calling(f"./{SHARED}")}
    tools = bench.repository({SHARED: TESTS} | outer, "acme/tools", private=private)
    old, new = (
        f"acme/tools/{path}@{sha}" for sha in (tools.tip(), tools.commit("main", {SHARED: edited}))
    )
    pull = bench.repository({CI: calling(old)}, private=private).open_pull_request(
        {CI: calling(new)}
    )
    return pull, {new: tools.tip()}


@pytest.mark.parametrize("path", [SHARED, CI])
@pytest.mark.parametrize(
    ("old", "new", "loss"),
    [
        ("pytest", "echo ok", "changes the command of step 2 of job test"),
        ("  lint:", "  other:", "removes job lint"),
        ("[a, b]", "[a]", "drops or changes the leg (os: b)"),
        ("test: {", "test: {continue-on-error: true, ", "adds continue-on-error to job test"),
        ("default: true", "default: false", "changes inputs.slow.default"),
    ],
)
def test_a_bumped_reusable_workflow_that_verifies_less_is_held(bench, path, old, new, loss):
    pull, _ = bump(bench, TESTS.replace(old, new), path=path)

    assert f"which {loss}" in found(bench, pull)


def test_any_other_edit_in_a_bumped_reusable_workflow_is_ordinary_code(bench):
    edited = TESTS.replace("uses: a/b@v1", "run: env, uses: a/b@v2").replace("on: x", "on: y")

    assert found(bench, bump(bench, edited)[0]) == ""


def test_a_private_reusable_workflow_is_compared_once_it_has_run(bench):
    pull, resolved = bump(bench, TESTS + "# later\n", private=True)
    assert "cannot be compared" in found(bench, pull)

    pull.start_run("ci.yml", referenced_workflows=resolved)
    assert found(bench, pull) == ""


def test_one_404_does_not_hide_the_jobs_of_a_workflow_that_github_has_run(bench):
    tools = bench.repository({SHARED: SECRET_JOBS}, "acme/tools")
    call = f"acme/tools/{SHARED}@main"
    pull = bench.repository().open_pull_request({CI: calling(call)})
    pull.start_run("ci.yml", referenced_workflows={call: tools.tip()})
    fault = bench.github.faults.inject(404, path="acme/tools/contents")
    assert reaches(bench, pull)
    assert fault.hits == 1
