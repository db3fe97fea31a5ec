"""`truegreen init`: write a policy, and if asked a workflow, from what the repository has."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.cli.progress import Progress
from truegreen_action.detect.candidate import Candidate
from truegreen_action.detect.catalogue import Catalogue, build_catalogue
from truegreen_action.detect.templates import (
    DEFAULT_ACTION,
    PLACEHOLDER_OWNER,
    WORKFLOW_PATH,
    App,
    policy_text,
    workflow_text,
)
from truegreen_action.detect.trial import tried
from truegreen_action.git.base import current_branch, find_trunk
from truegreen_action.git.repository import Repository
from truegreen_action.manifests.project import Project
from truegreen_action.remote.address import app_address
from truegreen_action.remote.client.http import checked_address
from truegreen_action.runner.request import RunOptions
from truegreen_action.runner.signals import stop_on_signals
from truegreen_core.errors import TruegreenError
from truegreen_core.policy.load import POLICY_PATHS, load_policy

SUMMARY = "Write a policy from what the repository has, and offer a workflow that runs its checks."

_ACTION_REFERENCE = re.compile(r"[\w.-]+/[\w./-]+@[\w./+-]+|\./[\w./-]*", re.ASCII)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--test-command",
        type=_command,
        metavar="COMMAND",
        help="the one command that runs the tests, in place of those that are detected",
    )
    parser.add_argument(
        "--workflow",
        action="store_true",
        help=f"also write {WORKFLOW_PATH}, and require its checks for merging",
    )
    parser.add_argument(
        "--action",
        type=_action_reference,
        default=DEFAULT_ACTION,
        metavar="REF",
        help="your own copy of the Action (default: the placeholder %(default)s)",
    )
    parser.add_argument(
        "--app-url",
        metavar="URL",
        help="the App's address, with which the workflow reuses passes (default: the checkout's)",
    )
    parser.add_argument(
        "--try",
        dest="tries",
        action=argparse.BooleanOptionalAction,
        help="run the checks that are found, and require those that pass (a terminal is asked)",
    )
    parser.add_argument("--dry-run", action="store_true", help="show the files, and write nothing")
    parser.add_argument("--force", action="store_true", help="replace files that exist")


def run(arguments: argparse.Namespace) -> int:
    root = (repository := Repository.open(Path.cwd())).root
    app = _app(repository, arguments.app_url) if arguments.workflow else None
    catalogue = build_catalogue(Project.of(repository), arguments.test_command)
    policy_path = next((p for p in POLICY_PATHS if os.path.lexists(root / p)), POLICY_PATHS[0])
    if not (arguments.dry_run or arguments.force):
        _refuse_existing(root, [WORKFLOW_PATH] * arguments.workflow + [policy_path])
    if is_tried := _wants_trial(catalogue, arguments):
        progress = Progress(as_json=arguments.json)
        with stop_on_signals() as stop:
            options = RunOptions(output=progress.output, stop=stop)
            catalogue = tried(catalogue, repository, options, progress.say)
    with_workflow = arguments.workflow and bool(catalogue.required)
    files = {policy_path: policy_text(catalogue, with_workflow=with_workflow)}
    policy = load_policy(policy_path, files[policy_path])
    if with_workflow:
        # It is written first: if that fails, no policy is left that needs it.
        files = {WORKFLOW_PATH: workflow_text(catalogue, arguments.action, app), **files}
    if not arguments.dry_run:
        _write(root, files)

    steps = _next_steps(catalogue, arguments)
    if not is_tried and any(each.doubt and not each.obstacle for each in catalogue.checks):
        steps.append("To require whatever passes here, run this again with --try --force.")
    if with_workflow and not app:
        steps.append("With --app-url, the workflow would reuse passes in place of running again.")
    if arguments.json:
        print_json(
            {
                "files": files,
                "written": [] if arguments.dry_run else list(files),
                "checks": [
                    {"check": each.name, "kind": each.kind, "run": each.run}
                    for each in catalogue.checks
                ],
                "required": policy.gate("merge"),
                "warnings": catalogue.warnings,
                "next": steps,
            }
        )
    else:
        print_text(_text(files, catalogue, steps, dry_run=arguments.dry_run))
    return exit_codes.GREEN


def _app(repository: Repository, given: str | None) -> App | None:
    address = given or app_address(repository)
    if address is None:
        return None
    if "${{" in address:
        raise TruegreenError("The App's address is an expression. Write it as https://HOST.")
    trunk = find_trunk(repository)
    name = trunk.name if trunk else current_branch(repository)
    if name == "origin/HEAD":
        name = repository.ask("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD")
    return App(checked_address(address), (name or "main").removeprefix("origin/"))


def _wants_trial(catalogue: Catalogue, arguments: argparse.Namespace) -> bool:
    checks = [each for each in catalogue.checks if not each.obstacle]
    if not checks or arguments.tries is not None:
        return bool(checks and arguments.tries)
    if arguments.json or arguments.dry_run or not (sys.stdout.isatty() and os.isatty(0)):
        return False
    print_text("\n".join(["Found:", *_listed(checks)]))
    try:
        return input("Run these now, and require those that pass? [y/N] ").strip()[:1] in ("y", "Y")
    except EOFError:
        return False


def _listed(checks: Sequence[Candidate]) -> list[str]:
    width = max((len(each.name) for each in checks), default=0)
    return [f"  {each.name:<{width}}  {each.run}" for each in checks]


def _refuse_existing(root: Path, paths: list[str]) -> None:
    if existing := [path for path in paths if os.path.lexists(root / path)]:
        raise TruegreenError(
            f"Nothing was written, because the repository already has {' and '.join(existing)}. "
            "Add --dry-run to see what would be written, or --force to replace it."
        )


def _write(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        target = root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        # Renaming replaces a link instead of its target, and a full disk leaves the old file.
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.write_text(text, encoding="utf-8", newline="\n")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _next_steps(catalogue: Catalogue, arguments: argparse.Namespace) -> list[str]:
    if not catalogue.checks:
        return ['With `tests: none`, the gate reads "ungated: no tests were executed".']
    steps = ["Commit, then try the checks with `truegreen run`: only a commit can be green."]
    if not catalogue.required:
        steps.append("There is no workflow to offer until a check can be required.")
    elif not arguments.workflow:
        steps.append(
            "No check is required for merging yet. To add a workflow that runs them, and require "
            f"them, run this again with --workflow{'' if arguments.dry_run else ' --force'}."
        )
    elif arguments.action.startswith(f"{PLACEHOLDER_OWNER}/"):
        steps.insert(
            0,
            f"The workflow cannot run yet: replace {PLACEHOLDER_OWNER} in {WORKFLOW_PATH} by the "
            "owner of your own copy of Truegreen on GitHub, tagged v0.",
        )
    return steps


def _text(files: dict[str, str], catalogue: Catalogue, steps: list[str], *, dry_run: bool) -> str:
    if dry_run:
        lines = [f"Would write {path}:\n\n{text}" for path, text in files.items()]
    else:
        lines = [*(f"Wrote {path}" for path in files), *_listed(catalogue.checks)]
    return "\n".join([*lines, *(f"warning: {each}" for each in catalogue.warnings), *steps])


def _command(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the command is empty")
    return text.strip()


def _action_reference(text: str) -> str:
    if not _ACTION_REFERENCE.fullmatch(text):
        raise argparse.ArgumentTypeError(f"`{text}` is neither OWNER/REPO@REF nor ./PATH")
    return text
