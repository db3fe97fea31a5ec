"""`truegreen union`: an advisory run of the branch merged onto trunk."""

import argparse
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json
from truegreen_action.cli.progress import Progress
from truegreen_action.cli.run_options import add_run_options, requests_from, run_options_from
from truegreen_action.git.base import find_trunk
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.runner.signals import stop_on_signals
from truegreen_action.runner.union import run_union
from truegreen_core.errors import TruegreenError
from truegreen_core.history.run_events import UnionVerdict, UnionVerified
from truegreen_core.receipts.describe import UNGATED, describe_files, short

SUMMARY = "Run the checks on HEAD merged onto trunk, and record an advisory verdict."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int:
    repository = Repository.open(Path.cwd())
    trunk = find_trunk(repository, arguments.base)
    if trunk is None:
        raise TruegreenError("No trunk was found to merge onto. Name it with `--base REF`.")
    subfolder = Path.cwd().resolve().relative_to(repository.root)
    progress = Progress(as_json=arguments.json)
    with stop_on_signals() as stop:
        union = run_union(
            repository,
            trunk,
            lambda merged: requests_from(arguments, merged, merged.root / subfolder),
            run_options_from(arguments, progress, stop),
            progress.announce,
        )
        Ledger.of(repository).append(union)
    for receipt in union.receipts:
        progress.conclude(receipt)
    progress.say(_verdict_text(union))
    if arguments.json:
        print_json(union.model_dump(mode="json", exclude={"type"}))
    return exit_codes.GREEN if union.verdict is UnionVerdict.GREEN else exit_codes.NOT_GREEN


def _verdict_text(union: UnionVerified) -> str:
    next_step = f"Merge {union.trunk} into the branch"
    words = {
        UnionVerdict.GREEN: "green.",
        UnionVerdict.UNGATED: f"{UNGATED}.",
        UnionVerdict.NOT_GREEN: f"not green. {next_step} to work on it.",
        UnionVerdict.NOT_RUN: "it could not run, which says nothing of the merge. Its worktree has "
        "no untracked file but `node_modules`: put the tool on PATH, or let the check install it.",
        UnionVerdict.CONFLICT: f"conflict in {describe_files(union.conflicts)}. {next_step}.",
    }
    pair = f"commit {short(union.head_sha)} and {union.trunk} at {short(union.trunk_sha)}"
    return f"Advisory union of {pair}: {words[union.verdict]}"
