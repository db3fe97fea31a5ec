"""Reads from GitHub and the store all that a release or deployment verdict rests on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from truegreen_app.background.context import Context
from truegreen_app.evidence.lookup import StoredEvidence
from truegreen_app.evidence.recording import keep_artifact
from truegreen_app.evidence.synced.binding import Binder
from truegreen_app.gates.stages.lineage import read_lineage
from truegreen_app.gates.stages.same_inputs import commits_with_same_inputs
from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.gather.digests import digests_at, remeasured
from truegreen_app.gather.receipts.artifacts import read_artifacts
from truegreen_app.gather.receipts.facts import refusals_of
from truegreen_app.gather.receipts.legs import Legs
from truegreen_app.gather.receipts.policy_context import PolicyContext
from truegreen_app.gather.receipts.source import EvidenceQuery, EvidenceSource
from truegreen_app.gather.runs import RunReader, progress
from truegreen_app.gather.stored_state import RunProgress
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.store.evidence.evidence import (
    evidence_of_identities,
)
from truegreen_app.store.evidence.waiting_receipts import waiting_for
from truegreen_app.store.gates.stage_gates import StageGateRow, Target
from truegreen_app.store.gates.stage_verdicts import latest_stage_facts, was_proven
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.run_progress import announcements_on
from truegreen_core.facts.evidence import Evidence
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.stages import LateGate, StageFacts
from truegreen_core.gates.stages.attempts import EVENTS_ON_THE_COMMIT
from truegreen_core.gates.stages.governing import Governing, governing, has_checks
from truegreen_core.governance.revision import Revision


@dataclass(frozen=True)
class Gathered:
    facts: StageFacts
    asking: Mapping[int, WorkflowRun]  # the runs that await an answer, if GitHub shows them
    announcements: tuple[RunProgress, ...]
    api_lags: bool
    run_ends: tuple[datetime, ...]  # of those whose list of artifacts may still grow


def gather_stage(
    context: Context, client: RepositoryClient, gate: StageGateRow, asking_runs: Iterable[int]
) -> Gathered | None:
    """None for a tag in a repository that has no checks, unless someone asked."""
    target, reader = Target.of(gate.target), DefinitionReader(client)
    with context.database.reading() as session:
        branch = session.get_one(RepositoryRow, client.id).default_branch
        announced = announcements_on(session, client.id, target.head_sha)
        proven = was_proven(session, client.id, target)
    facts = StageFacts(
        **vars(target),
        lineage=read_lineage(client, reader, branch, target.head_sha),
        now=context.clock(),
        asked_at=gate.asked_at,
        start_grace_seconds=context.settings.start_grace_seconds,
        was_proven=proven,
        waiters=tuple(gate.waiters),
        sources=reader.sources,
    )
    if not (gate.is_wanted or gate.state or has_checks(facts)):
        return None
    ruling = governing(facts, target.gate)
    reusable = () if target.gate is LateGate.POST_DEPLOY else ruling.checks(target.gate)
    tags = (tag for tag in gate.tags[::-1] if client.releases.tagged_commit(tag) == gate.head_sha)
    digests = digests_at(client, ruling.policy, target.head_sha, reusable)
    facts = facts.model_copy(update={"tag": next(tags, None), "digests": digests})
    asking = list(_existing(client, asking_runs))
    facts, api_lags = _with_runs(context, client, facts, ruling, asking, announced)
    every_run = (*facts.runs, *facts.other_runs)
    ends = tuple(filter(None, (_import(context, client, run) for run in every_run)))
    _bind_synced(context, client, facts, ruling)
    facts = _with_evidence(StoredEvidence(context, client), facts, ruling)
    return Gathered(facts, {run.id: run.as_fact() for run in asking}, announced, api_lags, ends)


def is_on_the_commit(run: WorkflowRun, repository_id: int) -> bool:
    return run.event in EVENTS_ON_THE_COMMIT and run.head_repository_id == repository_id


def run_mark(run: WorkflowRun) -> str:
    """Changes when the run has come far enough to matter to a verdict."""
    return "{}/{}/{:d}".format(run.id, *progress(run))


def _existing(client: RepositoryClient, run_ids: Iterable[int]) -> Iterator[Run]:
    for run_id in run_ids:
        with suppress(NotFoundError):
            yield client.actions.run(run_id)


def _with_runs(
    context: Context,
    client: RepositoryClient,
    facts: StageFacts,
    ruling: Governing,
    asking: Sequence[Run],
    announced: tuple[RunProgress, ...],
) -> tuple[StageFacts, bool]:
    """Also says whether GitHub has more to show."""
    with context.database.reading() as session:
        reusable = evidence_of_identities(session, client.id, evidence_query(facts).identities)
        target = Target(facts.gate, facts.head_sha, facts.deployment)
        before = latest_stage_facts(session, client.id, target)
    # Deleting a run that failed unblocks nothing.
    judged = (
        [run for run in (*before.runs, *before.other_runs) if run.is_finished] if before else []
    )
    same = commits_with_same_inputs(client, ruling.policy, facts.head_sha, facts.digests, reusable)
    runs, api_lags = _runs(context, client, facts.head_sha, asking, judged, announced)
    other_runs: list[WorkflowRun] = []
    for commit in same:
        with context.database.reading() as session:
            announced_there = announcements_on(session, client.id, commit)
        theirs, lags = _runs(context, client, commit, asking, judged, announced_there)
        other_runs += theirs
        api_lags |= lags
    found = {"runs": runs, "same_inputs": same, "other_runs": tuple(other_runs)}
    return facts.model_copy(update=found), api_lags


def _runs(
    context: Context,
    client: RepositoryClient,
    sha: str,
    asking: Sequence[Run],
    judged: Sequence[WorkflowRun],
    announced: tuple[RunProgress, ...],
) -> tuple[tuple[WorkflowRun, ...], bool]:
    grace = timedelta(seconds=context.settings.start_grace_seconds)
    reader = RunReader(client, context.clock(), grace, reread_jobs=True)
    listed = [*(run for run in asking if run.head_sha == sha), *client.actions.runs_on(sha)]
    known = [
        *(reply.as_fact() for reply in listed),
        *(reported.run for reported in announced if reported.run),
    ]
    others = {run.id for run in known if not is_on_the_commit(run, client.id)}
    runs = reader.read_all(
        (reply for reply in listed if reply.id not in others),
        {run.id: run for run in judged if run.head_sha == sha and run.event != "schedule"},
        {reported.run_id: reported for reported in announced if reported.run_id not in others},
    )
    own = [run for run in runs if is_on_the_commit(run, client.id)]
    # The reader takes a young run that is not in progress to have no jobs. But one that waits for
    # a deployment, or for a runner, may have finished some, and with a red receipt. It also leaves
    # out those of scheduled runs: there can be hundreds, so each workflow's latest will do.
    scheduled = {run.path: run.id for run in own if run.event == "schedule" and not run.deleted}
    read = tuple(
        reader.with_jobs(run)
        if not run.jobs and (not run.is_finished or run.id in scheduled.values())
        else run
        for run in own
    )
    # A run that GitHub lists is not gone, even if its jobs answer 404.
    is_unread = not {run.id for run in read if run.deleted}.isdisjoint(each.id for each in listed)
    return read, reader.api_lags or is_unread


def _import(context: Context, client: RepositoryClient, run: WorkflowRun) -> datetime | None:
    """Returns when the run ended, if it has, and if it could have artifacts."""
    source, keep = StoredEvidence(context, client), partial(keep_artifact, context, client.id)
    if run.jobs and read_artifacts(source, run, keep) and run.is_finished:
        return max((job.completed_at for job in run.jobs if job.completed_at), default=None)
    return None


def _bind_synced(
    context: Context, client: RepositoryClient, facts: StageFacts, ruling: Governing
) -> None:
    if any("local" in check.accept for check in ruling.checks(facts.gate).values()):
        with context.database.reading() as session:
            rows = waiting_for(session, client.id, facts.head_sha, None, None)
        policy_context = PolicyContext(
            ruling.policy, (Revision(facts.lineage.commit, facts.sources),)
        )
        Binder(context, client, facts.head_sha, policy_context).bind(rows)


def _with_evidence(source: EvidenceSource, facts: StageFacts, ruling: Governing) -> StageFacts:
    query = evidence_query(facts)
    reuses, refused = source.reuses(facts.head_sha, query.run_ids), refusals_of(source, facts.runs)
    found = remeasured(source.client, ruling.policy, facts.digests, source.evidence(query))

    def is_of_merged_pull(each: Evidence) -> bool:
        """The gate reads the runs on the branch's own commits itself, and waits for them."""
        is_of_pull = each.producer is not None and each.producer.event not in EVENTS_ON_THE_COMMIT
        identity = (each.receipt.check, each.inputs_digest)
        return is_of_pull and each.shared and identity in query.identities

    legs = Legs(source, ruling.policy.checks, lambda: Revision(facts.lineage.commit, facts.sources))
    evidence = {each.receipt.id: each for each in legs.examined(found, is_of_merged_pull)}
    ordered = tuple(evidence[key] for key in sorted(evidence))
    return facts.model_copy(
        update={"evidence": ordered, "reuses": reuses, "refused_receipts": refused}
    )


def evidence_query(facts: StageFacts) -> EvidenceQuery:
    needs = [(name, digest) for name, digest in facts.digests.items() if digest]
    return EvidenceQuery(needs, facts.head_sha, [run.id for run in facts.other_runs])
