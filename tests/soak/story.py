"""What all stories are made of. `play` is a generator that yields the seconds to pause for."""

from contextlib import contextmanager, suppress

import httpx

from tests.soak.record import Gate
from tests.support import submissions

POST_TRIES = 3
# GitHub's times are in whole seconds, so changes whose order matters are a second apart.
TICK = 1.05
PATIENCE_SECONDS = 40


class Story:
    def __init__(self, world, repository, number, dice):
        self.world, self.record, self.dice = world, world.record, dice
        self.repository, self.number = repository, number
        self._pushes = 0
        self._emitted_before = 0

    @contextmanager
    def step(self):
        """A change and its notes in the record are one atomic step, which a list may not show."""
        webhooks = self.world.github.webhooks
        with webhooks.after_change():
            self.world.lag.may_begin(self.repository)
            self._emitted_before = len(webhooks.emitted)
            yield

    def note(self, condition, what, state):
        emitted = self.world.github.webhooks.emitted[self._emitted_before :]
        self.record.note(condition, what, state, emitted)

    def watch(self, check, sha, name, conditions, **options):
        """From now on the record judges this check on this commit."""
        name = f"{self.repository.full_name} {name} at {sha[:10]}"
        gate = Gate(name, conditions, lambda: self.repository.check(sha, check), **options)
        self.record.gates[check, sha] = gate
        return gate

    def chance(self, share):
        return self.dice.random() < share

    def new_file(self):
        self._pushes += 1
        return {f"src/change_{self.number}.py": f"version = {self._pushes}\n"}

    def linger(self, gate):
        """Sometimes act while the App is still judging, and sometimes after its verdict."""
        if self.chance(0.6):
            yield from self.await_verdict(gate)
        yield TICK + self.dice.random() / 2

    def await_verdict(self, gate):
        deadline = self.world.now() + PATIENCE_SECONDS
        while not gate.is_right and self.world.now() < deadline:
            yield 0.2

    def rerun(self, run, *, only_failed):
        # A re-run moves the simulator's clock on, but the App's does not move with it.
        run.github.clock.advance(-1)
        run.rerun_failed() if only_failed else run.rerun()

    def hand_in(self, job, outcome, *, may_post=True):
        """As the Action does: by OIDC if the job has a token and the App answers, else a file.

        Returns the receipt's id if it went as a file.
        """
        receipt_id = self.dice.randbytes(16).hex()
        receipt = submissions.receipt_of(
            job, outcome, check="unit", id=receipt_id, variant=job.name
        )
        sent = submissions.submission(job, receipt)
        is_posted = self.chance(0.5) and may_post and (yield from self._post(job, sent))
        with self.step():
            self.record.counts["receipt by OIDC" if is_posted else "receipt by artifact"] += 1
            if is_posted:
                self.record.acknowledged_receipts.add(receipt_id)
                return None
            submissions.upload(job, sent)
        return receipt_id

    def _post(self, job, sent):
        for _ in range(POST_TRIES):
            with suppress(httpx.TransportError):
                reply = submissions.post(self.world, job, sent)
                if reply.is_success:
                    return True
                if reply.status_code not in (429, 502, 503):
                    self.world.problems.append(f"A true receipt got {reply.text}")
                    return False
            yield 0.5
        return False
