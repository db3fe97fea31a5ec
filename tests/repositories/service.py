"""The real service in this thread, with one simulated GitHub and no faults."""

from collections import deque
from contextlib import contextmanager, nullcontext

from tests.soak.in_process import InProcess
from truegreen_app.store.gates.verdicts import latest_verdict
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_simulator.github import GitHub

GRACE_SECONDS = 300
# The gate heals the loss of any webhook, and those of jobs would take most of the time.
DELIVERED = {("installation", "created"), ("pull_request", "opened"), ("workflow_run", "completed")}


@contextmanager
def serving(host: InProcess):
    with GitHub() as github:
        github.webhooks.hold()
        gate = Gate(host, github)
        with host.serving(gate, start_grace_seconds=GRACE_SECONDS):
            yield gate


class Gate:
    def __init__(self, host, github):
        self.github, self._host, self._queued = github, host, deque()

    def on_enqueue(self, job, workflow_id):
        self._queued.append((job, workflow_id))

    def web_request(self):
        return nullcontext()

    def github_call(self, _request):
        return nullcontext()

    def settle(self):
        webhooks = self.github.webhooks
        taken, webhooks.held = webhooks.held, []
        webhooks.deliver([each for each in taken if (each.event, each.action) in DELIVERED])
        self._work()

    def judge(self, pull):
        """The verdict and the published check, once time alone can change them no more."""
        self.settle()
        if self._verdict(pull).recheck_at:
            self.github.clock.advance(GRACE_SECONDS + 1)
            self._host.service.queue.release_due()
            self._work()
        return self._verdict(pull), pull.check(CHECK_NAME)

    def _work(self):
        while self._queued:
            self._host.workflows.run(*self._queued.popleft())
        if crashes := self._host.crashes():
            raise ExceptionGroup("The service crashed", crashes)

    def _verdict(self, pull):
        with self._host.service.database.reading() as session:
            return latest_verdict(session, pull.repository.id, pull.head).verdict
