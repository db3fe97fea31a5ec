"""Measures what a merge or a push added to a branch."""

from truegreen_app.gather.changed_files import changed_from_merge_base
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.landings import EndedPull, ListedCommit, Span
from truegreen_core.history.merge_events import (
    MAX_LISTED_COMMITS,
    DeliveredCommit,
    LandedChange,
)
from truegreen_core.receipts.bounds import MAX_NAME, fit


def brings_more(
    client: RepositoryClient, pull: EndedPull, merge_sha: str, span: Span | None
) -> bool:
    """Whether a merge commit delivers what the pull request lacked, as one pushed by hand can."""
    merged = {parent.sha for parent in client.git.commit(merge_sha).parents[1:]}
    if others := merged - {pull.head.sha}:
        # A pull request that was stacked on this one has a record of its own.
        pulls = client.landings.pulls_with(merge_sha)
        stacked = (each for each in pulls if each.merged_at and each.base.ref == pull.base.ref)
        return bool(others - {each.head.sha for each in stacked})
    if span and pull.changed_files and len(span.files or ()) > pull.changed_files:
        return True
    return _edits_what_the_base_left_alone(client, pull.head.sha, merge_sha)


def _edits_what_the_base_left_alone(
    client: RepositoryClient, head_sha: str, merge_sha: str
) -> bool:
    """A merge differs from the head only in files that the base has changed since they parted."""
    git = client.git
    merge = git.commit(merge_sha)
    if merge.tree.sha == git.commit(head_sha).tree.sha:
        return False
    base_sha = merge.parents[0].sha
    of_base = changed_from_merge_base(client, git.compare(head_sha, base_sha), base_sha)
    of_pull = git.compare(base_sha, head_sha)
    expected = set(of_base.paths)
    if of_pull.may_be_cut:
        # Renames beyond the cut are unknown. They matter only if both sides changed some file.
        paths = changed_from_merge_base(client, of_pull, head_sha)
        if not paths.complete:
            return False
        expected.update(() if expected.isdisjoint(paths.paths) else paths.paths)
    # The base's edit of a file follows it to the name that the pull request gave it.
    expected |= {each.filename for each in of_pull.files or () if each.previous_filename}
    merged = changed_from_merge_base(client, git.compare(head_sha, merge_sha), merge_sha)
    return of_base.complete and not expected.issuperset({*merged.paths} - {*merged.renamed_from})


def delivery_of(
    base_sha: str | None, merge_sha: str | None, span: Span | None, pull: EndedPull | None = None
) -> LandedChange:
    """Where the comparison is missing or cut, the pull request's own line counts stand in."""
    figures: dict[str, object] = {"base_sha": base_sha, "merge_sha": merge_sha}
    if span:
        listed = tuple(map(_delivered, span.commits[:MAX_LISTED_COMMITS]))
        figures |= {
            "commit_count": span.total_commits,
            "commits": listed,
            "commits_truncated": span.total_commits > len(listed),
        }
    if span and (files := span.all_files) is not None:
        figures |= {
            "files_changed": len(files),
            "insertions": sum(file.additions for file in files),
            "deletions": sum(file.deletions for file in files),
        }
    elif pull and pull.changed_files:
        figures |= {
            "files_changed": pull.changed_files,
            "insertions": pull.additions,
            "deletions": pull.deletions,
        }
    return LandedChange.model_validate(figures)


def _delivered(listed: ListedCommit) -> DeliveredCommit:
    subject = listed.message.partition("\n")[0].strip()
    return DeliveredCommit(sha=listed.sha, subject=fit(subject, MAX_NAME))
