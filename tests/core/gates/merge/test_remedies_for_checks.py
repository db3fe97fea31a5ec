"""A remedy about a check or a receipt offers only what starts its workflow."""

import pytest

from tests.support.evidence import OTHER_DIGEST, evidence
from tests.support.facts import CI, POLICY, Story, workflow
from truegreen_core.facts.evidence import CheckInputs, RefusedReceipt
from truegreen_core.verdict.remedies import PUSH, REOPEN, START_A_RUN

pytestmark = pytest.mark.parametrize(
    ("on", "may_reopen"),
    [("pull_request", True), ("{pull_request: {types: [opened, synchronize]}}", False)],
)


def remedy(story):
    (blocker,) = (each for each in story.verdict().findings if each.blocks)
    assert PUSH in blocker.remedy
    return blocker.remedy


def test_a_check_whose_pass_is_stale(on, may_reopen):
    files = {CI: workflow(on=on), POLICY: "checks: {unit: {run: pytest}}\ngates: {merge: unit}"}
    story = Story(files, inputs={"unit": CheckInputs(head=OTHER_DIGEST, merge_base="8" * 64)})
    story.run({"test": "success"}).facts_fields = {"evidence": (evidence(),)}
    assert (REOPEN in remedy(story)) == may_reopen


def test_a_receipt_that_only_a_new_run_can_replace(on, may_reopen):
    words = {"code": "receipt-other-base", "cause": "Its base.", "remedy": START_A_RUN}
    refused = RefusedReceipt(run_id=1, attempt=1, artifact="receipt", **words)
    story = Story({CI: workflow(on=on)}).run({"test": "success"})
    story.facts_fields = {"refused_receipts": (refused,)}
    assert (REOPEN in remedy(story)) == may_reopen
