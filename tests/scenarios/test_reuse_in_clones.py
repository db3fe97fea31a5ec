"""The command in a clone, with the App's bundle, its requests and the parent policy."""

import json

import pytest

from tests.support.api import connection_as
from tests.support.canned_server import canned_server, refusal
from tests.support.developer import Developer
from tests.support.monorepo import FILES, policy_text
from tests.support.scenarios import POLICY
from tests.support.service import CI, CI_PATH
from tests.support.steps import Runner, executed
from tests.support.submissions import FILES as WITH_UNIT
from tests.support.submissions import digest_of, run_check
from truegreen_action.remote.client.errors import RefusedError
from truegreen_core.exchange.bundle import BUNDLE_ROUTE, PARENT_POLICY_ROUTE, Bundle

EDIT = {"src/app.py": "a = 2\n"}


@pytest.fixture
def pull(open_pull):
    return open_pull(
        {CI_PATH: CI, POLICY: policy_text(), **FILES}, {"docs/a.md": "a"}, branch="topic"
    )


@pytest.fixture
def reviewer(gate, pull, tmp_path):
    developer = Developer(gate, pull.repository, tmp_path, "maintainer")
    developer.git("switch", "--quiet", "topic")
    return developer


def test_the_merge_gate_is_green_only_with_the_published_check(gate, pull, reviewer):
    def merge_gate():
        gate.settle()
        answer = reviewer.truegreen("gate", "merge")
        return answer.code, answer.stdout

    assert merge_gate()[0] == 10
    run = pull.run("ci.yml", {"test": "failure"})
    code, text = merge_gate()
    assert code == 10
    assert "Blocked" in text
    run.rerun()
    run.finish()
    assert merge_gate()[0] == 0
    reviewer.write({"docs/a.md": "edited"})
    assert merge_gate()[0] == 10
    reviewer.commit()
    assert "Push, or pull." in merge_gate()[1]


def test_an_app_that_gives_no_bundle_is_told_and_is_not_green(reviewer):
    assert reviewer.truegreen("gate", "review").code == 0
    with canned_server(*[refusal(503, "database-unavailable")] * 2) as down:
        answer = reviewer.truegreen("gate", "review", TRUEGREEN_APP_URL=down.url)
        asked = reviewer.truegreen("request", "api", "--reason=why", TRUEGREEN_APP_URL=down.url)
        offline = reviewer.truegreen("gate", "review", "--offline", TRUEGREEN_APP_URL=down.url)
    assert (answer.code, asked.code, offline.code) == (10, 2, 0)
    assert "is not available" in answer.stdout


def test_a_request_reaches_the_gate_once_and_only_its_author_withdraws_it(
    gate, pull, reviewer, tmp_path
):
    target = 'Says "no" twice'
    pull.run("ci.yml", {"test": "success"})
    reviewer.truegreen("request", "api", "--reason=risk", "--offline")
    assert "`truegreen request api --reason risk` sends it" in reviewer.truegreen("plan").stdout
    reviewer.truegreen("request", "api", "--withdraw", "--offline")
    assert reviewer.truegreen("request", "--json", target, "--reason=risk").json["pulls"] == [1]
    assert reviewer.sync().code == 0
    assert [e["target"] for e in gate.events(pull.repository, "requirement_changed")] == [target]
    assert "property-uncovered" in gate.verdict(pull).codes
    assert len(reviewer.truegreen("plan", "--json", "--stage=review").json["uncovered"]) == 1

    author = Developer(gate, pull.repository, tmp_path / "author")
    assert author.truegreen("gate", "review", "--pull=1").code == 10
    assert author.truegreen("request", "--withdraw", target, "--pull=1").code == 2

    assert reviewer.truegreen("request", "--withdraw", target).code == 0
    assert gate.check(pull).state == "success"
    assert reviewer.truegreen("gate", "review").code == 0


def test_a_bundle_has_what_may_serve_with_its_failures(gate, open_pull, tmp_path):
    pull = open_pull(WITH_UNIT, EDIT, branch="topic")
    repository = pull.repository
    other = repository.open_pull_request(EDIT | {"docs/a.md": "a"})
    fork = repository.open_pull_request(
        EDIT | {"docs/b.md": "b"}, fork=True, author="outsider", branch="topic"
    )
    own = {run_check(pull).id, run_check(pull, "fail").id}
    others, _ = run_check(other), run_check(fork)
    connection = connection_as(gate, repository)

    def fetched():
        gate.settle()
        query = {"branch": "topic", "inputs": f"unit:{digest_of(repository, pull.head, 'unit')}"}
        bundle = connection.client.get(connection.route(BUNDLE_ROUTE), query).read(Bundle)
        return {each.receipt.id for each in bundle.evidence}

    assert fetched() == own
    other.merge()
    assert fetched() == own | {others.id}

    developer, file = Developer(gate, repository, tmp_path), tmp_path / "bundle.json"
    assert developer.truegreen("evidence", "--pull=1", f"--output={file}").code == 0
    assert own <= {each["receipt"]["id"] for each in json.loads(file.read_text())["evidence"]}
    assert "no such pull request" in developer.truegreen("evidence", "--pull=99").stderr
    with pytest.raises(RefusedError, match="query-unreadable"):
        connection.client.get(connection.route(BUNDLE_ROUTE), {"commit": "main"})


@pytest.mark.parametrize("private", [True, False])
def test_a_parent_policy_is_fetched(gate, open_pull, tmp_path, private):
    repository = gate.repository({CI_PATH: CI})
    name = f"{repository.full_name.partition('/')[0]}/{'.github' if private else 'policies'}"
    files = {POLICY: "checks: {unit: {run: 'true', kind: build}}", "other.yml": "checks: {}"}
    gate.github.create_repository(name, files, private=private)
    repository.commit("main", {POLICY: f"extends: {name}"}, "Inherit the policy")
    pull = repository.open_pull_request(EDIT)

    def step(inputs):
        return Runner(gate, pull.start_run("ci.yml").start_job("test")).use(inputs)

    with_the_app = step({})
    assert executed(with_the_app) == ["unit"], with_the_app.messages("error")
    without_the_app = step({"app-url": ""})
    assert without_the_app.passed is not private
    assert ("token cannot read it" in "".join(without_the_app.messages("error"))) is private

    developer = Developer(gate, repository, tmp_path)
    assert developer.truegreen("plan", "--offline").code == 2
    assert developer.truegreen("explain", "unit").code == 0
    assert developer.truegreen("explain", "unit", "--offline").code == 0

    stranger = Developer(gate, repository, tmp_path / "stranger", "outsider")
    assert stranger.truegreen("explain", "unit").code == (2 if private else 0)
    connection = connection_as(gate, repository)
    with pytest.raises(RefusedError, match="parent-not-found"):
        connection.client.get(
            connection.route(PARENT_POLICY_ROUTE), {"extends": f"{name}:other.yml"}
        )
