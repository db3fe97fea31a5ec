"""Where a check declares no variants, one leg's pass does not cover for another leg."""

import pytest

from tests.support.evidence import DIGEST, OTHER_DIGEST, UNIT, evidence, producer
from tests.support.facts import at
from truegreen_core.planning.acceptance import Asker, Need
from truegreen_core.planning.standing import assess
from truegreen_core.policy.stages import Stage

NEED = Need("unit", UNIT, DIGEST)


def leg(name, outcome="pass", **fields):
    job = producer(job_name=f"test ({name})")
    return evidence(outcome, producer=job, receipt={"variant": name}, shared=True, **fields)


@pytest.mark.parametrize("stage", [Stage.MERGE, Stage.RELEASE])
@pytest.mark.parametrize("outcome", ["error", "zero_tests", "uncounted", "tree_changed"])
def test_a_leg_that_has_not_passed_on_these_inputs_blocks(stage, outcome):
    unfinished = leg("mac", outcome)
    known = [leg("mac", inputs_digest=OTHER_DIGEST), unfinished, leg("linux")]
    standing = assess(NEED, known, Asker(stage, at(100)))
    assert (standing.state, standing.evidence) == ("failed", unfinished)


def test_a_leg_that_timed_out_once_and_also_passed_is_proven():
    known = [leg("mac", "error"), leg("mac"), leg("linux")]
    assert assess(NEED, known, Asker(Stage.RELEASE, at(100))).state == "proven"


def test_a_developers_interrupted_run_does_not_block_a_jobs_pass():
    known = [leg("linux"), evidence("error", trust="local", producer=None, shared=True)]
    assert assess(NEED, known, Asker(Stage.COMPLETION, at(100))).state == "proven"


@pytest.mark.parametrize("stage", [Stage.TASK, Stage.MERGE, Stage.RELEASE])
def test_a_pass_with_no_setup_counts_only_for_its_own_commit(stage):
    known = [evidence(receipt={"setup": None}, shared=True)]
    assert assess(NEED, known, Asker(stage, at(100))).reason == "setup-unmeasured"
    assert assess(NEED, known, Asker(stage, at(100), is_own=lambda _: True)).state == "proven"
