"""Real `truegreen-app serve` processes on one database, behind a simulated GitHub.

with GitHub() as github, Cluster(github, folder, postgres.create_database()) as cluster:
    first, second = cluster.start("all", "all")
    pull = github.create_repository("org/project", {CI_PATH: CI}).open_pull_request({"a": "x"})
    first.kill()
    eventually(pull.check)

The processes read the real clock, so do not advance the simulator's.
"""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from truegreen_app.store.background.jobs import count_active_jobs
from truegreen_app.store.database import Database

COMMAND = Path(sys.executable).with_name("truegreen-app")
TAKEOVER_SECONDS = 3


def eventually(condition, seconds=90):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s: {condition}"
        time.sleep(0.05)
    return value


class Replica:
    def __init__(self, role, environment, log_file):
        self.role = role
        self.url = None
        self.is_paused = False
        self.log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                [COMMAND, "serve", "--port", "0", "--role", role],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def wait_until_listening(self):
        line = self.process.stdout.readline()
        assert line, self.log_file.read_text()
        self.url = line.split()[-1]

    @property
    def is_up(self):
        return self.url is not None and not self.is_paused and self.process.poll() is None

    def log(self, event=None):
        """Its JSON lines so far, or those of one event."""
        lines = [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]
        return [line for line in lines if event in (None, line["event"])]

    def pause(self):
        self.is_paused = True
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)
        self.is_paused = False

    def stop(self):
        """An orderly shutdown. Returns the exit code."""
        self.url = None
        self.process.terminate()
        return self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Cluster:
    """`settings` are more `TRUEGREEN_…` variables, such as `sweep_seconds=2`.

    `url` is a load balancer over the replicas that are up, and answers 502 when none is.
    """

    def __init__(self, github, folder, database_url, **settings):
        self.replicas = []
        self.database = Database(database_url)
        self._folder = folder
        self._turns = itertools.count()
        self._front = _Front(("127.0.0.1", 0), _Forwarder)
        self._front.choose = self._next_web_replica
        threading.Thread(target=self._front.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._front.server_port}"
        github.app.webhook_url = f"{self.url}/webhook"
        self.settings = {
            "data_dir": folder,
            "database_url": database_url,
            "public_url": self.url,
            "github_url": github.url,
            "github_api_url": github.api_url,
            "oidc_issuer": github.oidc_issuer,
            "app_id": github.app.id,
            "private_key": github.app.private_key,
            "webhook_secret": github.app.webhook_secret,
            "client_id": github.app.client_id,
            "client_secret": github.app.client_secret,
            "sweep_seconds": 86_400,
            "takeover_seconds": TAKEOVER_SECONDS,
        } | settings

    @property
    def environment(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TRUEGREEN_")}
        return inherited | {f"TRUEGREEN_{k.upper()}": str(v) for k, v in self.settings.items()}

    def start(self, *roles):
        """Start one replica for each role, all at once, and return them when they listen."""
        first = len(self.replicas)
        for number, role in enumerate(roles, first):
            self.replicas.append(Replica(role, self.environment, self._folder / f"{number}.log"))
        for replica in self.replicas[first:]:
            replica.wait_until_listening()
        return self.replicas[first:]

    def is_idle(self):
        """No job is queued or running. Some may wait for a timer or a retry."""
        with self.database.reading() as session:
            return count_active_jobs(session) == 0

    def close(self):
        for replica in self.replicas:
            replica.kill()
        self._front.shutdown()
        self._front.server_close()
        self.database.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _next_web_replica(self):
        urls = [each.url for each in self.replicas if each.is_up and each.role != "worker"]
        return urls[next(self._turns) % len(urls)] if urls else None


class _Front(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a sender may give up waiting
            super().handle_error(request, client_address)


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = self.server.choose()
        if url is None:
            return self.send_error(502)
        try:
            with closing(HTTPConnection(url.removeprefix("http://"), timeout=30)) as connection:
                connection.request(self.command, self.path, body, dict(self.headers))
                reply = connection.getresponse()
                content = reply.read()
        except (OSError, HTTPException):
            return self.send_error(502)
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = forward  # noqa: N815

    def log_message(self, *_):
        pass
