"""Reads from GitHub and the store all that a release or deployment verdict rests on."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from truegreen_app.evidence.digests import digests_at, remeasured
from truegreen_app.evidence.grounds import Ground
from truegreen_app.evidence.importing import import_artifacts
from truegreen_app.evidence.lookup import as_facts
from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.gather.known import Announcement
from truegreen_app.gather.runs import RunReader, progress
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.jobs.context import Context
from truegreen_app.store.announcements import announcements_on
from truegreen_app.store.artifacts import refused_receipts
from truegreen_app.store.evidence import EvidenceRow, Identity, evidence_of_identities, evidence_on
from truegreen_app.store.repositories import RepositoryRow
from truegreen_app.store.reuses import reuses_on
from truegreen_app.store.stage_gates import StageGateRow, Target, save_stage_needs
from truegreen_app.store.waiting_receipts import waiting_for
from truegreen_app.sync.binding import Binder
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.stages import LateGate, Lineage, StageFacts
from truegreen_core.governance.revision import Revision
from truegreen_core.stages.attempts import EVENTS_ON_THE_COMMIT
from truegreen_core.stages.governing import Governing, governing, has_checks


@dataclass(frozen=True)
class Gathered:
    facts: StageFacts
    announcements: tuple[Announcement, ...] = ()
    api_lags: bool = False
    run_ends: tuple[datetime, ...] = ()  # of those whose list of artifacts may still grow

    def is_outdated(self, session: Session, repository_id: int) -> bool:
        """Whether a run or a receipt was announced after these facts were read."""
        held = {each.receipt.id for each in self.facts.evidence}
        announced = announcements_on(session, repository_id, self.facts.head_sha)
        rows = _rows(session, repository_id, self.facts)
        return announced != self.announcements or any(row.id not in held for row in rows)


def gather_stage(context: Context, client: RepositoryClient, gate: StageGateRow) -> Gathered | None:
    """None for a tag in a repository that has no checks, unless someone asked."""
    target, reader = Target.of(gate.target), DefinitionReader(client)
    with context.database.reading() as session:
        branch = session.get_one(RepositoryRow, client.id).default_branch
        announced = announcements_on(session, client.id, target.head_sha)
    lineage = _lineage(client, reader, branch, target.head_sha)
    if not (gate.is_wanted or gate.state or has_checks(lineage, reader.sources, target.gate)):
        return None
    ruling = governing(lineage, reader.sources, target.gate)
    reusable = () if target.gate is LateGate.POST_DEPLOY else ruling.checks(target.gate)
    runs, api_lags = _runs(context, client, target.head_sha, announced)
    tags = (tag for tag in gate.tags[::-1] if client.releases.tagged_commit(tag) == gate.head_sha)
    facts = StageFacts(
        **vars(target),
        lineage=lineage,
        now=context.clock(),
        asked_at=gate.asked_at,
        start_grace_seconds=context.settings.start_grace_seconds,
        tag=next(tags, None),
        runs=runs,
        waiters=tuple(gate.waiters),
        digests=digests_at(client, ruling.policy, target.head_sha, reusable),
        sources=reader.sources,
    )
    ends = tuple(filter(None, (_import(context, client, run) for run in runs)))
    _bind_synced(context, client, facts, ruling)
    facts = _with_evidence(context, client, target, facts, ruling)
    return Gathered(facts, announced, api_lags, ends)


def is_on_the_commit(run: WorkflowRun, repository_id: int) -> bool:
    return run.event in EVENTS_ON_THE_COMMIT and run.head_repository_id == repository_id


def run_mark(run: WorkflowRun) -> str:
    """Changes when the run has come far enough to matter to a verdict."""
    return "{}/{}/{:d}".format(run.id, *progress(run))


def _lineage(client: RepositoryClient, reader: DefinitionReader, branch: str, sha: str) -> Lineage:
    tip, own = client.git.branch_tip(branch), reader.at(sha)
    try:
        base: str | None = sha if sha == tip else client.git.compare(tip, sha).merge_base_commit.sha
    except (NotFoundError, RejectedError):  # they share no history
        base = None
    merge_base = reader.at(base) if base else None
    return Lineage(branch=branch, tip=reader.at(tip), merge_base=merge_base, commit=own)


def _runs(
    context: Context, client: RepositoryClient, sha: str, announced: tuple[Announcement, ...]
) -> tuple[tuple[WorkflowRun, ...], bool]:
    grace = timedelta(seconds=context.settings.start_grace_seconds)
    reader = RunReader(client, context.clock(), grace, reread_jobs=True)
    listed = client.actions.runs_on(sha)
    known = [*(reply.as_fact() for reply in listed), *(news.run for news in announced if news.run)]
    others = {run.id for run in known if not is_on_the_commit(run, client.id)}
    runs = reader.read_all(
        (reply for reply in listed if reply.id not in others),
        {},
        {news.run_id: news for news in announced if news.run_id not in others},
    )
    # The reader takes a young run that is not in progress to have no jobs. But one that waits for
    # a deployment, or for a runner, may have finished some, and with a red receipt.
    own = (run for run in runs if is_on_the_commit(run, client.id))
    read = tuple(run if run.jobs or run.is_finished else reader.with_jobs(run) for run in own)
    return read, reader.api_lags


def _import(context: Context, client: RepositoryClient, run: WorkflowRun) -> datetime | None:
    """Returns when the run ended, if it has, and if it could have artifacts."""
    # A scheduled run has no jobs here: there can be hundreds, and each is imported as it ends.
    if run.jobs and import_artifacts(context, client, run, None) and run.is_finished:
        return max((job.completed_at for job in run.jobs if job.completed_at), default=None)
    return None


def _bind_synced(
    context: Context, client: RepositoryClient, facts: StageFacts, ruling: Governing
) -> None:
    if any("local" in check.accept for check in ruling.checks(facts.gate).values()):
        with context.database.reading() as session:
            rows = waiting_for(session, client.id, facts.head_sha, None, None)
        ground = Ground(ruling.policy, (Revision(facts.lineage.commit, facts.sources),))
        Binder(context, client, facts.head_sha, ground).bind(rows)


def _with_evidence(
    context: Context, client: RepositoryClient, target: Target, facts: StageFacts, ruling: Governing
) -> StageFacts:
    # Stored before the evidence is read, so that a receipt is either read or prompts a look.
    with context.database.writing() as session:
        save_stage_needs(session, client.id, target, _needs(facts))
    with context.database.reading() as session:
        rows = _rows(session, client.id, facts)
        reuses = reuses_on(session, client.id, facts.head_sha)
        refused = refused_receipts(session, client.id, [run.id for run in facts.runs])
    found = remeasured(client, ruling.policy, facts.digests, as_facts(context, client, rows))
    evidence = {each.receipt.id: each for each in found}
    ordered = tuple(evidence[key] for key in sorted(evidence))
    return facts.model_copy(
        update={"evidence": ordered, "reuses": reuses, "refused_receipts": refused}
    )


def _rows(session: Session, repository_id: int, facts: StageFacts) -> list[EvidenceRow]:
    return [
        *evidence_on(session, repository_id, facts.head_sha),
        *evidence_of_identities(session, repository_id, _needs(facts)),
    ]


def _needs(facts: StageFacts) -> list[Identity]:
    return [(name, digest) for name, digest in facts.digests.items() if digest]
