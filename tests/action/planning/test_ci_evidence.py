"""What a clone's gates make of the receipts that CI jobs left with the App."""

import pytest

from tests.support.developer import Developer
from tests.support.monorepo import FILES, Monorepo, policy_text
from tests.support.repository import POLICY
from tests.support.scenarios import workflow
from tests.support.steps import Runner, executed

CI = workflow(test={"steps": [{"uses": "acme/truegreen@v1", "with": {"check": "api"}}]})


class Clone(Developer, Monorepo):
    pass


@pytest.fixture
def pull(gate):
    policy = policy_text({"api": {"env": ["MODE"]}}, gates={"merge": ["api"]})
    repository = gate.repository(CI | FILES | {POLICY: policy})
    pull = repository.open_pull_request({"api/a": "1"}, branch="topic")
    gate.settle()
    return pull


@pytest.fixture
def clone(gate, pull, tmp_path):
    clone = Clone(gate, pull.repository, tmp_path)
    clone.git("switch", "--quiet", "topic")
    return clone


def prove_in_ci(gate, pull, **variables):
    job = pull.start_run("ci.yml").start_job("test")
    assert executed(Runner(gate, job, **variables).use({"check": "api"})) == ["api"]
    job.run.finish()
    gate.settle()


def test_evidence_from_elsewhere_is_not_compared_by_environment(gate, pull, clone):
    clone.ran(MODE="theirs")
    assert clone.gate("task") == (11, "stale")

    prove_in_ci(gate, pull, MODE="theirs")
    assert clone.required("--stage", "merge") == {"api": "proven"}
    assert clone.gate("merge") == (0, "green")


def test_a_pull_request_s_evidence_releases_nothing_until_it_is_merged(gate, pull, clone):
    prove_in_ci(gate, pull)
    assert [clone.gate(stage)[0] for stage in ("merge", "release", "deployment")] == [0, 10, 10]

    pull.merge()
    gate.settle()
    assert [clone.gate(stage)[0] for stage in ("release", "deployment")] == [0, 0]
