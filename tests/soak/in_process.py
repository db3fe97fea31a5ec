"""The real service and the simulator in one thread, with nothing left to real time or to chance.

Routes, intake, jobs, gathering, rules, store and publishing are the App's own. Four things are
replaced: sockets by calls of the two ASGI applications, DBOS and the timers' thread by whoever
plays the schedule, reads that are made together by one order of them, and the clock.
"""

import asyncio
import contextvars
import itertools
import logging
import random
import tempfile
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import httpx
import structlog
from jwt.algorithms import RSAAlgorithm
from sqlalchemy import event
from sqlmodel import SQLModel

from tests.support.service import credentials_for, database_url, settings_for
from truegreen_app.background import queue
from truegreen_app.github import session, together, wire
from truegreen_app.github.cache import SizedCache
from truegreen_app.service.service import Service
from truegreen_app.service.timers import Timers
from truegreen_app.web.routes import create_app
from truegreen_simulator.github import GitHub
from truegreen_simulator.server import router
from truegreen_simulator.state import webhooks

APP_URL = "http://127.0.0.1:0"  # no socket has this port


class Workflows:
    """Stands in for DBOS: it carries each queued turn to the schedule, which says when it runs."""

    is_running = True

    def __init__(self):
        self.unfinished, self.on_enqueue = set(), None
        self._ids = itertools.count()

    def enqueue(self, _session, job, delay_seconds, _urgent):
        workflow_id = str(next(self._ids))
        self.unfinished.add(workflow_id)
        if not delay_seconds:  # the schedule releases the others by its own clock
            self.on_enqueue(job, workflow_id)
        return workflow_id

    def launch(self, _replica_id, run):
        self._run = run

    def run(self, job, workflow_id):
        try:
            contextvars.Context().run(self._run, job, workflow_id)
        finally:
            self.unfinished.discard(workflow_id)

    def unfinished_among(self, ids):
        return self.unfinished.intersection(ids)

    def is_held_by(self, _replica_id, _workflow_id):
        return True

    def holders(self):
        return set()

    def recover(self, _replica_ids):
        pass

    def cancel_unstarted(self, _replica_id, _started, _before):
        pass

    def wake(self):
        pass

    def stop(self, _patience_seconds):
        pass


class InProcess:
    """One service for many schedules, because its statements take long to compile."""

    def __init__(self):
        self.workflows = Workflows()
        self._schedule = self._app = self._dice = None
        with ExitStack() as stack:
            self._app_loop = stack.enter_context(asyncio.Runner()).get_loop()
            self._github_loop = stack.enter_context(asyncio.Runner()).get_loop()
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="truegreen-")))
            self._replace_edges(stack)
            with GitHub() as github:
                settings = settings_for(
                    github,
                    folder,
                    database_url=database_url(folder, "sqlite"),
                    public_url=APP_URL,
                    takeover_seconds=3600,  # the heartbeat goes by real time
                )
            self.service = Service(settings, clock=lambda: self._schedule.github.clock.now())
            pragma = "PRAGMA synchronous=OFF"
            event.listen(self.service.database.engine, "connect", lambda db, _: db.execute(pragma))
            stack.enter_context(self.service)
            self._stack = stack.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    @contextmanager
    def serving(self, schedule, **settings):
        """With an empty database and empty caches, as the App of the schedule's GitHub."""
        self._schedule, github, service = schedule, schedule.github, self.service
        self.workflows.on_enqueue = schedule.on_enqueue
        self._dice = random.Random(getattr(schedule, "seed", 0))
        with service.database.writing() as writing:
            for table in reversed(SQLModel.metadata.sorted_tables):
                if table.name != "replicas":
                    writing.connection().exec_driver_sql(f'DELETE FROM "{table.name}"')
        addresses = {"github_api_url": github.api_url, "oidc_issuer": github.oidc_issuer}
        for name, value in (addresses | {"github_url": github.url} | settings).items():
            setattr(service.settings, name, value)
        github.app.webhook_url = f"{APP_URL}/webhook"
        self._app = create_app(service)
        service.use_credentials(credentials_for(github))
        try:
            yield
        finally:
            self.workflows.unfinished.clear()

    def crashes(self):
        crashes = self.service._runner.crashes
        return [crashes.popleft() for _ in range(len(crashes))]

    def _replace_edges(self, stack):
        for owner, name, value in (
            (queue, "Workflows", lambda _database: self.workflows),
            (Timers, "start", lambda _timers: None),
            (httpx.HTTPTransport, "handle_request", lambda _, request: self._send(request)),
            (wire._SharedTransport, "handle_request", lambda _, request: self._send(request)),
            (together, "_read_all", self._read_in_any_order),
            # A job that is held inside a read would keep its lock from all who overtake it.
            (SizedCache, "filling", lambda _cache, _key: nullcontext()),
            (session, "sleep", lambda _seconds: None),
            (webhooks, "_post", self._post_webhook),
            # Each takes tens of milliseconds, and every schedule would repeat it.
            (httpx._transports.default, "create_ssl_context", cache(httpx.create_ssl_context)),
            (RSAAlgorithm, "prepare_key", _keeping_keys(RSAAlgorithm.prepare_key)),
        ):
            stack.enter_context(patch.object(owner, name, value))
        stack.callback(partial(structlog.configure, **structlog.get_config()))
        structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))

    def _read_in_any_order(self, reads):
        order = self._dice.sample(range(len(reads)), len(reads))
        answers = {place: reads[place]() for place in order}
        return [answers[place] for place in sorted(answers)]

    def _post_webhook(self, url, headers, body):
        return self._send(httpx.Request("POST", url, headers=headers, content=body)).status_code

    def _send(self, request):
        schedule = self._schedule
        if str(request.url).startswith(APP_URL):
            with schedule.web_request():
                return _call(self._app_loop, self._app, request)
        assert request.url.port == urlsplit(schedule.github.url).port, f"Not GitHub: {request.url}"
        with schedule.github_call(request):
            # A call that is dropped gets no answer, which `_call` raises.
            extra = {"github": schedule.github, "hang_up": lambda _client: None}
            return _call(self._github_loop, router(), request, **extra)


def _keeping_keys(prepare_key):
    keys = {}

    def prepare(algorithm, key):
        if not isinstance(key, str | bytes):
            return prepare_key(algorithm, key)
        return keys.get(key) or keys.setdefault(key, prepare_key(algorithm, key))

    return prepare


def _call(loop, application, request, **extra):
    url, sent = request.url, []
    received = [{"type": "http.request", "body": request.read()}]
    scope = {
        "type": "http",
        "http_version": "1.1",
        "method": request.method,
        "scheme": url.scheme,
        "path": url.path,
        "raw_path": url.raw_path.partition(b"?")[0],
        "query_string": url.query,
        "headers": [(name.lower(), value) for name, value in request.headers.raw],
        "client": ("127.0.0.1", 0),
        "server": (url.host, url.port),
    }

    async def receive():
        return received.pop() if received else {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    loop.run_until_complete(application(scope | extra, receive, send))
    if not sent:
        raise httpx.RemoteProtocolError("The server hung up.", request=request)
    body = httpx.ByteStream(b"".join(message.get("body", b"") for message in sent[1:]))
    return httpx.Response(sent[0]["status"], headers=sent[0]["headers"], stream=body)
