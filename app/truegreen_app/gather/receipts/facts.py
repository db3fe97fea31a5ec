"""Completes a commit's facts with its run receipts, and with those that could stand in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from truegreen_app.gather.digests import remeasured
from truegreen_app.gather.receipts.artifacts import Keep, end_of, next_listing, read_artifacts
from truegreen_app.gather.receipts.comparisons import comparisons_of, failures_of
from truegreen_app.gather.receipts.legs import Legs
from truegreen_app.gather.receipts.source import EvidenceQuery, EvidenceSource
from truegreen_app.gather.runs import progress
from truegreen_app.gather.subject_inputs import inputs_of, invalidating_file, requested_checks
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.evidence import CheckInputs, Evidence, RefusedReceipt
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import Subject
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.checks import merge_asker
from truegreen_core.planning.acceptance import Asker, is_pass, may_serve
from truegreen_core.policy.stages import Stage


def read_receipts(
    source: EvidenceSource,
    facts: CommitFacts,
    scopes: Sequence[Scope],
    keep: Keep,
    read: Sequence[WorkflowRun] = (),
) -> datetime | None:
    """Reads the runs' artifacts, and says when to list them again.

    Runs that were `read` before are left out unless they have moved.
    """
    before = {run.id: progress(run) for run in read}
    ends = []
    for run in _runs(facts):
        has_results = progress(run)[1] or any(job.completed_at for job in run.jobs)
        if not has_results or before.get(run.id) == progress(run):
            continue
        own_scopes = scopes if run.head_sha == facts.head_sha else ()
        if read_artifacts(source, run, keep, own_scopes) and run.is_finished:
            ends.append(end_of(run))
    return next_listing(ends, source.now())


def with_evidence(
    source: EvidenceSource, facts: CommitFacts, scopes: Sequence[Scope]
) -> tuple[CommitFacts, EvidenceQuery]:
    """Also gives what was asked of the source: more of that can change the verdict."""
    client = source.client
    inputs = [inputs_of(client, scope) for scope in scopes]
    required = [_required(scope, each) for scope, each in zip(scopes, inputs, strict=True)]
    earlier_runs = {run.id for run in _runs(facts) if run.head_sha != facts.head_sha}
    reuses = source.reuses(facts.head_sha, earlier_runs)
    refused = refusals_of(source, _runs(facts))
    needs = {(name, digest) for each in required for name, digest in each.items() if digest}
    needs |= {(each.check, each.inputs_digest) for each in reuses}
    query = EvidenceQuery(needs, facts.head_sha, earlier_runs)
    found = source.evidence(query)
    for scope, digests in zip(scopes, required, strict=True):
        found = remeasured(client, scope.policy, digests, found)
    evidence = {each.receipt.id: each for each in found}
    subjects = []
    for scope, known, digests in zip(scopes, inputs, required, strict=True):
        earlier = list(_nearest_passes(source, scope, digests, list(evidence.values())))
        files = {each.receipt.id: invalidating_file(client, scope, each) for each in earlier}
        earlier = remeasured(client, scope.policy, digests, earlier)
        evidence |= {each.receipt.id: each for each in earlier}
        held = facts.model_copy(update={"evidence": tuple(evidence.values()), "reuses": reuses})
        evidence = {each.receipt.id: each for each in _with_legs(source, scope, digests, held)}
        more = {"inputs": known, "invalidated_by": {k: file for k, file in files.items() if file}}
        subjects.append(scope.subject.model_copy(update=more))
    completed = facts.model_copy(
        update={
            "subjects": tuple(subjects),
            "evidence": tuple(evidence[key] for key in sorted(evidence)),
            "reuses": reuses,
            "refused_receipts": refused,
        }
    )
    pairs = zip(scopes, subjects, strict=True)
    compared = (_compared(source, replace(s, facts=completed, subject=each)) for s, each in pairs)
    return completed.model_copy(update={"subjects": tuple(compared)}), query


def _with_legs(
    source: EvidenceSource, scope: Scope, digests: dict[str, str | None], held: CommitFacts
) -> list[Evidence]:
    """For the passes that the gate could take where no job of this commit runs or reuses one."""
    asker = merge_asker(scope)

    def may_stand_in(evidence: Evidence) -> bool:
        name, digest = evidence.receipt.check or "", evidence.inputs_digest
        return digest is not None and digest == digests.get(name) and may_serve(evidence, asker)

    legs = Legs(source, scope.policy.checks, lambda: scope.revisions.head, own=held)
    return legs.examined(held.evidence, may_stand_in)


def _compared(source: EvidenceSource, scope: Scope) -> Subject:
    if scope.pull is None:
        return scope.subject
    comparisons, failures = comparisons_of(source, scope), tuple(failures_of(source, scope))
    return scope.pull.model_copy(update={"comparisons": comparisons, "failures": failures})


def refusals_of(source: EvidenceSource, runs: Sequence[WorkflowRun]) -> tuple[RefusedReceipt, ...]:
    return tuple(each.refusal for each in source.artifacts([r.id for r in runs]) if each.refusal)


def _runs(facts: CommitFacts) -> list[WorkflowRun]:
    """With those on earlier commits that stand for this one: their jobs send receipts too."""
    pulls = (subject for subject in facts.subjects if subject.kind == "pull_request")
    return [*facts.runs, *(push.run for pull in pulls for push in pull.earlier_push_runs)]


def _required(scope: Scope, inputs: dict[str, CheckInputs]) -> dict[str, str | None]:
    requested = requested_checks(scope)
    return {name: e.head for name, e in inputs.items() if e.is_affected or name in requested}


def _nearest_passes(
    source: EvidenceSource, scope: Scope, digests: dict[str, str | None], held: Sequence[Evidence]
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
            found = (e for e in source.earlier_passes(number, name, variant) if number in e.pulls)
            if nearest := next(found, None):
                yield nearest
