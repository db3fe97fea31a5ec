"""A receipt in words, for the terminal, the check run and the pages alike.

Whatever a user wrote goes through `quote`, so these texts can be used in a finding as they are.
"""

import json
import re
from collections.abc import Iterator

from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.bounds import FileList
from truegreen_core.receipts.outcome import Cause, Outcome
from truegreen_core.receipts.receipt import (
    CONTAINER,
    HOSTED_RUNNER,
    UNCONFINED,
    Label,
    Leftovers,
    RunReceipt,
)
from truegreen_core.verdict.findings import MAX_QUOTED_LENGTH, counted, quote, quote_some

UNGATED = "ungated: no tests were executed"
FIX_AND_RUN = "Fix the failure, then run it again."
_UNBOUND = "unbound: there was no checkout"
_SHOWN_FILES = 5
_SHOWN_ID_LENGTH = 12

_CONFINEMENTS = {
    UNCONFINED: "unconfined",
    CONTAINER: "in a container",
    HOSTED_RUNNER: "on a hosted runner",
}
_LABELS = {
    Label.NEW: "new: it does not happen on the base commit",
    Label.PRE_EXISTING: "pre_existing: it also happens on the base commit",
    Label.UNVERIFIED: "unverified_as_pre_existing: the base commit was not seen to fail alike",
}
# What happened and what to do. A cause says more than its outcome, and is used instead.
_WORDS: dict[Outcome | Cause, tuple[str, str]] = {
    Outcome.PASS: ("It passed.", ""),
    Outcome.PASS_DIRTY: (
        "It passed, but over uncommitted changes, and green is a claim about a commit.",
        "Commit the changes: the pass then counts, and it need not run again.",
    ),
    Outcome.TREE_CHANGED: (
        "The files changed while it ran, so it proves nothing about either tree.",
        "Commit what it generates, or run it in a mode that only checks. Keep reports out of git.",
    ),
    Outcome.FAIL: ("It failed.", FIX_AND_RUN),
    Outcome.ERROR: ("It did not finish.", "Read its output, then run it again."),
    Outcome.ZERO_TESTS: (
        "No test was executed.",
        "Correct the filter, or find out why every test was skipped.",
    ),
    Outcome.NO_TEST_FILES: (
        "The test runner found nothing to collect.",
        "Add a test, or correct the command's paths and `working-directory`.",
    ),
    Outcome.UNCOUNTED: (
        "It exited with 0, but nothing shows that a test ran.",
        "Do what the result advises. Otherwise make it write a report and name that under "
        "`report`. If it runs no tests, set `kind` to `build`, `lint` or `format`.",
    ),
    Outcome.NO_TESTS: (
        "The policy says `tests: none`, so nothing ran.",
        "To gate on tests, add a check and remove `tests: none`.",
    ),
    Cause.TIMEOUT: (
        "It ran out of time and was stopped, which is not a test failure.",
        "Find what hangs, or raise its `timeout`.",
    ),
    Cause.KILLED: (
        "It was interrupted or crashed, which is not a test failure.",
        "Run it again. If nobody stopped it, look for a crash or a lack of memory.",
    ),
    Cause.UNRUNNABLE: (
        "The command could not be started.",
        "Install the program, or correct its name or permissions. Tools listed under `requires` "
        "are checked before anything runs.",
    ),
    Cause.NOT_BUILT: (
        "It was not started, since a build under its `depends-on` did not pass on these files.",
        "Fix that build if it failed, then run this check again.",
    ),
    Cause.SPARSE: (
        "It was not started, since the sparse checkout leaves out some of its inputs.",
        "Bring them in with `git sparse-checkout add`, or list only what it reads under `inputs`.",
    ),
    Cause.TOO_FEW_TESTS: (
        "Fewer tests were executed than `min-tests` asks for.",
        "Find the tests that went missing, or lower `min-tests` if they were removed on purpose.",
    ),
}


def short(git_id: str) -> str:
    return git_id[:_SHOWN_ID_LENGTH]


def describe_files(files: FileList) -> str:
    shown = files.paths[:_SHOWN_FILES]
    if not shown:
        return counted(files.count, "file")
    more = files.count - len(shown)
    return quote_some(shown) + (f" and {more} more" if more else "")


def describe_set(receipt: RunReceipt) -> str:
    tests = receipt.tests
    if receipt.outcome is Outcome.NO_TESTS:
        return UNGATED
    if tests is None:
        return "no tests counted" if receipt.kind is CheckKind.TEST else f"a {receipt.kind} check"
    others = {"failed": tests.failed, "errored": tests.errored, "skipped": tests.skipped}
    parts = [f"{tests.passed} passed", *(f"{n} {word}" for word, n in others.items() if n)]
    if tests.filter:
        parts.append(f"filtered by {quote(tests.filter)}")
    return ", ".join(parts)


def describe_reference(receipt: RunReceipt) -> str:
    if receipt.tree_before is None:
        return _UNBOUND
    tree = f"tree {short(receipt.tree_before)}"
    if receipt.commit is None:
        return f"{tree}, before the first commit"
    parts = [f"commit {short(receipt.commit)}", tree, *departures(receipt)]
    if receipt.base and receipt.base != receipt.commit:
        parts.append(f"base {short(receipt.base)}")
    return ", ".join(parts)


def departures(receipt: RunReceipt) -> Iterator[str]:
    """How what it ran on differs from its commit."""
    if receipt.tree_before is None:
        yield _UNBOUND
    if receipt.dirty.count:
        yield f"with {counted(receipt.dirty.count, 'uncommitted file')}"
    if receipt.rewritten.count:
        yield f"with {describe_files(receipt.rewritten)} rewritten"
    if receipt.sparse_checkout:
        yield "in a sparse checkout"


def describe_confinement(receipt: RunReceipt) -> str:
    place = _CONFINEMENTS.get(receipt.confinement, f"in the sandbox {quote(receipt.confinement)}")
    environment = receipt.environment
    named = [text for text in (environment.platform, *environment.toolchain.values()) if text]
    return f"{place}, {quote_some(named)}" if named else place


def describe_label(label: Label) -> str:
    return _LABELS[label]


def describe_outcome(receipt: RunReceipt) -> str:
    """What happened, with the files, tests or exit code that show it."""
    words = [_WORDS[key][0] for key in _keys(receipt)]
    if receipt.outcome is Outcome.FAIL:
        words = [_describe_failure(receipt)]
    if receipt.changed.count:
        words.append(f"Changed: {describe_files(receipt.changed)}.")
    if receipt.outcome is Outcome.PASS_DIRTY and receipt.dirty.count:
        words.append(f"Uncommitted: {describe_files(receipt.dirty)}.")
    if receipt.cause is Cause.TOO_FEW_TESTS:
        words.append(f"It asks for {receipt.min_tests}.")
    if receipt.inherited.count:
        words.append(f"Inherited from the base, not scored: {describe_files(receipt.inherited)}.")
    if receipt.note and receipt.outcome not in (Outcome.PASS, Outcome.PASS_DIRTY, Outcome.ERROR):
        # The sender wrote the note, so it is quoted like any other text of theirs.
        words.append(quote(receipt.note))
    return " ".join(words)


def remedy(receipt: RunReceipt) -> str:
    """What to do next; empty for a pass."""
    if receipt.outcome is Outcome.FAIL and receipt.findings.count:
        return "Format those files, then run it again."
    steps = [_WORDS[key][1] for key in _keys(receipt)]
    return " ".join([*steps, *(_mend(receipt.leftovers) if receipt.leftovers else ())])


def _mend(files: Leftovers) -> Iterator[str]:
    if files.unnormalized.count:
        yield (
            f"{describe_files(files.unnormalized)} was committed with CRLF before its `text` "
            "attribute, so it differs in every clone: run `git add --renormalize .` and commit."
        )
    if files.untracked.count:
        yield (
            "If a tool leaves the new files, list them in `.gitignore`, or add to the policy: "
            f"{_policy_line('scratch', files.untracked)}."
        )
    if files.edited.count:
        yield (
            "If a step edits tracked files, keep it from that, as `npm ci` does for a lock file, "
            f"or allow it in the policy: {_policy_line('rewritten', files.edited)}."
        )


def _policy_line(key: str, files: FileList) -> str:
    """Short enough for `quote`: of many files in a folder, it names the folder."""
    paths = [re.sub(r"[][*?{},!\\]", r"\\\g<0>", path) for path in files.paths]
    if key == "scratch" and len(paths) > _SHOWN_FILES:
        folders = {path.rpartition("/")[0] for path in paths} - {""}
        tops = [a for a in folders if not any(a.startswith(f"{b}/") for b in folders)]
        paths = [*(path for path in paths if "/" not in path), *(f"{e}/**" for e in sorted(tops))]
    while len(line := f"{key}: {json.dumps(paths, ensure_ascii=False)}") > MAX_QUOTED_LENGTH:
        if len(paths) == 1:
            break
        paths.pop()
    return quote(line)


def _keys(receipt: RunReceipt) -> list[Outcome | Cause]:
    if receipt.cause is None:
        return [receipt.outcome]
    if receipt.outcome is Outcome.TREE_CHANGED:
        return [receipt.cause, receipt.outcome]
    return [receipt.cause]


def _describe_failure(receipt: RunReceipt) -> str:
    if receipt.findings.count:
        return f"Not formatted: {describe_files(receipt.findings)}."
    if receipt.returncode == 0 and receipt.tests is None and receipt.note:
        words = "It exited with 0, but that is no pass."
    elif receipt.returncode == 0:
        words = "It exited with 0, but its report or summary shows a failure."
    else:
        words = f"It exited with {receipt.returncode}."
    if receipt.tests and receipt.tests.failing:
        words += f" Failing: {quote_some(receipt.tests.failing)}."
    return words
