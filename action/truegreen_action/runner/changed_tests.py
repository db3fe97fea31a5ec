"""Adds to a receipt what shows an edited test: hashes of the edits, and the second run."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from truegreen_action.git.repository import GitError, Repository
from truegreen_action.runner.execution import Execution, execute
from truegreen_action.runner.prerequisites import builds_of
from truegreen_action.runner.process import STDERR
from truegreen_action.runner.request import RunOptions, RunRequest, discard, named_requests
from truegreen_action.runner.working_copy import working_copy
from truegreen_action.runner.workspace import Workspace
from truegreen_core.governance.changed_tests import rust
from truegreen_core.governance.changed_tests.files import CheckFiles
from truegreen_core.policy.inputs.listing import path_bytes
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.bounds import MAX_NAME, MAX_NOTE, FileList, fit
from truegreen_core.receipts.changed_tests import BaseTests, Edits
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

NO_BASE = "No base commit is known. Name one with --base, or check out with fetch-depth: 0."
_UNRUNNABLE = (126, 127)


@dataclass(frozen=True)
class _Change:
    """The working files against the base."""

    repository: Repository
    base: str
    files: CheckFiles
    uncommitted: list[str]
    paths: list[str]
    added: set[str]

    @classmethod
    def of(cls, workspace: Workspace, request: RunRequest, receipt: RunReceipt) -> "_Change | None":
        repository, base = workspace.repository, workspace.base
        if not (repository and base and receipt.commit):
            return None
        files = CheckFiles(workspace.policy, request.name)
        snapshot = workspace.snapshot(request.reports) if receipt.is_dirty else None
        now = snapshot.changes if snapshot else {}
        then = repository.changes(receipt.commit, base) if receipt.commit != base else {}
        paths = files.relevant({path for path, _ in then.items() ^ now.items()})
        added = {path for path in paths if path in then and then[path] is None}
        return cls(repository, base, files, list(now), paths, added)

    def old(self, path: str) -> bytes | None:
        return None if path in self.added else self.repository.read(self.base, path)

    def new(self, path: str) -> bytes | None:
        file = self.repository.root / path
        return file.read_bytes() if file.is_file() else None

    def edits(self) -> Edits:
        code, tests = hashlib.sha256(), hashlib.sha256()
        for path in self.paths:
            for digest, part in zip((code, tests), self._edited_parts(path), strict=True):
                if part is not None:
                    digest.update(path_bytes(path) + b"\0" + hashlib.sha256(part).digest())
        return Edits(code=code.hexdigest(), tests=tests.hexdigest())

    def _edited_parts(self, path: str) -> tuple[bytes | None, ...]:
        if self.files.is_mixed(path):
            old, new = rust.split(self.old(path) or b""), rust.split(self.new(path) or b"")
            return tuple(None if a == b else b for a, b in zip(old, new, strict=True))
        content = b""
        if (file := self.repository.root / path).is_file():
            with file.open("rb") as opened:
                content = hashlib.file_digest(opened, "sha256").digest()
        return (None, content) if self.files.is_test_file(path) else (content, None)

    def tests_of_base(self) -> Iterator[tuple[str, bytes | None]]:
        """Each file whose tests differ, with the base's. None takes an added file away."""
        for path in self.paths:
            if self.files.is_test_file(path):
                yield path, self.old(path)
            elif self.files.is_mixed(path):
                old, new = self.old(path), self.new(path)
                restored = old and new and rust.with_tests_of(old, new)
                if new and restored and rust.split(restored) != rust.split(new):
                    yield path, restored


def with_edits(workspace: Workspace, request: RunRequest, receipt: RunReceipt) -> RunReceipt:
    if request.name and request.check.kind is CheckKind.TEST and receipt.tests:
        with suppress(GitError, OSError):
            if not receipt.changed.count and (change := _Change.of(workspace, request, receipt)):
                return receipt.model_copy(update={"edits": change.edits()})
    return receipt


def wants_base_tests(workspace: Workspace, options: RunOptions, receipt: RunReceipt) -> bool:
    is_asked = options.base_tests or workspace.policy.changed_tests == "approve"
    has_passed = receipt.outcome in (Outcome.PASS, Outcome.PASS_DIRTY)
    return is_asked and has_passed and receipt.kind is CheckKind.TEST


def with_base_tests(
    workspace: Workspace, request: RunRequest, options: RunOptions, receipt: RunReceipt
) -> RunReceipt:
    """The second run takes place in a copy, so not even a kill can leave the checkout edited."""
    try:
        change = _Change.of(workspace, request, receipt)
        second = _second_run(workspace, request, options, change) if change else _unknown(NO_BASE)
    except (GitError, OSError) as error:
        second = _unknown(f"The copy for the second run could not be made. {error}")
    second = second.model_copy(update={"commit": workspace.base})
    return receipt.model_copy(update={"base_tests": second})


def _second_run(
    workspace: Workspace, request: RunRequest, options: RunOptions, change: _Change
) -> BaseTests:
    restored = dict(change.tests_of_base())
    # Of the files that a change can add, only this one acts on tests that do not name it.
    if all(old is None and PurePosixPath(p).name != "conftest.py" for p, old in restored.items()):
        return BaseTests(result="unedited")
    options.output(b"==> again, in a copy that has the base's tests\n", STDERR)
    policy = workspace.policy
    builds = [named_requests(policy, [each])[0] for each in builds_of(policy, request.name)]
    with working_copy(change.repository, change.uncommitted, request.check, options.variables) as (
        root,
        variables,
    ):
        _write(root, restored)
        there = replace(options, variables=variables, output=discard)
        for build in builds:  # which may compile the tests
            if (ran := execute(root, build, there, None)).ended.returncode:
                break
        else:
            ran = execute(root, request, there, None)
    return _result(ran).model_copy(update={"files": FileList.of(restored)})


def _write(root: Path, contents: Mapping[str, bytes | None]) -> None:
    for path, content in sorted(contents.items(), key=lambda each: each[1] is not None):
        file = root / path
        if not Path(os.path.realpath(file.parent)).is_relative_to(root):
            raise OSError(f"A link leads from {path} out of the checkout.")
        if file.is_symlink() or (content is None and file.is_file()):
            file.unlink()
        if content is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)


def _result(ran: Execution) -> BaseTests:
    tests, ended = ran.tests, ran.ended
    failed = tests.failed + tests.errored if tests else 0
    if ended.stopped_by or ended.returncode in _UNRUNNABLE:
        return _unknown(f"The second run did not finish: {ended.stopped_by or 'unrunnable'}.")
    if ran.nothing_to_collect and not failed:
        return BaseTests(result="passed")
    if ended.returncode or ran.shows_failure or failed:
        names = tuple(fit(name, MAX_NAME) for name in tests.failing) if tests else ()
        return BaseTests(result="failed", failed=failed, failing=names)
    if tests and tests.executed:
        return BaseTests(result="passed")
    return _unknown("Nothing shows that the second run executed a test.")


def _unknown(note: str) -> BaseTests:
    return BaseTests(result="unknown", note=fit(note, MAX_NOTE))
