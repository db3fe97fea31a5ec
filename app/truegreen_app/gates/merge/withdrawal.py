"""Takes a pass back on a webhook's word that a run has started again, before GitHub is read."""

from datetime import datetime

from sqlmodel import Session

from truegreen_app.gather.runs import as_announced
from truegreen_app.store.gates.gates import Claim, GateRow
from truegreen_app.store.gates.verdicts import latest_verdict, load_facts
from truegreen_app.store.subjects.run_progress import announcements_on
from truegreen_core.facts.commit import CommitFacts


def facts_with_reruns(session: Session, claim: Claim[GateRow], now: datetime) -> CommitFacts | None:
    """The last verdict's facts, with the attempts that have begun since. None if there is none."""
    last = latest_verdict(session, claim.repository_id, claim.head_sha)
    facts = load_facts(session, last) if last else None
    if facts is None:
        return None
    announced = announcements_on(session, claim.repository_id, claim.head_sha)
    runs = {run.id: run for run in facts.runs}
    for reported in announced:
        judged = runs.get(reported.run_id)
        again = judged and reported.attempt > judged.attempt and as_announced(judged, reported)
        if again and not again.is_finished:
            runs[again.id] = again
    if tuple(runs.values()) == facts.runs:
        return None
    return facts.model_copy(update={"now": now, "runs": tuple(runs.values())})
