"""Builds the sample history, says where it is, and stays up until it is told to stop."""

import signal
import time
from contextlib import suppress

import httpx

from truegreen_app.cli.demo.narrator import Narrator
from truegreen_app.cli.demo.showcase.weeks import SPAN, Weeks
from truegreen_app.cli.demo.stage import open_stage

TICK_SECONDS = 4


def serve_showcase(narrator: Narrator, port: int) -> None:
    # As Ctrl-C does, so that the temporary folders are removed either way.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_stage(port=port, in_the_past=SPAN) as stage, httpx.Client(timeout=30) as client:
        weeks = Weeks(stage, client)
        weeks.play()
        narrator.invite(stage.service.settings.public_url)
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(TICK_SECONDS)
                weeks.keep_going()
