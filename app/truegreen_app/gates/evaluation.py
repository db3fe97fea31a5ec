"""One evaluation of any gate: claim, gather and decide, confirm, record, publish."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

import structlog
from sqlmodel import Session

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun, NotYetError, Transaction
from truegreen_app.gates.publish import notices
from truegreen_app.gates.publish.check_run import OvertakenError, Publisher
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import (
    GitHubError,
    OnlyWritesLeftError,
    RateLimitedError,
    RejectedError,
)
from truegreen_app.store.gates.gates import AnyGate, claim_gate
from truegreen_core.verdict.verdict import State, Verdict

log = structlog.get_logger()

PASSES = (State.PROVEN, State.UNGATED, State.OVERRIDDEN)
# Failures in a row after which the check says so. A pass that cannot be renewed goes sooner.
FAILURES_TO_WITHDRAW = 2
FAILURES_TO_EXPLAIN = 4
# After so many readings that could not be confirmed, GitHub's API is taken to lag.
MOST_READINGS = 2


@dataclass
class Judgement:
    verdict: Verdict
    is_behind: bool  # GitHub's API lags behind its webhooks


Judged = TypeVar("Judged", bound=Judgement)


class BehindError(NotYetError):
    def __init__(self) -> None:
        super().__init__("GitHub's API is behind its webhooks.")


class Evaluation(ABC, Generic[AnyGate, Judged]):
    """A gate supplies the abstract steps. `self.gate` is its row as it was when claimed."""

    def __init__(
        self, context: Context, client: RepositoryClient, background_run: BackgroundRun
    ) -> None:
        self.context, self.client, self.background_run = context, client, background_run
        with context.queue.transaction() as transaction:
            self.gate = self.lock_gate(transaction)
            self.claim = claim_gate(self.gate, transaction.now)
        name, app_id = self.check_name(), context.github.app_id
        self.publisher = (
            Publisher(context.database, client, app_id, context.settings, name) if name else None
        )

    @classmethod
    def handle(cls, context: Context, background_run: BackgroundRun) -> datetime | None:
        client = context.client(background_run.job.owner_id)
        try:
            return cls(context, client, background_run)._run() if client else None
        except OvertakenError:
            return context.clock()

    @abstractmethod
    def lock_gate(self, transaction: Transaction) -> AnyGate: ...

    @abstractmethod
    def check_name(self) -> str | None:
        """None for a gate without a check run."""

    @abstractmethod
    def judge(self, earlier: Judged | None) -> Judged | None:
        """Gathers and decides, if there is anything to judge. `earlier` was not confirmed."""

    @abstractmethod
    def is_confirmed(self, judged: Judged, earlier: Judged | None) -> bool: ...

    @abstractmethod
    def save_learned(self, transaction: Transaction, gate: AnyGate, judged: Judged) -> bool:
        """False if something that was stored since the facts were read could change the verdict."""

    @abstractmethod
    def is_withheld_on_lag(self, session: Session, state: str | None) -> bool: ...

    @abstractmethod
    def takes_notice(self, session: Session, error: Exception) -> bool:
        """Whether a notice of this failure may replace what the gate shows."""

    @abstractmethod
    def save_verdict(
        self, transaction: Transaction, gate: AnyGate, verdict: Verdict, judged: Judged | None
    ) -> bool:
        """Says whether it differs from the last. A notice has no judgement."""

    @abstractmethod
    def follow_up(self, judged: Judged, shown: Verdict) -> datetime | None:
        """Runs after the check run is written, and says when to evaluate again."""

    def put_off(self, transaction: Transaction, judged: Judged) -> bool:
        """Says whether it has left this verdict to a later evaluation."""
        return False

    def _run(self) -> datetime | None:
        try:
            judged = self._judge_until_confirmed()
            if judged and judged.verdict.state is not State.WAITING:
                # A webhook that has been acknowledged may contradict what was read.
                self.context.apply_inbox(self.client.id)
            shown = self._record(judged) if judged else None
        except BehindError:
            raise
        except Exception as error:
            self._explain(error)
            raise
        again_at = None
        if judged and shown:
            self._publish(shown)
            again_at = self.follow_up(judged, shown)
        if judged and judged.is_behind:
            raise BehindError
        return again_at

    def _judge_until_confirmed(self) -> Judged | None:
        earlier = None
        for _ in range(MOST_READINGS):
            judged = self.judge(earlier)
            if judged is None or judged.is_behind or self.is_confirmed(judged, earlier):
                return judged
            earlier = judged
        if earlier:
            earlier.is_behind = True
        return earlier

    def _record(self, judged: Judged) -> Verdict | None:
        """Returns the verdict to publish, or None if a newer one is on its way."""
        with self.context.queue.transaction() as transaction:
            if (gate := self.claim.lock(transaction.session)) is None:
                return None
            if not self.save_learned(transaction, gate, judged):
                transaction.enqueue(self.background_run.job)
                return None
            if self.put_off(transaction, judged):
                return None
            if judged.is_behind and self.is_withheld_on_lag(
                transaction.session, judged.verdict.state
            ):
                return self._store(transaction, gate, notices.github_is_behind(), None)
            return self._store(transaction, gate, judged.verdict, judged)

    def _store(
        self, transaction: Transaction, gate: AnyGate, verdict: Verdict, judged: Judged | None
    ) -> Verdict:
        self._note_state(
            gate, verdict, is_new=self.save_verdict(transaction, gate, verdict, judged)
        )
        return verdict

    def _note_state(self, gate: AnyGate, verdict: Verdict, *, is_new: bool) -> None:
        if is_new:
            self.context.metrics.verdicts.labels(verdict.state).inc()
            log.info("verdict", repository=self.client.full_name, state=verdict.state.value)
        gate.state = verdict.state.value

    def _publish(self, verdict: Verdict) -> None:
        is_new = verdict.state != self.gate.state
        if self.publisher:
            is_new = not self.publisher.last_wrote(self.gate, verdict)
            try:
                self.publisher.publish(self.claim, verdict)
            except RejectedError as error:  # GitHub will never take this text, but may a notice
                self._explain(error)
                raise
        if is_new and (since := self.background_run.prompted_at):
            waited = (self.context.clock() - since).total_seconds()
            self.context.metrics.time_to_verdict.labels(verdict.state).observe(waited)

    def _explain(self, error: Exception) -> None:
        """Keeps a gate that cannot be evaluated from staying green, or silently absent."""
        is_open = self.gate.state in (*PASSES, State.REPORTED)
        if isinstance(error, RateLimitedError):
            if not (is_open and isinstance(error, OnlyWritesLeftError)):
                return
        elif self.background_run.failures + 1 < (
            FAILURES_TO_WITHDRAW if is_open else FAILURES_TO_EXPLAIN
        ):
            return
        with self.context.queue.transaction() as transaction:
            gate = self.claim.lock(transaction.session)
            if gate is None or not self.takes_notice(transaction.session, error):
                return
            notice = self._store(transaction, gate, notices.cannot_evaluate(error), None)
        if self.publisher:
            with suppress(GitHubError, OvertakenError):  # the retry writes it, or a verdict
                self.publisher.publish(self.claim, notice)
