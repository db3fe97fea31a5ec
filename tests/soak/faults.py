"""Three sources of trouble, each for a thread: webhooks, GitHub's answers, and processes."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

LOSE, REPEAT, HOLD_BACK = 0.12, 0.1, 0.3
MOST_DELAY_SECONDS = 3
WRITES = {"path": r"^/repos/[^/]+/[^/]+/(check-runs|.*/deployment_protection_rule)"}
GITHUB_FAULTS = {
    "401": (401, {"times": 3}),  # one alone is healed by a new token
    "403": (403, {"times": 2}),
    "403, primary limit": ("primary_limit", {"seconds": 2}),
    "403, secondary limit": ("secondary_limit", {"retry_after": 1}),
    "404": (404, {"method": "GET", "path": "^/repos/"}),
    "429": (429, {"retry_after": 1}),
    "500": (500, {"times": 2}),
    "502": (502, {"times": 4}),
    "503 to a write": (503, WRITES),
    "write applied, then cut off": ("drop", WRITES),
    "write applied, then silence": ("timeout", WRITES),
}
WEBHOOK_FAULTS = ("webhook lost", "webhook repeated", "webhook out of order")
PROCESS_FAULTS = ("kill -9", "pause", "database crash")
KINDS = (*WEBHOOK_FAULTS, *GITHUB_FAULTS, "lagging list", *PROCESS_FAULTS)


def carry_webhooks(world):
    """The simulator holds every webhook, and this delivers most of them, some late or twice."""
    github, dice, waiting = world.github, world.dice("webhooks"), []
    with ThreadPoolExecutor(4) as senders:
        while not world.stopped.wait(0.05):
            with github.lock:
                taken = github.webhooks.take()
                github.webhooks.hold()
                world.lag.end_if_due()
            now = time.monotonic()
            for webhook in taken:
                waiting += [(now + delay, webhook) for delay in delays_of_webhook(world, dice)]
            for webhook in (webhook for due, webhook in waiting if due <= now):
                senders.submit(github.webhooks.deliver, [webhook])
            waiting = [(due, webhook) for due, webhook in waiting if due > now]
        senders.shutdown(cancel_futures=True)


def delays_of_webhook(world, dice, lose=LOSE):
    """After how many seconds each copy of one webhook arrives."""
    copies = 0 if dice.random() < lose else 1 + (dice.random() < REPEAT)
    world.fired["webhook lost"] += copies == 0
    return [
        dice.uniform(0, MOST_DELAY_SECONDS) * (dice.random() < HOLD_BACK) for _ in range(copies)
    ]


def webhook_faults_seen(webhooks):
    """From what the App acknowledged, not from what was meant to happen."""
    place = {webhook.guid: number for number, webhook in enumerate(webhooks.emitted)}
    seen, newest, counts = set(), {}, Counter()
    for webhook in (each.webhook for each in webhooks.deliveries if each.accepted):
        number, latest = place[webhook.guid], newest.get(webhook.repository_id, 0)
        if number in seen:
            counts["webhook repeated"] += 1
        elif number < latest:
            counts["webhook out of order"] += 1
        seen.add(number)
        newest[webhook.repository_id] = max(number, latest)
    return counts


def disturb_github(world):
    dice, injected = world.dice("github"), []

    def inject(name):
        kind, options = GITHUB_FAULTS[name]
        options = {"seconds": world.size.silence_seconds} | options
        with world.github.lock:
            injected.append((name, world.github.faults.inject(kind, **options)))

    try:
        # Writes are few, so their faults lie in wait from the start.
        for name in (name for name, (_, options) in GITHUB_FAULTS.items() if options is WRITES):
            inject(name)
        for name in _in_rounds(world, dice, GITHUB_FAULTS):
            inject(name)
            _await_calls(world, world.size.calls_between_faults * dice.uniform(0.5, 1.5), 20)
    finally:
        with world.github.lock:
            world.github.faults.clear()
        for name, fault in injected:
            world.fired[name] += fault.hits


def disturb_processes(world):
    dice = world.dice("processes")
    faults = dict(zip(PROCESS_FAULTS, (_kill, _pause, _crash_database), strict=True))
    for name in _in_rounds(world, dice, faults):
        world.sleep(world.size.seconds_between_process_faults * dice.uniform(0.5, 1.5))
        _await_calls(world, 1, 2)  # a fault hurts most in the middle of a job
        faults[name](world, dice)
        world.fired[name] += 1


def _in_rounds(world, dice, names):
    """Every kind once, and then again in another order for as long as the stories go on."""
    yield from dice.sample(list(names), len(names))
    while True:
        for name in dice.sample(list(names), len(names)):
            if world.calm.is_set():
                return
            yield name


def _kill(world, dice):
    victim = dice.choice([each for each in world.cluster.replicas[1:] if each.is_up])
    victim.kill()
    world.killed.append(victim)
    world.cluster.start(victim.role)


def _pause(world, dice):
    """For long enough that the others take over its jobs, which it then wakes up to finish."""
    workers = [each for each in world.cluster.replicas if each.is_up and each.role != "web"]
    sleeper = dice.choice(workers)
    sleeper.pause()
    try:
        world.sleep(world.size.takeover_seconds + 2)
    finally:
        sleeper.resume()


def _crash_database(world, dice):
    world.postgres.stop("immediate")
    world.sleep(dice.uniform(0.2, 1.5))
    world.postgres.start()


def _await_calls(world, count, most_seconds):
    enough, deadline = len(world.github.calls) + count, time.monotonic() + most_seconds
    while len(world.github.calls) < enough and time.monotonic() < deadline:
        world.sleep(0.02)
