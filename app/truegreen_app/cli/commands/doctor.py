"""`truegreen-app doctor`: says what keeps the gate from guarding merges, and how to fix it."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from itertools import groupby

from truegreen_app.admin.setup.doctor import Examination, examine
from truegreen_app.settings import load_settings

SUMMARY = "Check the App's set-up, and whether a repository enforces the check."
EXIT_FAULTS = 10

# Also as it is copied from a browser or a remote.
_REPOSITORY = re.compile(r"(?:https?://[^/]+/|git@[^:]+:)?([\w-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "repository",
        nargs="?",
        type=_repository,
        metavar="OWNER/REPO",
        help="also check this repository, and list the jobs that the gate would expect there",
    )
    parser.add_argument("--json", action="store_true", help="print JSON alone")


def run(arguments: argparse.Namespace) -> int:
    report = examine(load_settings(), arguments.repository)
    if arguments.json:
        print(json.dumps(_as_json(report), indent=2))
    else:
        # Job names are users' text: they must not be able to drive the terminal.
        text = "\n".join(_CONTROL_CHARACTERS.sub(" ", line) for line in _as_lines(report))
        print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    return 0 if report.is_healthy else EXIT_FAULTS


def _repository(text: str) -> str:
    if found := _REPOSITORY.fullmatch(text.strip()):
        return found[1]
    raise argparse.ArgumentTypeError(f"{text!r} is not of the form OWNER/REPO")


def _as_json(report: Examination) -> dict[str, object]:
    return {
        "ok": report.is_healthy,
        "checks": [result.model_dump() for result in report.results],
        "expected_jobs": [job.model_dump() for job in report.expected_jobs],
    }


def _as_lines(report: Examination) -> Iterator[str]:
    for result in report.results:
        status = "FAULT" if result.status == "fault" else result.status
        yield f"{status:<8}{result.topic:<14}{result.found}"
        if result.fix:
            yield f"{'':<22}Fix: {result.fix}"
    if report.expected_jobs:
        yield from ("", "Jobs that a pull request into the default branch needs:")
    for (file, event), jobs in groupby(report.expected_jobs, lambda job: (job.workflow, job.event)):
        yield f"  {file}, on {event}"
        for job in jobs:
            yield f"    {job.name}" + (f"  [{'; '.join(job.notes)}]" if job.notes else "")
