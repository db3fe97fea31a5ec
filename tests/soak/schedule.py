"""One schedule: a story, and a seed's choice of when each thing happens and what goes wrong.

Time passes only between events and while a background job waits for GitHub. So whatever falls due
during a call (a step of the story, a webhook, another job) happens in the middle of that job.
"""

import heapq
import itertools
import math
import traceback
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from unittest.mock import patch

from sqlmodel import func, select

from tests.soak import checks, faults
from tests.soak.in_process import APP_URL
from tests.soak.stories import story_for
from tests.soak.world import World
from truegreen_app.store.background.jobs import JobRow
from truegreen_app.web.webhooks import intake
from truegreen_simulator.github import GitHub

START = datetime(2026, 1, 5, tzinfo=UTC)
GRACE_SECONDS, SWEEP_SECONDS, TAKEOVER_SECONDS = 10, 60, 3
# Short of the ten minutes after which the sweep judges a gate again for no reason.
SETTLE_SECONDS = 300
MOST_JOBS_AT_ONCE = 2
KILL = "job killed"
# A single 404 is the fault that is most easily taken for an answer.
CALL_FAULTS = (*faults.GITHUB_FAULTS, KILL, KILL, *["404"] * 8)


class Killed(BaseException):
    """Ends a background job as the death of its process would."""


class Schedule(World):
    url = APP_URL
    repositories = 3

    def __init__(self, seed, github, host, trace=None):
        self._now = 0.0
        github.clock.now = lambda: START + timedelta(seconds=self._now)
        self.seed, self._host, self._trace = seed, host, trace or (lambda _line: None)
        dice = self._dice = self.dice("schedule")
        self.database = host.service.database
        super().__init__(seed, github, lag_chance=dice.choice((0, 0.1, 0.3)))
        self._fault_chance = dice.choice((0, 0.01, 0.04))
        self._slow_chance = dice.choice((0.01, 0.1))
        self._lose = dice.choice((0, faults.LOSE, faults.LOSE, 0.5, 1))
        self._events, self._order = [], itertools.count()
        self._jobs_running = 0
        self._is_in_web_request = self._is_calm = self._may_have_timers = False
        self._next_timer = None

    def now(self):
        return self._now

    def play(self):
        story = story_for(self, self.seed, {})
        self.github.webhooks.release()
        self.github.webhooks.hold()
        self._run_until(1)
        self._after(0, partial(self._continue, story.play()))
        self._after(self._dice.uniform(0, SWEEP_SECONDS), self._sweep)
        self._after(0, self._fire_timers)
        while not self._is_calm:
            self._run_until(self._now + 1)
        self._settle()
        for crash in self._host.crashes():
            self.problems.append("".join(traceback.format_exception(crash, limit=-3)))

    def on_enqueue(self, job, workflow_id):
        self._after(self._pause(0.2), partial(self._run_job, job, workflow_id))

    @contextmanager
    def web_request(self):
        """Nothing overtakes it."""
        reader, self.record.reader, self._is_in_web_request = self.record.reader, "web", True
        try:
            yield
        finally:
            self.record.reader, self._is_in_web_request = reader, False
            self._may_have_timers = True

    @contextmanager
    def github_call(self, request):
        # A token is minted under a lock, for which a second job on this thread would wait for ever.
        may_wait = "/repos/" in request.url.path and not self._is_in_web_request
        if may_wait:
            self._run_until(self._now + self._pause(0.03))
        self.lag.end_if_due()
        fault = self._choose_fault(request.method, may_kill=may_wait)
        calls = len(self.github.calls)
        try:
            yield
        finally:
            self.github.faults.clear()
            for call in self.github.calls[calls:]:
                lags = self.github.snapshots and self.github.lagging_paths.search(call.path)
                notes = f"{call.fault or ''}{' lagging' if lags else ''}"
                self._tell(f"  {call.method} {call.path}?{call.query} {call.status} {notes}")
        if fault == KILL:
            raise Killed
        if may_wait:
            self._run_until(self._now + self._pause(0.03))

    def _choose_fault(self, method, *, may_kill):
        # Writes are few, and their faults matter most.
        chance = self._fault_chance * (1 if method == "GET" else 3)
        if self._is_calm or self._dice.random() >= chance:
            return None
        name = self._dice.choice(CALL_FAULTS)
        if name != KILL:
            kind, options = faults.GITHUB_FAULTS[name]
            is_for_other_calls = options is faults.WRITES if method == "GET" else name == "404"
            if is_for_other_calls:
                return None
            self.github.faults.inject(kind, **options | {"path": ""})
        elif not may_kill:
            return None
        self.fired[name] += 1
        return name

    def _pause(self, usual):
        is_slow = not self._is_calm and self._dice.random() < self._slow_chance
        return self._dice.uniform(0, 2 if is_slow else usual)

    def _after(self, seconds, action):
        heapq.heappush(self._events, (self._now + seconds, next(self._order), action))

    def _run_until(self, time):
        self._send_webhooks()
        while self._events and self._events[0][0] <= time:
            due, _, action = heapq.heappop(self._events)
            self._now = max(self._now, due)
            self.lag.end_if_due()
            action()
            self._send_webhooks()
        self._now = max(self._now, time)

    def _send_webhooks(self):
        webhooks = self.github.webhooks
        taken, webhooks.held = webhooks.held, []
        for webhook in taken:
            for delay in faults.delays_of_webhook(self, self._dice, self._lose):
                self._after(delay, partial(self._deliver, webhook))

    def _deliver(self, webhook):
        self._tell(f"webhook {webhook.event} {webhook.action or ''}")
        self.github.webhooks.deliver([webhook])

    def _continue(self, story):
        before = self.record.counts.copy()
        pause = next(story, None)
        if steps := self.record.counts - before:
            self._tell(f"STORY {', '.join(steps)}")
        if pause is None:
            self._after(faults.MOST_DELAY_SECONDS, self._calm)
        else:
            self._after(pause, partial(self._continue, story))

    def _calm(self):
        self._is_calm = True

    def _run_job(self, job, workflow_id):
        if self._jobs_running == MOST_JOBS_AT_ONCE:
            self._after(0.1, partial(self._run_job, job, workflow_id))
            return
        self._tell(f"job {job}")
        reader, self.record.reader = self.record.reader, workflow_id
        self._jobs_running += 1
        try:
            self._host.workflows.run(job, workflow_id)
        except Killed:
            self._tell(f"  {KILL}")
            self._after(TAKEOVER_SECONDS, self._host.service.queue.heal)
        finally:
            self._jobs_running -= 1
            self.record.reader, self._may_have_timers = reader, True

    def _fire_timers(self):
        if self._may_have_timers:
            with self.database.reading() as session:
                self._next_timer = session.exec(select(func.min(JobRow.due_at))).one()
            self._may_have_timers = False
        if self._next_timer and self._next_timer <= self.github.clock.now():
            self._host.service.queue.release_due()
        self._after(1, self._fire_timers)

    def _sweep(self):
        self._host.service.sweep()
        self._after(SWEEP_SECONDS, self._sweep)

    def _settle(self):
        """Until every gate has stayed right for a while: in one schedule of five, a whole sweep."""
        steady = SWEEP_SECONDS + 2 if self._dice.random() < 0.2 else GRACE_SECONDS / 2
        right_since = began = self._now
        while self._now - right_since < steady and self._now - began < SETTLE_SECONDS:
            if any(checks.wrong_gates(self)) or any(checks.lost_artifacts(self)):
                right_since = self._now
            self._run_until(self._now + 1)

    def _tell(self, line):
        self._trace(f"{self._now:7.2f} {'    ' * max(0, self._jobs_running - 1)}{line}")


def play(seed, host, trace=None):
    """Returns the schedule after its end."""
    with GitHub() as github:
        github.webhooks.hold()
        schedule = Schedule(seed, github, host, trace)
        # In half of the schedules each delivery is a crowd, and waits in the inbox for its job.
        crowd = schedule.dice("intake").choice((1, intake.CROWD))
        with (
            patch.multiple(intake, CROWD=crowd, CROWD_SECONDS=math.inf),
            host.serving(schedule, start_grace_seconds=GRACE_SECONDS, sweep_seconds=SWEEP_SECONDS),
        ):
            schedule.play()
    return schedule


def breaches_of(schedule):
    """Ask before the next schedule is played, which empties the database."""
    promises = checks.SHARED_PROMISES.items()
    return [(promise, line) for promise, check in promises for line in check(schedule)]
