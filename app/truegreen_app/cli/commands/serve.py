"""`truegreen-app serve`: migrate the database, take webhooks and run the workers."""

import argparse
import ctypes
import gc
import os
import platform
import signal
import sys
from contextlib import ExitStack, closing

SUMMARY = "Run the service: take webhooks and publish the check."
_M_ARENA_MAX = -8  # from glibc's malloc.h
_PR_SET_PDEATHSIG = 1  # from Linux's prctl.h


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (%(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (%(default)s)")
    parser.add_argument(
        "--role",
        choices=("web", "worker", "all"),
        help="answer requests, run jobs, or both (TRUEGREEN_ROLE, else all)",
    )


def run(arguments: argparse.Namespace) -> int:
    _share_one_heap()
    # Imported here so that `--help` does not wait for the service's libraries.
    from truegreen_app.logs import configure_logs
    from truegreen_app.service.credentials import Rotation
    from truegreen_app.service.service import Service
    from truegreen_app.settings import Role, SettingsError, load_credentials, load_settings
    from truegreen_app.web.server import WebServer

    settings = load_settings()
    settings.role = Role(arguments.role or settings.role)
    credentials = load_credentials(settings)
    if credentials is None and settings.role is Role.WORKER:
        raise SettingsError(
            "A worker needs the App's credentials. Set TRUEGREEN_APP_ID, TRUEGREEN_PRIVATE_KEY and "
            "TRUEGREEN_WEBHOOK_SECRET, or run `truegreen-app serve` once to register the App."
        )
    configure_logs(settings.log_level)
    # Uvicorn finishes its requests and raises the signal again. Exiting then stops the workers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    _migrate_in_a_child(settings.database_url, settings.takeover_seconds)
    with Service(settings) as service, ExitStack() as stack:
        server = WebServer(service, arguments.host, arguments.port)
        if credentials:
            service.use_credentials(credentials)
        stack.enter_context(Rotation(service))
        print(f"Truegreen is listening on {server.url}", flush=True)
        if credentials is None:
            print("It has no credentials yet, so it refuses webhooks.", flush=True)
            print(f"Register the App at {service.registration.link(server.url)}", flush=True)
        _tune_interpreter()
        server.run()
    return 0


def _share_one_heap() -> None:
    """glibc gives each thread its own, and each keeps the most that the thread ever needed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _migrate_in_a_child(database_url: str, idle_seconds: float) -> None:
    """Alembic and what a migration loads would stay in memory until the next restart.

    If the child fails, the service's own attempt follows, and says why.
    """
    from truegreen_app.store.database import Database

    if sys.platform != "linux":  # elsewhere a fork is missing or unsafe
        return
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        # Left behind by a service that was stopped, it would hold the database against the next.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with closing(Database(database_url, idle_seconds=idle_seconds)) as database:
            database.migrate()
    finally:
        os._exit(0)


def _tune_interpreter() -> None:
    # Otherwise each full collection walks every imported module, and all requests wait for it.
    gc.collect()  # what is frozen is never freed
    gc.freeze()
    gc.set_threshold(10_000)
    # Each SQL statement gives up the interpreter, and waits this long for a busy thread to yield.
    sys.setswitchinterval(0.001)
