"""Real replicas on a real PostgreSQL guard pull requests while everything around them fails.

python -m tests.soak [--short] [--seed N] [--pulls N] [--logs FOLDER]
"""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from tests.soak import checks, faults
from tests.soak.memory import Memory
from tests.soak.stories import story_for
from tests.soak.world import FULL, SHORT, SoakWorld, StoppedError
from tests.support.postgres import MISSING, Postgres, programs
from tests.support.replicas import Cluster
from truegreen_simulator.github import GitHub

GRACE_SECONDS = 5
# Bounds for a machine that is far too busy. A sound run ends long before them.
STORY_SECONDS = 120
SETTLE_SECONDS = 150
MOST_LINES = 10


def main():
    options = _options()
    if programs() is None:
        sys.exit(f"{MISSING}, and the soak needs it.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    size = SHORT if options.short else FULL
    size = replace(size, pulls=options.pulls or size.pulls)
    print(f"Seed {options.seed}: {size.pulls} stories, replicas {', '.join(size.roles)}")
    with _world(options.seed, size, options.logs) as world:
        memory = Memory(world)
        _play(world, memory)
        world.fired.update(faults.webhook_faults_seen(world.github.webhooks))
        _print_figures(world, memory)
        return 0 if _promises_hold(world) else 1


def _options():
    parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__.split("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pulls", type=int, help=f"default: {FULL.pulls}")
    parser.add_argument("--short", action="store_true", help=f"{SHORT.pulls} stories")
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="keep the replicas' logs there")
    options = parser.parse_args()
    if options.pulls is not None and options.pulls < 1:
        parser.error("--pulls must be at least 1")
    return options


@contextmanager
def _world(seed, size, logs):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="truegreen-soak-")))
        if logs:
            stack.callback(shutil.copytree, folder, logs, dirs_exist_ok=True)
        postgres, github = stack.enter_context(Postgres()), stack.enter_context(GitHub())
        settings = {
            "sweep_seconds": size.sweep_seconds,
            "takeover_seconds": size.takeover_seconds,
            "start_grace_seconds": GRACE_SECONDS,
        }
        cluster = Cluster(github, folder, postgres.create_database(), **settings)
        world = SoakWorld(seed, size, github, postgres, stack.enter_context(cluster))
        cluster.start(*size.roles)
        yield world


def _play(world, memory):
    size, began = world.size, time.monotonic()
    repositories = {}
    stories = [story_for(world, number, repositories) for number in range(size.pulls)]
    world.github.webhooks.hold()
    with ThreadPoolExecutor(4) as background, ThreadPoolExecutor(size.at_once) as authors:
        try:
            lasting = [background.submit(faults.carry_webhooks, world)]
            lasting.append(background.submit(memory.watch))
            troubles = (faults.disturb_github, faults.disturb_processes)
            disturbing = [background.submit(trouble, world) for trouble in troubles]
            played = [authors.submit(world.play, story) for story in stories]
            _finish(played, STORY_SECONDS * (1 + size.pulls / size.at_once))
            world.calm.set()
            _finish(disturbing, SETTLE_SECONDS)
            print(f"Stories and faults ended after {time.monotonic() - began:.0f} s", flush=True)
            _settle(world)
            print(f"Stopped waiting for the gates after {time.monotonic() - began:.0f} s")
        finally:
            world.stopped.set()
            authors.shutdown(cancel_futures=True)
    for future in lasting:
        if not isinstance(future.exception(), StoppedError):
            future.result()


def _finish(futures, seconds):
    deadline = time.monotonic() + seconds
    while futures:
        if time.monotonic() > deadline:
            raise TimeoutError(f"{len(futures)} threads were still at work after {seconds:.0f} s.")
        # Briefly, because a signal that another thread caught is acted on only when this one wakes.
        done, futures = wait(futures, 0.5)
        for future in done:
            future.result()


def _settle(world):
    """Until every gate has stayed right for a whole sweep, with late webhooks all delivered."""
    steady = max(world.size.sweep_seconds, faults.MOST_DELAY_SECONDS) + 1
    right_since = began = time.monotonic()
    while (now := time.monotonic()) - right_since < steady and now - began < SETTLE_SECONDS:
        if any(checks.wrong_gates(world)):
            right_since = now
        world.sleep(0.25)


def _print_figures(world, memory):
    record, github = world.record, world.github
    logged = [line["event"] for each in world.cluster.replicas for line in each.log()]
    app = {
        "calls to GitHub": len(github.calls),
        "deliveries acknowledged": sum(each.accepted for each in github.webhooks.deliveries),
        "deliveries that failed": sum(not each.accepted for each in github.webhooks.deliveries),
        "jobs taken over": logged.count("job taken over"),
        "passes published": checks.count_passes(world),
        "passes that crossed a change": record.counts.pop("passes that crossed a change", 0),
        "passes outdated by a change": len(record.outdated_seconds),
        "seconds that the longest stood": round(max(record.outdated_seconds, default=0)),
    }
    fired = {kind: world.fired[kind] for kind in faults.KINDS}
    stories = dict(record.counts.most_common())
    for heading, counts in (("Stories", stories), ("Faults fired", fired), ("The App", app)):
        print(f"\n{heading}", *(f"{count:>7}  {name}" for name, count in counts.items()), sep="\n")
    print("\nResident memory, MB", *memory.lines(), "", sep="\n")


def _promises_hold(world):
    breaches = {promise: list(check(world)) for promise, check in checks.PROMISES.items()}
    for promise, lines in breaches.items():
        checks.print_promise(promise, lines, MOST_LINES)
    return not any(breaches.values())


if __name__ == "__main__":
    sys.exit(main())
