"""A pull request is judged with its artifact receipts from GitHub's API alone."""

import pytest

from tests.support.submissions import FILES, receipt_of, run_check, started_job, submission, upload
from truegreen_app.gather.receipts.binding import Bound
from truegreen_app.gather.receipts.facts import read_receipts, with_evidence
from truegreen_core.gates.merge.decide import decide


class InMemory:
    """An `EvidenceSource` that knows one pull request, and the artifacts read for it."""

    def __init__(self, client, scope):
        self.client, self._scope, self.read = client, scope, []

    def now(self):
        return self._scope.facts.now

    def default_branch(self):
        return self._scope.facts.repository.default_branch

    def pulls_that_had_head(self, head_sha):
        return [self._scope.pull.number]

    def asked_deployments(self, head_sha):
        return []

    def artifacts(self, run_ids):
        return [each.record for each in reversed(self.read) if each.run.id in run_ids]

    def evidence(self, query):
        own = {"pulls": (self._scope.pull.number,)}
        return [each.model_copy(update=own) for bound in self._bound() for each in bound.evidence]

    def reuses(self, head_sha, run_ids):
        return tuple(each for bound in self._bound() for each in bound.reuses)

    def earlier_passes(self, number, check, variant):
        return []

    def runs_since_a_failure(self, number):
        return []

    def tested_heads(self, commits):
        return {}

    def names(self, evidence):
        return evidence.receipt.tests.names.unpacked()

    def _bound(self):
        return [each.content for each in self.read if isinstance(each.content, Bound)]


@pytest.fixture
def pull(bench):
    return bench.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})


def judge(bench, pull):
    watch = bench.watch(pull)
    gathered = watch.gather()
    source = InMemory(watch.client, *gathered.scopes)
    read_receipts(source, gathered.facts, gathered.scopes, source.read.append)
    facts, _ = with_evidence(source, gathered.facts, gathered.scopes)
    return facts, decide(facts)


@pytest.mark.parametrize(("outcome", "state"), [("pass", "proven"), ("zero_tests", "blocked")])
def test_the_receipt_of_a_green_job_decides(bench, pull, outcome, state):
    receipt = run_check(pull, outcome)

    facts, verdict = judge(bench, pull)

    assert [each.receipt.id for each in facts.evidence] == [receipt.id]
    assert verdict.state == state


def test_a_receipt_for_another_tree_is_refused(bench, pull):
    job = started_job(pull)
    other = {"tree_before": "1" * 40, "tree_after": "1" * 40}
    upload(job, submission(job, receipt_of(job, check="unit", **other)))
    job.run.finish()

    facts, verdict = judge(bench, pull)

    assert [each.code for each in facts.refused_receipts] == ["receipt-other-tree"]
    assert (facts.evidence, verdict.state) == ((), "blocked")
