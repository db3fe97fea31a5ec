"""Completes a commit's facts with its run receipts, and with those that could stand in."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlmodel import Session

from truegreen_app.background.context import Context
from truegreen_app.evidence.importing import import_artifacts, next_listing
from truegreen_app.evidence.lookup import as_facts
from truegreen_app.evidence.synced.binding import bind_synced_receipts
from truegreen_app.gather.digests import remeasured
from truegreen_app.gather.runs import progress
from truegreen_app.gather.subject_inputs import inputs_of, invalidating_file, requested_checks
from truegreen_app.github.client import RepositoryClient
from truegreen_app.store.evidence.artifacts import refused_receipts
from truegreen_app.store.evidence.evidence import (
    EvidenceRow,
    Identity,
    earlier_passes,
    evidence_of_identities,
    evidence_on,
)
from truegreen_app.store.evidence.reuses import reuses_on
from truegreen_app.store.gates.needs import needs_of, save_needs
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.evidence import CheckInputs, Evidence, Reuse
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.scope import settle_scope
from truegreen_core.planning.acceptance import Asker, is_pass, may_serve
from truegreen_core.policy.stages import Stage


def import_for(
    context: Context, client: RepositoryClient, facts: CommitFacts, read: Sequence[WorkflowRun] = ()
) -> datetime | None:
    """Imports the runs' artifacts, and says when to list them again.

    A quick look passes the runs that it has `read` before, which are left out unless they moved.
    """
    before = {run.id: progress(run) for run in read}
    ends = []
    for run in _runs(facts):
        finished = [job.completed_at for job in run.jobs if job.completed_at]
        if not (progress(run)[1] or finished) or before.get(run.id) == progress(run):
            continue
        own_facts = facts if run.head_sha == facts.head_sha else None
        if import_artifacts(context, client, run, own_facts) and run.is_finished:
            ends.append(max(finished, default=run.started_at))
    return next_listing(ends, context.clock())


def with_evidence(context: Context, client: RepositoryClient, facts: CommitFacts) -> CommitFacts:
    bind_synced_receipts(context, client, facts)
    scopes = [settle_scope(facts, subject).scope for subject in facts.subjects]
    inputs = [inputs_of(client, scope) for scope in scopes]
    required = [_required(scope, each) for scope, each in zip(scopes, inputs, strict=True)]
    with context.database.reading() as session:
        reuses = _reuses(session, facts)
        refused = refused_receipts(session, client.id, [run.id for run in _runs(facts)])
    needs = {(name, digest) for each in required for name, digest in each.items() if digest}
    _note_needs(context, facts, needs | {(each.check, each.inputs_digest) for each in reuses})
    with context.database.reading() as session:
        rows = _rows(session, facts)
    found = as_facts(context, client, rows)
    for scope, digests in zip(scopes, required, strict=True):
        found = remeasured(client, scope.policy, digests, found)
    evidence = {each.receipt.id: each for each in found}
    subjects = []
    for scope, known, digests in zip(scopes, inputs, required, strict=True):
        earlier = list(_nearest_passes(context, client, scope, digests, list(evidence.values())))
        files = {each.receipt.id: invalidating_file(client, scope, each) for each in earlier}
        earlier = remeasured(client, scope.policy, digests, earlier)
        evidence |= {each.receipt.id: each for each in earlier}
        more = {"inputs": known, "invalidated_by": {k: file for k, file in files.items() if file}}
        subjects.append(scope.subject.model_copy(update=more))
    return facts.model_copy(
        update={
            "subjects": tuple(subjects),
            "evidence": tuple(evidence[key] for key in sorted(evidence)),
            "reuses": reuses,
            "refused_receipts": refused,
        }
    )


def misses_evidence(session: Session, facts: CommitFacts) -> bool:
    """Whether something arrived after these facts were read. Ask just before a pass is recorded."""
    held = {each.receipt.id for each in facts.evidence}
    is_complete = all(row.id in held for row in _rows(session, facts))
    return not is_complete or _reuses(session, facts) != facts.reuses


def _runs(facts: CommitFacts) -> list[WorkflowRun]:
    """With those on earlier commits that stand for this one: their jobs owe receipts too."""
    pulls = (subject for subject in facts.subjects if subject.kind == "pull_request")
    return [*facts.runs, *(push.run for pull in pulls for push in pull.earlier_push_runs)]


def _earlier_run_ids(facts: CommitFacts) -> set[int]:
    return {run.id for run in _runs(facts) if run.head_sha != facts.head_sha}


def _reuses(session: Session, facts: CommitFacts) -> tuple[Reuse, ...]:
    return reuses_on(session, facts.repository.id, facts.head_sha, _earlier_run_ids(facts))


def _rows(session: Session, facts: CommitFacts) -> list[EvidenceRow]:
    repository_id = facts.repository.id
    needs = needs_of(session, repository_id, facts.head_sha)
    return [
        *evidence_on(session, repository_id, facts.head_sha, _earlier_run_ids(facts)),
        *evidence_of_identities(session, repository_id, needs),
    ]


def _required(scope: Scope, inputs: dict[str, CheckInputs]) -> dict[str, str | None]:
    requested = requested_checks(scope)
    return {name: e.head for name, e in inputs.items() if e.is_affected or name in requested}


def _note_needs(context: Context, facts: CommitFacts, needs: set[Identity]) -> None:
    """Stored before the evidence is read, so that a receipt is either read or prompts a look."""
    with context.database.reading() as session:
        if needs_of(session, facts.repository.id, facts.head_sha) == needs:
            return
    with context.database.writing() as session:
        save_needs(session, facts.repository.id, facts.head_sha, needs)


def _nearest_passes(
    context: Context,
    client: RepositoryClient,
    scope: Scope,
    digests: dict[str, str | None],
    held: Sequence[Evidence],
) -> Iterator[Evidence]:
    """For each check and variant without a pass, the last one that this pull request had."""
    if scope.pull is None:
        return
    number, head_sha = scope.pull.number, scope.facts.head_sha
    asker = Asker(Stage.MERGE, scope.facts.now, frozenset([number]))
    passes = [each for each in held if is_pass(each) and may_serve(each, asker)]
    for name, digest in digests.items():
        have = {
            each.receipt.variant
            for each in passes
            if each.receipt.check == name
            and (each.head_sha == head_sha or (digest and each.inputs_digest == digest))
        }
        variants = scope.policy.checks[name].variants
        lacking: list[str | None] = [each for each in variants if each not in have]
        for variant in lacking if variants or have else [None]:
            with context.database.reading() as session:
                rows = earlier_passes(session, client.id, number, name, variant)
            found = (each for each in as_facts(context, client, rows) if number in each.pulls)
            if nearest := next(found, None):
                yield nearest
