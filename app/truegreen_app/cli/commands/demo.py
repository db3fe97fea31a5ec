"""`truegreen-app demo`: show the gate at work, with no account, settings or network."""

import argparse
import logging
import shutil
import sys

from truegreen_app.cli.demo.environment import own_environment
from truegreen_app.cli.demo.narrator import Narrator
from truegreen_core.errors import TruegreenError

SUMMARY = "Watch the gate judge pull requests on a simulated GitHub. Needs no set-up."
EXIT_UNEXPECTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--serve", action="store_true", help="stay up, with a sample history to browse"
    )
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: a free one)")


def run(arguments: argparse.Namespace) -> int:
    if not shutil.which("git"):
        raise TruegreenError("The demo needs git, which is not on PATH. Install it and try again.")
    narrator = Narrator(sys.stdout)
    if arguments.serve:
        narrator.prepare()
    else:
        narrator.introduce()
    with own_environment():
        # Imported here because DBOS reads its variables on import, and `--help` need not wait.
        from truegreen_app.cli.demo.history import NAME, show_backtest
        from truegreen_app.cli.demo.play import play
        from truegreen_app.cli.demo.showcase.serving import serve_showcase
        from truegreen_app.cli.demo.stage import open_stage
        from truegreen_app.cli.demo.stories import STORIES
        from truegreen_app.logs import configure_logs

        configure_logs(logging.ERROR)
        if arguments.serve:
            serve_showcase(narrator, arguments.port)
            return 0
        with open_stage(port=arguments.port) as stage:
            as_expected = play(STORIES, stage, narrator)
        narrator.introduce_backtest(NAME)
        show_backtest()
        narrator.send_off()
    return 0 if as_expected else EXIT_UNEXPECTED
