"""`truegreen-app check`: what the gate would say about one pull request."""

import argparse
import json
import sys

from truegreen_app.admin.trial.report.terminal import Terminal
from truegreen_app.cli.trial import Target, add_options, connect, without_credentials

SUMMARY = "Judge one pull request with your own token. Needs no App, and writes nothing."
EXIT_CODES = {"proven": 0, "unproven": 0, "blocked": 10, "waiting": 10, "unknown": 2}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", type=_pull, metavar="OWNER/REPO#N", help="or the pull request's address"
    )
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    target = arguments.target
    with connect(target, arguments.policy) as connection:
        trial = connection.trial(connection.repository(target.name))
        with connection.asking_for(f"pull request {target.name}#{target.number}"):
            judgement = trial.judge(trial.client.landings.pull(target.number))
    if arguments.json:
        print(json.dumps(judgement.as_json(), indent=2))
    else:
        Terminal(sys.stdout).check(trial.repository.full_name, judgement)
    return EXIT_CODES[judgement.answer]


def _pull(text: str) -> Target:
    target = Target.parse(text := without_credentials(text))
    if target and target.number is not None:
        return target
    raise argparse.ArgumentTypeError(f"{text!r} is not OWNER/REPO#N or a pull request's address")
