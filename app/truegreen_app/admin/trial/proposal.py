"""The smallest policy that would have let the healthy merges through.

A merge is healthy if another job passed, and all that held it was jobs that run no tests, or an
edit of a workflow that is not seen to verify less.
"""

import io
import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from truegreen_app.admin.trial.judgement import Judgement, stands_in_the_way
from truegreen_app.admin.trial.without_tests import runs_no_tests
from truegreen_core.errors import InvalidFileError
from truegreen_core.gates.completeness.advisory import extendable_ignore_list
from truegreen_core.gates.completeness.expectations import Scope, principal_expectation
from truegreen_core.gates.completeness.plan import leaves
from truegreen_core.gates.completeness.subject import judge_completeness
from truegreen_core.verdict.findings import Effect, Finding

# Merging past a job once is an exception, unless there are so few merges that it may be the rule.
HABIT_SHARE = 0.1
_COMMENT_COLUMN = 28
_ONLY_LOSSES = "definition-changes"  # stands among the entries of `ignore` for that line


@dataclass(frozen=True)
class Proposal:
    text: str
    frees: frozenset[int]  # the pull requests that it would have let through


def propose(judgements: Sequence[Judgement], current: bytes | None) -> Proposal:
    """`current` is the policy file to add to."""
    scopes = [each.scope for each in judgements if each.scope]
    held = [each for each in judgements if each.obstacles and each.answer != "unknown"]
    # A job that runs tests in any version of its workflow stays required.
    barred = {entry for s in scopes if held for entry, may_test in _jobs(s) if may_test}
    needs = {each.pull.number: _entries_needed(each, barred) for each in held}
    counts = Counter(entry for entries in needs.values() for entry in entries)
    usual = {entry for entry, n in counts.items() if n > 1 or n >= HABIT_SHARE * len(scopes)}
    freed = {number: entries for number, entries in needs.items() if entries and entries <= usual}
    counts = Counter(entry for entries in freed.values() for entry in entries)
    reasons = {e: f"held {n} of {len(scopes)} merges" for e, n in sorted(counts.items())}
    return Proposal(_written(current, reasons), frozenset(freed))


def _jobs(scope: Scope) -> Iterator[tuple[str, bool]]:
    """Each job as an entry of `ignore`, and whether it may run tests."""
    for path in scope.merged.workflow_paths:
        with suppress(InvalidFileError):
            expectation = principal_expectation(scope, path)
            for job, leg in leaves(expectation.jobs):
                is_kept = extendable_ignore_list(expectation, leg.keys) is None
                entry = f"{posixpath.basename(path)}:{'/'.join(leg.keys)}"
                yield entry, is_kept or not runs_no_tests(job)


def _entries_needed(judgement: Judgement, barred: Collection[str]) -> set[str]:
    """Empty if ignoring jobs cannot make it a proven merge."""
    scope = judgement.scope
    if scope is None or judgement.unseen:
        return set()
    of_jobs = {each.code for each in judge_completeness(scope).findings}
    entries = {entry for entry, _ in _jobs(scope) if entry not in barred}
    others = [each for each in judgement.obstacles if each.code not in of_jobs]
    if not all(each.code == "definition-weakened" and not each.losses for each in others):
        return set()
    if others and scope.revisions.base_tip.locks(_ONLY_LOSSES):
        return set()
    # Only workflows that are named, so that the other jobs are left to prove something.
    named = " ".join(each.headline for each in judgement.obstacles)
    entries = {entry for entry in entries if f"`{entry.partition(':')[0]}`" in named}
    for entry in sorted(entries):
        if not _is_held(scope, entries - {entry}):
            entries.remove(entry)
    if _is_held(scope, entries) or not _proves(scope, entries):
        return set()
    return entries | {_ONLY_LOSSES} if others else entries


def _findings(scope: Scope, ignored: Collection[str]) -> Sequence[Finding]:
    workflows = scope.policy.workflows
    workflows = workflows.model_copy(update={"ignore": (*workflows.ignore, *ignored)})
    policy = scope.policy.model_copy(update={"workflows": workflows})
    return judge_completeness(replace(scope, policy=policy)).findings


def _is_held(scope: Scope, ignored: Collection[str]) -> bool:
    found = filter(stands_in_the_way, _findings(scope, ignored))
    return any(each.code != "nothing-verified" for each in found)


def _proves(scope: Scope, ignored: Collection[str]) -> bool:
    return any(each.effect is Effect.PROVES for each in _findings(scope, ignored))


def _written(current: bytes | None, reasons: dict[str, str]) -> str:
    if current and not reasons:
        return current.decode("utf-8-sig", errors="replace")
    yaml, policy, text = YAML(), None, io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 4096, True
    with suppress(YAMLError):
        policy = yaml.load(current or b"")
    if not isinstance(policy, CommentedMap):
        policy = CommentedMap(version=1)
        note = (
            "add these lines to your own policy" if current else "every job is required by default"
        )
        policy.yaml_add_eol_comment(note, "version", column=_COMMENT_COLUMN)
    if reason := reasons.pop(_ONLY_LOSSES, None):
        policy.fa.set_block_style()
        policy[_ONLY_LOSSES] = "losses"
        policy.yaml_add_eol_comment(f"other edits of CI {reason}", _ONLY_LOSSES, _COMMENT_COLUMN)
    if reasons:
        workflows = _under(policy, "workflows", CommentedMap(), "exceptions to the required jobs")
        ignore = _under(
            workflows, "ignore", CommentedSeq(), "jobs whose steps do something other than test"
        )
        for entry, reason in reasons.items():
            if entry not in ignore:
                ignore.append(entry)
                ignore.yaml_add_eol_comment(reason, len(ignore) - 1, column=_COMMENT_COLUMN)
    yaml.dump(policy, text)
    return text.getvalue()


def _under(parent: CommentedMap, key: str, empty: Any, comment: str) -> Any:
    """The section, in block style so that its lines can have comments."""
    parent.fa.set_block_style()
    if not isinstance(found := parent.get(key), type(empty)):
        parent[key] = type(empty)([found]) if found and key == "ignore" else empty
        parent.yaml_add_eol_comment(comment, key, column=_COMMENT_COLUMN)
    parent[key].fa.set_block_style()
    return parent[key]
