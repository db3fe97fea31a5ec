"""The example workflow that plans first, and the whole way of a change from author to release."""

import venv

import pytest

from tests.support.developer import Developer
from tests.support.monorepo import FILES, policy_text
from tests.support.scenarios import POLICY
from tests.support.stages import release_check
from tests.support.steps import PLANNED, Runner, legs, reused, run_planned

GATE = ["contract", "api", "web", "cli"]


def project(checks=None):
    policy = policy_text({"full": None} | (checks or {}), gates={"merge": GATE})
    return {".github/workflows/planned.yml": PLANNED, POLICY: policy, **FILES}


def states(developer, *words):
    checks = developer.truegreen("plan", "--json", *words).json["checks"]
    return {each["check"]: each["state"] for each in checks if each["state"] != "not_required"}


def ran(developer, *words):
    answer = developer.truegreen("run", "--json", *words)
    assert answer.code == 0, answer.stderr
    return [receipt["check"] for receipt in answer.json["receipts"]]


def test_a_change_is_proven_once(gate, tmp_path):
    repository = gate.repository(project())
    author = Developer(gate, repository, tmp_path / "author")
    author.git("switch", "--quiet", "--create", "topic")
    author.commit({"api/a": "1", "cli/a": "1"})
    assert ran(author) == ["api", "cli"]
    author.push()
    pull = repository.open_pull_request(branch="topic")
    assert author.sync().code == 0
    gate.settle()

    reviewer = Developer(gate, repository, tmp_path / "reviewer", "maintainer")
    reviewer.git("switch", "--quiet", "topic")
    assert states(reviewer, "--offline") == {"api": "missing", "cli": "missing"}
    assert ran(reviewer, "--stage", "review") == []
    assert reviewer.truegreen("gate", "review").code == 0

    reviewer.commit({"contract/a": "1"})
    after_the_edit = {"contract": "missing", "api": "stale", "web": "missing", "cli": "proven"}
    assert states(reviewer, "--stage", "review") == after_the_edit
    assert "`contract/a` changed" in reviewer.truegreen("explain", "api").stdout
    reviewer.push()
    gate.settle()
    assert reviewer.truegreen("gate", "merge").code == 10

    assert run_planned(gate, pull)[1] == GATE
    assert gate.check(pull).state == "success"
    assert reviewer.truegreen("gate", "merge").code == 0

    group = repository.enqueue([pull])
    planned, executed = run_planned(gate, group)
    check = gate.check(group)
    assert (executed, check.state, list(reused(planned))) == ([], "success", GATE)
    assert all(f"/evidence/{each}" in check.text for each in reused(planned).values())
    assert check.text.count("is reused, which saved") == len(GATE)

    group.merge()
    on_main, executed = run_planned(gate, repository, event="push")
    assert (executed, reused(on_main)) == ([], reused(planned))

    repository.tag("v1")
    release = release_check(gate, repository, "v1", "success", "4 checks reused")
    assert all(each in release.text for each in reused(planned).values())


def test_the_plan_has_only_what_is_affected_and_unproven(gate, open_pull):
    pull = open_pull(project({"web": {"variants": ["linux", "mac"]}}), {"web/a": "1"})
    planned, _ = run_planned(gate, pull)
    assert legs(planned) == [{"check": "web", "variant": each} for each in ("linux", "mac")]
    assert gate.check(pull).state == "success"

    pull.push({"cli/a": "1"})
    assert run_planned(gate, pull)[1] == ["cli"]
    assert gate.check(pull).state == "success"

    pull.comment("/truegreen require api it shares a cache", by="maintainer")
    pull.push({"docs/a.md": "a"})
    assert run_planned(gate, pull)[1] == ["api"]
    assert gate.check(pull).state == "success"


@pytest.mark.parametrize("left_out", [["api"], ["api", "cli"]])
def test_leaving_out_a_needed_check_blocks(gate, open_pull, left_out):
    pull = open_pull(project(), {"api/a": "1", "cli/a": "1"})
    run_planned(gate, pull, leave_out=left_out)
    assert gate.check(pull).state == "failure"
    assert [each.check for each in gate.verdict(pull).findings if each.blocks] == left_out


def test_without_advice_the_plan_is_the_whole_gate(gate, open_pull):
    pull = open_pull(project(), {"docs/a.md": "a"})
    fork = pull.repository.open_pull_request({"docs/b.md": "b"}, fork=True, author="outsider")

    def planned(subject, **inputs):
        job = subject.start_run("planned.yml").start_job("plan")
        return [leg["check"] for leg in legs(Runner(gate, job).use({"mode": "plan", **inputs}))]

    assert planned(pull) == []
    assert planned(pull, **{"app-url": ""}) == planned(fork) == GATE
    assert planned(pull, stage="completion", check="cli") == ["cli"]


def test_a_plan_compares_the_environment_that_a_check_pins(gate, open_pull):
    pull = open_pull(project({"cli": {"env": ["FLAVOUR"]}}), {"cli/a": "1"})
    run_planned(gate, pull)
    job = pull.start_run("planned.yml").start_job("plan")
    assert legs(Runner(gate, job).use({"mode": "plan"})) == []
    assert len(legs(Runner(gate, job, FLAVOUR="other").use({"mode": "plan"}))) == 1
    assert len(legs(Runner(gate, job).use({"mode": "plan", "reuse": "false"}))) == 1


def test_a_plan_compares_the_packages_that_no_lock_file_pins(gate, open_pull, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    pull = open_pull(project({"cli": {"run": f"{tmp_path}/env/bin/python -V"}}), {"cli/a": "1"})
    run_planned(gate, pull)
    job = pull.start_run("planned.yml").start_job("plan")
    assert legs(Runner(gate, job).use({"mode": "plan"})) == []
    (next(tmp_path.glob("env/lib/*/site-packages")) / "lib-2.dist-info").mkdir()
    assert len(legs(Runner(gate, job).use({"mode": "plan"}))) == 1
