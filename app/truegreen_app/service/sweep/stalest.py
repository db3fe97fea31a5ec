"""Judges the stalest gates, for what no list shows: another App's check, an old run's re-run.

A sweep takes one gate of each kind from an installation, whose repositories share a rate limit.
"""

from datetime import timedelta

from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.stage_triggers import WATCHED_FOR, stage_evaluation
from truegreen_app.background.triggers import evaluation
from truegreen_app.store.gates.rotation import stalest_gate, stalest_stage_gate
from truegreen_app.store.subjects.subjects import open_pull_requests

ROTATION_AGE = timedelta(minutes=10)


def rotate(transaction: Transaction, installation_id: int) -> int:
    """Returns the number of gates that it has queued."""
    session, judged_by = transaction.session, transaction.now - ROTATION_AGE
    if gate := stalest_gate(session, installation_id, judged_by):
        # GitHub deletes old check runs, and can apply a write long after it has timed out.
        gate.in_doubt = True
        transaction.enqueue(evaluation(gate.repository_id, gate.head_sha))
        for pull in open_pull_requests(session, gate.repository_id, head_sha=gate.head_sha):
            transaction.enqueue(
                BackgroundJob(BackgroundKind.READ_COMMENTS, gate.repository_id, str(pull.number))
            )
    if stage := stalest_stage_gate(
        session, installation_id, judged_by, transaction.now - WATCHED_FOR
    ):
        stage.in_doubt = stage.in_doubt or stage.check_run_id is not None
        transaction.enqueue(stage_evaluation(stage.repository_id, stage.target))
    return bool(gate) + bool(stage)
