"""Sorts the files that keep a run from being green by what would mend that."""

from collections.abc import Set

from truegreen_action.git.repository import Repository, run_git
from truegreen_core.policy.inputs.listing import path_bytes, path_text
from truegreen_core.receipts.bounds import MAX_LISTED, FileList
from truegreen_core.receipts.receipt import Leftovers


def leftovers(repository: Repository, commit: str, paths: Set[str], *, in_job: bool) -> Leftovers:
    """Only in a job is an edit of a tracked file sure to be a tool's."""
    listed = [path for path in sorted(paths)[:MAX_LISTED] if "\n" not in path]
    asked = b"".join(path_bytes(f"{commit}:{path}\n") for path in listed)
    answers = path_text(run_git(repository.root, "cat-file", "--batch-check", stdin=asked).stdout)
    found = dict(zip(listed, answers.split("\n"), strict=False))
    blobs = {path: line.split()[0] for path, line in found.items() if _is_blob(line)}
    files = [path for path in blobs if (repository.root / path).is_file()]
    hashed = repository.ask("hash-object", "--no-filters", "--", *files) if files else ""
    raw = dict(zip(files, (hashed or "").split(), strict=False))
    # Its bytes are the commit's, and git would store others now.
    unnormalized = {
        path for path in raw if raw[path] == blobs[path] and _has_crlf(repository, path)
    }
    return Leftovers(
        untracked=FileList.of([path for path, line in found.items() if line.endswith(" missing")]),
        edited=FileList.of({*files} - unnormalized if in_job else ()),
        unnormalized=FileList.of(unnormalized),
    )


def _is_blob(answer: str) -> bool:
    return answer.split(" ")[1:2] == ["blob"] and not answer.endswith(" missing")


def _has_crlf(repository: Repository, path: str) -> bool:
    said = repository.ask("--literal-pathspecs", "ls-files", "--eol", "--", path) or ""
    return said.startswith(("i/crlf", "i/mixed"))
