"""The runs of `ci.yml` for one pull request on one head, or for one merge group."""

from typing import NamedTuple

from tests.soak.record import BLOCKED, PROVEN, PULL, RUNS, WAITING, Condition, Place
from tests.support.scenarios import POLICY

JOBS = ["test", "lint"]


class Ending(NamedTuple):
    test: str = "success"
    lint: str = "success"
    receipt: str | None = "pass"


GREEN = Ending()
JOB_FAULTS = {
    "test fails": Ending(test="failure", receipt="fail"),
    "lint fails": Ending(lint="failure"),
    "cancelled": Ending("cancelled", "cancelled", None),
}
RECEIPT_FAULTS = {
    "green with no tests": Ending(receipt="zero_tests"),
    "green over a failed test": Ending(receipt="fail"),
    "green with no receipt": Ending(receipt=None),
}


class Ci:
    def __init__(self, story, subject, *, before=BLOCKED):
        """`before` is what the head deserves while no run has started."""
        self._story, self._subject, repository = story, subject, story.repository
        self._uses_action = bool(repository.objects.find(repository.tip(), POLICY))
        self.green = Condition(Place(RUNS, repository.id, subject.head), before)
        self.on_its_base = Condition(
            Place(PULL, repository.id, getattr(subject, "number", 0)), PROVEN
        )
        self.conditions = [self.green, self.on_its_base]
        self.gate = self.run = None
        self.is_stale = False

    def start(self, what="run", **options):
        with self._story.step():
            self.run, self.is_stale = self._subject.start_run("ci.yml", JOBS, **options), False
            self._note(what, WAITING)

    def rerun(self, *, only_failed):
        story = self._story
        with story.step():
            story.rerun(self.run, only_failed=only_failed)
            what = "re-run of failed jobs" if only_failed else "re-run"
            self._note(what, BLOCKED if self.is_stale else WAITING)
            if not only_failed:
                story.record.left_as_artifacts.pop(self.gate, None)

    def lose_base(self):
        """Call it in the step that changes the base."""
        self.is_stale = True
        self._story.note(self.on_its_base, "base change", BLOCKED)
        self._story.record.left_as_artifacts.pop(self.gate, None)

    def finish(self, green=0.6):
        story, run = self._story, self.run
        if run.status == "completed":
            return
        yield story.dice.random()
        running = [job.name for job in run.jobs if job.status != "completed"]
        what, ending = self._choose_ending(running, green)
        left = None
        if self._uses_action and "test" in running and ending.receipt:
            # A fork has no token. A stale run tests a merge that the App rightly refuses.
            may_post = not (self.is_stale or getattr(self._subject, "is_fork", False))
            left = yield from story.hand_in(run.job("test"), ending.receipt, may_post=may_post)
        with story.step():
            run.finish({name: getattr(ending, name) for name in running})
            self._note(what, PROVEN if ending == GREEN and not self.is_stale else BLOCKED)
            if left and self.gate and not self.is_stale:
                story.record.left_as_artifacts[self.gate] = left

    def _note(self, what, state):
        self._story.note(self.green, what, state)
        if self.on_its_base.state != PROVEN:  # until a run on the new base has passed
            self._story.note(self.on_its_base, "", state)

    def _choose_ending(self, running, green):
        """A job that was carried over had passed, and so can no longer go wrong."""
        faults = JOB_FAULTS | (RECEIPT_FAULTS if self._uses_action else {})
        if running != JOBS:
            faults = {f"{running[0]} fails": JOB_FAULTS[f"{running[0]} fails"]}
        fault = self._story.dice.choice(sorted(faults.items()))
        return ("green", GREEN) if self._story.chance(green) else fault
