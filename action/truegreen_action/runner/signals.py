"""Turns Ctrl-C and a request to terminate into a flag, so that a run still leaves a receipt."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


@contextmanager
def stop_on_signals() -> Iterator[Event]:
    """For the main thread only."""
    stop = Event()
    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    # `nohup` asks for a hangup to be ignored, and that wish stands.
    hangup = getattr(signal, "SIGHUP", None)
    if hangup and signal.getsignal(hangup) is signal.SIG_IGN:
        numbers.remove(hangup)
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
