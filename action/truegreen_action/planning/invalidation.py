"""Names what made a pass stale: a file, or a part of the run's identity."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from truegreen_action.git.repository import GitError
from truegreen_action.planning.planner import Planner
from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.planning.words import explain
from truegreen_core.policy.inputs.coverage import Covered
from truegreen_core.receipts.bounds import FileList
from truegreen_core.receipts.describe import describe_files
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.verdict.findings import quote


@dataclass(frozen=True)
class Invalidation:
    text: str
    files: tuple[str, ...] = ()


def invalidation(planner: Planner, standing: Standing) -> Invalidation | None:
    if standing.state is not CheckState.STALE or standing.evidence is None:
        return None
    receipt = standing.evidence.receipt
    if standing.reason is Reason.INPUTS:
        # The commit may be gone, as after a rebase and a collection of garbage.
        with suppress(GitError):
            if found := _by_files(planner, standing.need.name, receipt):
                return found
    return Invalidation(f"{explain(standing)} {_identity_difference(standing, receipt)}".strip())


def _by_files(planner: Planner, name: str, receipt: RunReceipt) -> Invalidation | None:
    """A dirty receipt lists uncommitted files but not their content, so this can be unsure."""
    repository, tree = planner.repository, receipt.tree_before or ""
    is_exact = not receipt.is_dirty or repository.ask("cat-file", "-e", tree) is not None
    covered = planner.reach_since(tree if is_exact else receipt.commit or repository.tree_of(None))
    reasons = dict(covered[name])
    files = list(reasons)
    if not is_exact:
        dirty = set(receipt.dirty.paths)
        reasons |= planner.reach(dirty)[name]
        is_listed_whole = receipt.dirty.count == len(dirty)
        certain = [path for path in files if path not in dirty and is_listed_whole]
        touched = [path for path in reasons if _is_touched(repository.root / path, receipt)]
        files = certain or touched or list(reasons)
        is_exact = bool(certain) or len(files) == 1
    # A pass on another branch differs by that branch's files too, which this change did not touch.
    if (
        receipt.commit
        and repository.ask("merge-base", "--is-ancestor", receipt.commit, "HEAD") is None
    ):
        files = [path for path in files if path in planner.changed_inputs(name)] or files
    if not files:
        return None
    listed = FileList.of(files)
    text = (
        f"{'' if is_exact else 'At least one of '}{describe_files(listed)} changed since it passed."
    )
    if all(reasons[path].covered is Covered.UNCLAIMED for path in files):
        text += f" No check claims {'it' if len(files) == 1 else 'them'}: impact-confidence-low."
    return Invalidation(text, listed.paths)


def _is_touched(path: Path, receipt: RunReceipt) -> bool:
    try:
        return path.lstat().st_ctime >= receipt.started_at.timestamp()
    except OSError:
        return True


def _identity_difference(standing: Standing, receipt: RunReceipt) -> str:
    had, has = receipt.environment, standing.need.environment
    if has is None:
        return ""
    if standing.reason is Reason.PLATFORM:
        return f"That was {quote(had.platform)}, and this is {quote(has.platform)}."
    if standing.reason is Reason.TOOLCHAIN:
        return " ".join(
            f"{quote(command)} gave {quote(had.toolchain.get(command, ''))}, "
            f"and now gives {quote(answer)}."
            for command, answer in has.toolchain.items()
            if had.toolchain.get(command) != answer
        )
    if standing.reason is Reason.ENV:
        names = [quote(name) for name, value in has.env.items() if had.env.get(name) != value]
        return f"The environment differs in {', '.join(names)}."
    return ""
