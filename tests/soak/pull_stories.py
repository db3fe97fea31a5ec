"""What happens to a pull request: by itself, from a fork, beside a twin, or in the merge queue."""

from tests.soak.ci import JOBS, Ci
from tests.soak.record import BLOCKED, CHECK, EITHER, PROVEN, REVIEWS, WAITING, Condition, Place
from tests.soak.story import TICK, Story

BASES = ("main", "next")
CI_FILE = ".github/workflows/ci.yml"
MOST_CHANGES = 3


class PlainPull(Story):
    may_merge = True

    def play(self):
        self.open()
        yield from self.start_run()
        for _ in range(self.dice.randint(0, MOST_CHANGES)):
            yield from self.ci.finish()
            yield from self.linger(self.gate)
            yield from self.dice.choice(self.changes())()
        yield from self.end()

    def changes(self):
        return [self.push, self.push_during_run, self.repeat, self.repeat, self.change_base]

    def open(self, files=None, **options):
        with self.step():
            self.pull = self.repository.open_pull_request(
                self.new_file() | (files or {}), **options
            )
            self.approvals = []
            self.new_head("opened")

    def new_head(self, what):
        pull, sha = self.pull, self.pull.head
        self.ci = Ci(self, pull)
        conditions = [*self.ci.conditions, *self.approvals]
        self.gate = self.ci.gate = self.watch(
            CHECK, sha, f"#{pull.number}", conditions, is_open=lambda: _has_head(pull, sha)
        )
        self.note(self.ci.green, what, BLOCKED)

    def start_run(self):
        self.ci.start()
        yield 0

    def push(self):
        with self.step():
            self.pull.push(self.new_file())
            self.new_head("push")
        yield from self.start_run()

    def push_during_run(self):
        """The former head's run ends after the push, and must prove nothing about the new one."""
        yield from self.push()
        former = self.ci
        yield from self.push()
        yield from former.finish()

    def repeat(self):
        self.ci.rerun(only_failed=self.chance(0.5) and bool(self.ci.run.failed_jobs()))
        yield 0

    def change_base(self):
        with self.step():
            self.pull.change_base(next(base for base in BASES if base != self.pull.base))
            self.ci.lose_base()
        if self.chance(0.6):
            yield from self.linger(self.gate)
            yield from self.start_run()

    def end(self):
        roll = self.dice.random()
        if roll < 0.1 and not self.ci.is_stale:
            return  # its run never ends
        yield from self.ci.finish()
        if roll > 0.85 and self.may_merge and not self.gate.objections:
            yield from self.linger(self.gate)
            with self.step():
                self.pull.merge("squash")
                self.note(self.ci.green, "merged", PROVEN)
        elif roll > 0.8:
            yield from self.linger(self.gate)
            with self.step():
                self.pull.push(self.new_file())
                self.new_head("push that starts no run")


class ForkPull(PlainPull):
    def open(self):
        super().open(fork=True, branch=f"fork-{self.number}")
        self.record.counts["fork"] += 1

    def start_run(self):
        if self.chance(0.5):
            self.ci.start()
            return
        self.ci.start("run awaits a maintainer", awaiting_approval=True)
        yield TICK + 3 * self.dice.random()
        with self.step():
            self.ci.run.approve(JOBS)
            self.note(self.ci.green, "run allowed", WAITING)


class WeakeningPull(PlainPull):
    """It changes what `lint` runs, so it passes only while a maintainer's approval stands."""

    may_merge = False  # the other stories share its base

    def open(self, **options):
        weakened = self.repository.read(CI_FILE).decode().replace('"make"', '"true"')
        with self.step():
            super().open({CI_FILE: weakened}, **options)
            self.approval = Condition(Place(REVIEWS, self.repository.id, self.pull.number), BLOCKED)
            self.approvals.append(self.approval)
            self.gate.conditions.append(self.approval)

    def changes(self):
        return [self.push, self.repeat, self.change_base, self.change_mind, self.change_mind]

    def end(self):
        yield from self.ci.finish(green=0.9)
        for _ in range(self.dice.randint(2, 3)):
            yield from self.linger(self.gate)
            yield from self.change_mind()

    def change_mind(self):
        with self.step():
            if self.approval.state != PROVEN:
                self.review = self.pull.review()
                self.note(self.approval, "approved", PROVEN)
            elif self.chance(0.6):
                self.review.dismiss()
                self.note(self.approval, "approval dismissed", BLOCKED)
            else:
                self.pull.review("changes_requested")
                self.note(self.approval, "changes requested", BLOCKED)
        yield 0


class TwinPulls(PlainPull):
    """One branch is proposed to two bases. Their one head has one check."""

    def play(self):
        self.open()
        self.ci.start()
        if self.chance(0.5):
            yield from self.ci.finish()
        yield from self.linger(self.gate)
        with self.step():
            twin = self.repository.open_pull_request(branch=self.pull.branch, base=BASES[1])
            twins_ci = Ci(self, twin, before=PROVEN)
            self.gate.conditions += twins_ci.conditions
            twins_ci.start("twin")
        pairs = self.dice.sample([(self.pull, self.ci), (twin, twins_ci)], 2)
        for _, ci in pairs:
            yield from ci.finish()
        if self.chance(0.7):
            yield from self.linger(self.gate)
            yield from self._close_one(*self.dice.sample(pairs, 2))

    def _close_one(self, closed, kept):
        (self.pull, self.ci), sha = kept, self.pull.head
        with self.step():
            closed[0].close()
            self.gate.is_open = lambda: _has_head(kept[0], sha)
            self.record.left_as_artifacts.pop(self.gate, None)
            # GitHub does not say for which of the two a run was.
            self.note(closed[1].green, "twin closed", EITHER)
        if self.chance(0.3):
            yield from self.linger(self.gate)
            yield from self.push()
            yield from self.ci.finish()


class QueuedPull(WeakeningPull):
    """An approved pull request waits in the queue, where its proof can still end."""

    def play(self):
        base = f"queue-{self.number}"  # so that no other story's group is ahead of this one
        self.repository.create_branch(base)
        self.open(base=base)
        self.gate.shares_reads = True
        self.ci.start()
        yield from self.change_mind()
        yield from self.ci.finish(green=1)
        yield from self.await_verdict(self.gate)
        self._enqueue()
        changes = [self.change_mind, self._repeat_on_pull, self._repeat_on_group, self._queue_again]
        for _ in range(self.dice.randint(1, MOST_CHANGES)):
            if self.chance(0.7):
                yield from self.groups_ci.finish(green=0.8)
            yield from self.linger(self.groups_ci.gate)
            yield from self.dice.choice(changes)()
        yield from self.groups_ci.finish(green=0.8)
        if self.chance(0.3) and not self.groups_ci.gate.objections:
            yield from self.await_verdict(self.groups_ci.gate)
            with self.step():
                self.group.merge()
                self.note(self.groups_ci.green, "merged", PROVEN)

    def _enqueue(self):
        with self.step():
            group = self.group = self.repository.enqueue(self.pull)
            ci = self.groups_ci = Ci(self, group)
            ci.gate = self.watch(
                CHECK,
                group.head,
                f"group of #{self.pull.number}",
                [*ci.conditions, *self.gate.conditions],
                is_open=lambda: group in self.repository.merge_groups,
                shares_reads=True,
            )
            ci.start("merge group")

    def _queue_again(self):
        with self.step():
            self.group.destroy()
        yield TICK
        self._enqueue()

    def _repeat_on_group(self):
        yield from self.groups_ci.finish()
        yield TICK
        self.groups_ci.rerun(only_failed=False)

    def _repeat_on_pull(self):
        yield from self.repeat()
        yield from self.ci.finish(green=0.3)


def _has_head(pull, sha):
    return pull.is_open and pull.head == sha
