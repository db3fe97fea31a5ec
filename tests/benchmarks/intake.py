"""Webhook intake beside Probot with an empty handler: `python -m tests.benchmarks.intake`.

Each round gives both the same deliveries, one after the other: every webhook of 25 new pull
requests. None is repeated to Truegreen. The clock stops when all are stored; `burst` times the
verdicts.
"""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.served import LAYOUTS, cpu_seconds, require_programs, served
from tests.benchmarks.support import judge
from tests.benchmarks.traffic import CONNECTIONS, flood, have_passed, passing_pulls

PULLS_A_ROUND, ROUNDS = 25, 3
LEAST_RATIO, MOST_P99_MS = 0.35, 200
PROBOT_WARM_UP = 8_000  # requests, for Node's compiler


def install_probot(folder):
    shutil.copytree(Path(__file__).with_name("probot"), folder, dirs_exist_ok=True)
    if not (folder / "node_modules").exists():
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", *options], cwd=folder, check=True)


@contextmanager
def running_probot(folder, github):
    with socket.create_server(("127.0.0.1", 0)) as free:  # Probot takes port 0 for 3000
        port = free.getsockname()[1]
    environment = {
        "PATH": os.environ["PATH"],
        "NODE_ENV": "production",
        "LOG_LEVEL": "warn",  # by default it logs every request, which would slow it
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "WEBHOOK_PATH": "/webhook",
        "GHE_HOST": github.url.removeprefix("http://"),
        "GHE_PROTOCOL": "http",
        "APP_ID": str(github.app.id),
        "PRIVATE_KEY": github.app.private_key,
        "WEBHOOK_SECRET": github.app.webhook_secret,
    }
    with subprocess.Popen(
        ["node", "index.js"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as probot:
        try:
            line = probot.stdout.readline()
            assert line.startswith("listening on"), f"Probot did not start: {line}"
            yield probot, f"{line.split()[-1]}/webhook"
        finally:
            probot.kill()


class Contender:
    def __init__(self, github, process, url):
        self._github, self._process, self._url = github, process, url
        self.rates, self.p99s, self.cpu_ms = [], [], []

    def warm_up(self, webhooks):
        flood(self._github, webhooks, self._url)

    def take(self, webhooks):
        cpu = cpu_seconds(self._process)
        sent = flood(self._github, webhooks, self._url)
        self.cpu_ms.append(1000 * (cpu_seconds(self._process) - cpu) / len(webhooks))
        self.rates.append(len(webhooks) / sent.seconds)
        self.p99s.append(sent.p99_ms)

    def __str__(self):
        rates = ", ".join(f"{rate:,.0f}" for rate in self.rates)
        p99s = ", ".join(f"{p99:.0f}" for p99 in self.p99s)
        cpu = statistics.median(self.cpu_ms)
        return f"{rates} requests/s; p99 {p99s} ms; {cpu:.2f} ms of its process's CPU a request"


def measure(title, roles, probot_folder):
    with served(roles) as service, running_probot(probot_folder, service.github) as probot:
        github, repository = service.github, service.repository()
        ours = Contender(github, service.replicas[0].process, service.webhook_url)
        theirs = Contender(github, *probot)
        _, delivered = passing_pulls(repository, 2)
        theirs.warm_up(delivered * (PROBOT_WARM_UP // len(delivered)))
        ours.warm_up(delivered)
        service.settle()
        for _ in range(ROUNDS):
            pulls, webhooks = passing_pulls(repository, PULLS_A_ROUND)
            theirs.take(webhooks)
            ours.take(webhooks)
            delivered += webhooks
            service.settle()
            assert have_passed(pulls)
        for replica in service.replicas:
            replica.kill()
        lost = len(service.unstored(delivered))
    print(f"Intake, {title}: {ROUNDS} rounds on {CONNECTIONS} connections")
    return _report(ours, theirs, webhooks, lost, len(delivered))


def _report(ours, theirs, webhooks, lost, acknowledged):
    events = Counter(each.event for each in webhooks).most_common()
    kilobytes = statistics.mean(len(each.body) for each in webhooks) / 1000
    print(
        f"  a round: {', '.join(f'{n:,} {event}' for event, n in events)}; {kilobytes:.1f} KB each"
    )
    print(f"  Probot:    {theirs}\n  Truegreen: {ours}")
    ratio = statistics.median(a / b for a, b in zip(ours.rates, theirs.rates, strict=True))
    p99 = max(ours.p99s)
    met = [
        judge(f"median {ratio:.2f} of Probot's rate", f"{LEAST_RATIO}", ratio >= LEAST_RATIO),
        judge(f"worst p99 {p99:.0f} ms", f"under {MOST_P99_MS} ms", p99 < MOST_P99_MS),
        judge(f"after kill -9, {lost} of {acknowledged:,} acknowledged are missing", 0, not lost),
    ]
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probot", type=Path, help="a folder that keeps Probot between runs")
    parser.add_argument("--apart", action="store_true", help="with web and worker apart")
    options = parser.parse_args()
    title = "web and worker apart" if options.apart else "one process"
    require_programs("wrk", "node", "npm")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.probot or Path(temporary)
        install_probot(folder)
        return 0 if measure(title, LAYOUTS[title], folder) else 1


if __name__ == "__main__":
    raise SystemExit(main())
