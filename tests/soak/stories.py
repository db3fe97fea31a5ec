"""What happens to one pull request. Each change and its note in the record are one atomic step."""

import time
from contextlib import suppress
from typing import NamedTuple

import httpx

from tests.soak.record import BLOCKED, CHECK, PROVEN, PULL, WAITING
from tests.support import submissions
from tests.support.scenarios import POLICY, workflow

BASES = ("main", "next")
ACTION_STEP = {"uses": "acme/truegreen@v1", "with": {"run": "pytest"}}
MOST_CHANGES = 3
POST_TRIES = 3
# GitHub's times are in whole seconds, so changes whose order matters are a second apart.
TICK = 1.05
PATIENCE_SECONDS = 40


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


def create_repository(github, number):
    """Two repositories share an installation, and two in three use the Action."""
    files = workflow(on=["pull_request"], test={}, lint={})
    if number % 3 != 2:
        with_action = workflow(on=["pull_request"], test={"steps": [ACTION_STEP]}, lint={})
        files = submissions.FILES | with_action
    repository = github.create_repository(f"org-{number // 2}/project-{number}", files)
    repository.create_branch("next")
    repository.commit("next", {"src/next.py": "ahead = True\n"})
    return repository


class Story:
    def __init__(self, world, repository, number, dice):
        self._world, self._record, self._dice = world, world.record, dice
        self._repository, self._number = repository, number
        self._uses_action = bool(repository.objects.find(repository.tip(), POLICY))
        self._step = world.github.webhooks.after_change
        self._pushes = 0
        self._pull = self._commit = self._run = None
        self._is_stale = False

    def play(self):
        with self._step():
            self._pull = self._repository.open_pull_request(self._new_file())
            self._commit = self._record.new_head(self._pull, "opened")
        self._start_run()
        changes = [self._push, self._push_during_run, self._rerun, self._rerun, self._change_base]
        for _ in range(self._dice.randint(0, MOST_CHANGES)):
            self._finish()
            self._linger()
            self._dice.choice(changes)()
        self._end()

    def _end(self):
        roll = self._dice.random()
        if roll < 0.1 and not self._is_stale:
            return  # its run never ends
        self._finish()
        if roll > 0.85 and self._commit.deserves == PROVEN:
            self._linger()
            with self._step():
                self._pull.merge("squash")
                self._record.note(self._commit, "merged", PROVEN)
        elif roll > 0.8:
            self._linger()
            with self._step():
                self._pull.push(self._new_file())
                self._record.new_head(self._pull, "push that starts no run")

    def _new_file(self):
        self._pushes += 1
        return {f"src/change_{self._number}.py": f"version = {self._pushes}\n"}

    def _linger(self):
        """Sometimes act while the App is still judging, and sometimes after its verdict."""
        if self._dice.random() < 0.6:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not self._is_judged() and time.monotonic() < deadline:
                self._world.sleep(0.2)
        self._world.sleep(TICK + self._dice.random() / 2)

    def _is_judged(self):
        with self._step():
            check = self._pull.check(CHECK)
        return check is not None and check.state == self._commit.deserves

    def _start_run(self):
        with self._step():
            self._run, self._is_stale = self._pull.start_run("ci.yml", ["test", "lint"]), False
            self._record.note(self._commit, "run", WAITING)

    def _push(self):
        with self._step():
            self._pull.push(self._new_file())
            self._commit = self._record.new_head(self._pull, "push")
        self._start_run()

    def _push_during_run(self):
        """The former head's run ends after the push, and must prove nothing about the new one."""
        self._push()
        former = self._commit, self._run
        self._push()
        self._finish_run(*former)

    def _rerun(self):
        run = self._run
        only_failed = bool(run.failed_jobs()) and self._dice.random() < 0.5
        with self._step():
            # A re-run moves the simulator's clock on, but the replicas read the real one.
            run.github.clock.advance(-1)
            run.rerun_failed() if only_failed else run.rerun()
            what = "re-run of failed jobs" if only_failed else "re-run"
            self._record.note(self._commit, what, BLOCKED if self._is_stale else WAITING)
            if not only_failed:
                self._record.left_as_artifacts.pop(self._commit, None)

    def _change_base(self):
        with self._step():
            self._pull.change_base(next(base for base in BASES if base != self._pull.base))
            self._is_stale = True
            self._record.note(self._commit, "base change", BLOCKED, PULL)
            self._record.left_as_artifacts.pop(self._commit, None)
        if self._dice.random() < 0.6:
            self._linger()
            self._start_run()

    def _finish(self):
        if self._run.status != "completed":
            self._finish_run(self._commit, self._run)

    def _finish_run(self, commit, run):
        self._world.sleep(self._dice.random())
        running = [job.name for job in run.jobs if job.status != "completed"]
        what, ending = self._choose_ending(running)
        if self._uses_action and "test" in running and ending.receipt:
            self._hand_in(commit, run.job("test"), ending.receipt)
        with self._step():
            run.finish({name: getattr(ending, name) for name in running})
            proves = ending == GREEN and not self._is_stale
            self._record.note(commit, what, PROVEN if proves else BLOCKED)

    def _choose_ending(self, running):
        """A job that was carried over had passed, and so can no longer go wrong."""
        faults = JOB_FAULTS | (RECEIPT_FAULTS if self._uses_action else {})
        if running != ["test", "lint"]:
            faults = {f"{running[0]} fails": JOB_FAULTS[f"{running[0]} fails"]}
        fault = self._dice.choice(sorted(faults.items()))
        return ("green", GREEN) if self._dice.random() < 0.6 else fault

    def _hand_in(self, commit, job, outcome):
        """As the Action does: by OIDC if the job has a token and the App answers, else a file."""
        receipt = submissions.receipt_of(job, outcome, check="unit")
        sent = submissions.submission(job, receipt)
        has_token = self._dice.random() < 0.5
        # A stale run tests a merge with the former base, which the App rightly refuses.
        if has_token and not self._is_stale and self._post(commit, job, sent):
            with self._step():
                self._record.acknowledged_receipts.add(receipt.id)
                self._record.counts["receipt by OIDC"] += 1
            return
        with self._step():
            submissions.upload(job, sent)
            self._record.counts["receipt by artifact"] += 1
            if not self._is_stale:
                self._record.left_as_artifacts[commit] = receipt.id

    def _post(self, commit, job, sent):
        for _ in range(POST_TRIES):
            with suppress(httpx.TransportError):
                reply = submissions.post(self._world, job, sent)
                if reply.is_success:
                    return True
                if reply.status_code not in (429, 502, 503):
                    self._world.problems.append(f"A true receipt for {commit} got {reply.text}")
                    return False
            self._world.sleep(0.5)
        return False
