"""A change lands on the default branch, whose run tests it in two legs, and it is shipped."""

from tests.soak.record import (
    BLOCKED,
    CHECK,
    PROVEN,
    RELEASE_CHECK,
    RUNS,
    WAITING,
    Condition,
    Gate,
    Place,
)
from tests.soak.story import TICK, Story

LEGS = ("test (linux)", "test (mac)")
# The job's conclusion, and its receipt.
GREEN = ("success", "pass")
LEG_FAULTS = {
    "leg fails": ("failure", "fail"),
    "leg is green over a failed test": ("success", "fail"),
    "leg is green with no tests": ("success", "zero_tests"),
}


class Shipment(Story):
    def play(self):
        self.gates = []
        yield from self._land()
        # A commit of documents alone starts no run, and rests on its parent's.
        is_docs = self.shipped != self.run.trigger.sha
        steps = [self._finish_leg, self._finish_leg]
        for ship in self.dice.sample([self._tag, self._deploy], self.dice.choice((1, 2, 2))):
            steps.insert(len(steps) if is_docs else self.dice.randint(0, len(steps)), ship)
        if not is_docs and self.chance(0.4):
            steps += [self._repeat, self._finish_leg, self._deploy, self._finish_leg]
        for step in steps:
            if self.gates and self.chance(0.5):
                yield from self.await_verdict(self.gates[-1])
            yield TICK * self.dice.random()
            yield from step()

    def _land(self):
        """Through a pull request that proved the same inputs, or by a push."""
        repository, pull = self.repository, None
        if self.chance(0.5):
            pull = yield from self._prove_pull()
        with self.step():
            sha = pull.merge("squash") if pull else repository.commit("main", self.new_file())
            self.run = repository.start_run("ci.yml", LEGS, sha=sha)
            # Until the run is listed, the pull request's pass may be reused.
            before = PROVEN if pull else WAITING
            self.legs = {leg: Condition(Place(RUNS, repository.id, sha), before) for leg in LEGS}
            for leg, what in zip(LEGS, ("merged" if pull else "pushed to main", ""), strict=True):
                self.note(self.legs[leg], what, WAITING)
            self.shipped = sha
            if self.chance(0.3):
                self.shipped = repository.commit("main", {f"docs/{self.number}.md": "Read me.\n"})
                self.note(self.legs[LEGS[0]], "documents follow", WAITING)

    def _prove_pull(self):
        with self.step():
            pull = self.repository.open_pull_request(self.new_file())
            run = pull.start_run("ci.yml", LEGS)
            green = Condition(Place(RUNS, self.repository.id, pull.head), WAITING)
            name = f"#{pull.number}"
            gate = self.watch(CHECK, pull.head, name, [green], is_open=lambda: pull.is_open)
        for job in run.jobs:
            yield from self.hand_in(job, "pass")
        with self.step():
            run.finish()
            self.note(green, "green", PROVEN)
        yield from self.linger(gate)
        return pull

    def _finish_leg(self):
        running = [job for job in self.run.jobs if job.status != "completed"]
        job = self.dice.choice(running)
        fault = self.dice.choice(sorted(LEG_FAULTS.items()))
        what, (conclusion, outcome) = ("leg is green", GREEN) if self.chance(0.7) else fault
        leg = self.legs[job.name]
        with self.step():  # the receipt can arrive before its job has ended
            self.note(leg, "", PROVEN if outcome == "pass" else BLOCKED)
        yield from self.hand_in(job, outcome)
        with self.step():
            job.finish(conclusion)
            if len(running) == 1:
                self.run.finish()
            self.note(leg, what, leg.state)

    def _repeat(self):
        yield TICK
        with self.step():
            self.rerun(self.run, only_failed=False)
            for leg, what in zip(LEGS, ("re-run", ""), strict=True):
                self.note(self.legs[leg], what, WAITING)

    def _tag(self):
        with self.step():
            self.repository.tag(f"v{self.number}", self.shipped)
            legs = list(self.legs.values())
            gate = self.watch(RELEASE_CHECK, self.shipped, "release", legs, shares_reads=True)
            self._begin(gate, "tag")
        yield 0

    def _deploy(self):
        with self.step():
            options = {"sha": self.shipped, "event": "workflow_dispatch"}
            run = self.repository.start_run("deploy.yml", **options)
            run.add_job("deploy")
            deployment = run.request_deployment()
            name = f"{self.repository.full_name} deployment of {self.shipped[:10]}"
            legs = list(self.legs.values())
            gate = Gate(name, legs, lambda: deployment.state, is_final=True, shares_reads=True)
            self.record.gates[run.id] = gate
            self._begin(gate, "deployment")
        yield 0

    def _begin(self, gate, what):
        self.gates.append(gate)
        self.note(gate.conditions[0], what, gate.conditions[0].state)
