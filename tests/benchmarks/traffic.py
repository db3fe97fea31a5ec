"""The webhooks of whole pushes, and wrk to deliver them as fast as they are answered."""

import itertools
import json
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from truegreen_app.cli.demo import samples
from truegreen_core.verdict.check_run import CHECK_NAME

CONNECTIONS = 32
PATIENCE_SECONDS = 180
# Each workflow's one job, and the number of its legs.
WORKFLOWS = {"lint.yml": ("lint", 4), "build.yml": ("build", 8), "test.yml": ("test", 20)}
JOBS = sum(legs for _, legs in WORKFLOWS.values())
PLAIN_STEP = {"run": samples.TEST_COMMAND}


def project(workflows=WORKFLOWS, step=PLAIN_STEP):
    files = {
        f".github/workflows/{file}": _workflow(key, legs, step)
        for file, (key, legs) in workflows.items()
    }
    return samples.PROJECT | files


def _workflow(key, legs, step):
    job = {
        "strategy": {"matrix": {"shard": list(range(legs))}},
        "runs-on": "ubuntu-latest",
        "steps": [{"uses": "actions/checkout@v5"}, step],
    }
    return json.dumps({"on": "pull_request", "jobs": {key: job}})


def passing_pulls(repository, count, workflows=WORKFLOWS):
    """New pull requests whose jobs have all passed, and their webhooks, not yet delivered.

    The pull requests' webhooks are interleaved, and each one's keep their order.
    """
    webhooks, pulls, streams = repository.github.webhooks, [], []
    for _ in range(count):
        webhooks.hold()
        pulls.append(repository.open_pull_request({"a.py": f"# {len(repository.pulls)}\n"}))
        _pass_all_jobs(pulls[-1], workflows)
        streams.append(webhooks.take())
    return pulls, [each for turn in itertools.zip_longest(*streams) for each in turn if each]


def _pass_all_jobs(pull, workflows):
    runs = [pull.start_run(file) for file in workflows]
    jobs = [
        run.add_job(f"{key} ({shard})")
        for run, (key, legs) in zip(runs, workflows.values(), strict=True)
        for shard in range(legs)
    ]
    for job in jobs:
        job.start()
    for each in (*jobs, *runs):
        each.finish()


def have_passed(pulls):
    with pulls[0].repository.github.lock:
        checks = (pull.check(CHECK_NAME) for pull in pulls)
        return all(check and check.state == "success" for check in checks)


@dataclass(frozen=True)
class Flood:
    started: float  # by `time.perf_counter`, when wrk opened its connections
    seconds: float
    p99_ms: float


def flood(github, webhooks, url):
    """Delivers each once, signed. It fails unless all are acknowledged."""
    with tempfile.NamedTemporaryFile() as file:
        for webhook in webhooks:
            request = _request(urlsplit(url), *github.webhooks.request(webhook))
            file.write(b"%d\n%b" % (len(request), request))
        file.flush()
        options = f"-t1 -c{CONNECTIONS} -d{PATIENCE_SECONDS} --timeout {PATIENCE_SECONDS}".split()
        script = Path(__file__).with_name("deliver.lua")
        command = ["wrk", *options, "-s", script, url, "--", file.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            accepted = _figures(wrk, "accepted")
            ended = time.perf_counter()
            wrk.send_signal(signal.SIGINT)  # or it would sit out its whole duration
            assert accepted, f"{url} did not answer them all within {PATIENCE_SECONDS} s."
            assert accepted == [len(webhooks)], f"{url} took {accepted} of {len(webhooks)}."
            duration, p99 = _figures(wrk, "microseconds")
    return Flood(ended - duration / 1e6, duration / 1e6, p99 / 1e3)


def _request(target, headers, body):
    headers = {"Host": target.netloc, "Content-Length": len(body), **headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST {target.path} HTTP/1.1\r\n{lines}\r\n".encode() + body


def _figures(wrk, label):
    line = next((line for line in wrk.stdout if line.startswith(label)), "")
    return [float(word) for word in line.split()[1:]]
