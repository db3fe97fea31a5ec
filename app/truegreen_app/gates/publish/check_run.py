"""Keeps a commit's check run equal to its verdict, in as few writes as possible."""

from dataclasses import dataclass
from typing import Any

from truegreen_app.github.checks import CheckRun
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import GitHubError, NotFoundError
from truegreen_app.settings import Settings
from truegreen_app.store.columns import digest
from truegreen_app.store.database import Database
from truegreen_app.store.gates.gates import AnyGate, Claim, Gate
from truegreen_app.store.ledger.ledger import ledger_head
from truegreen_core.history.chain import ChainHead
from truegreen_core.verdict.check_run import CHECK_NAME, CheckRunContent, render_check_run
from truegreen_core.verdict.verdict import Verdict


class OvertakenError(Exception):
    """A later evaluation began during the write, so this one may have landed on top of its own."""


@dataclass(frozen=True)
class _Shown:
    """The check run that GitHub's merge box reads."""

    id: int | None = None
    completed: bool = False
    digest: str | None = None


@dataclass(frozen=True)
class Publisher:
    database: Database
    client: RepositoryClient
    app_id: int
    settings: Settings
    name: str = CHECK_NAME

    def shows(self, gate: Gate, verdict: Verdict) -> bool:
        return not gate.in_doubt and self.last_wrote(gate, verdict)

    def last_wrote(self, gate: Gate, verdict: Verdict) -> bool:
        return gate.shown_digest == _digest(self._render(verdict))

    def publish(self, claim: Claim[AnyGate], verdict: Verdict) -> None:
        content = self._render(verdict)
        with self.database.reading() as session:
            gate = claim.gate(session)
        shown = _Shown(gate.check_run_id, gate.check_run_completed, gate.shown_digest)
        if gate.in_doubt:
            shown = self._read_check_run(gate, content)
        elif shown.digest == _digest(content):
            return
        if shown.digest != _digest(content):
            head = self._set_in_doubt(claim)
            if head is None:
                return
            body = _body(self.name, self._render(verdict, _footer(head)), _digest(content))
            if address := self.settings.public_url:
                pages = "commits" if self.name == CHECK_NAME else "releases"
                body["details_url"] = f"{address}/repos/{self.client.id}/{pages}/{claim.head_sha}"
            try:
                run = self._write(shown, claim.head_sha, body)
            except GitHubError:
                self._keep_in_doubt(claim)
                raise
            shown = _Shown(run.id, run.status == "completed", _digest(content))
        self._remember(claim, shown)

    def _render(self, verdict: Verdict, footer: str = "") -> CheckRunContent:
        return render_check_run(verdict, manual_url=self.settings.findings_url, footer=footer)

    def _read_check_run(self, gate: Gate, wanted: CheckRunContent) -> _Shown:
        """Each write names its content in `external_id`, so GitHub tells which one it applied."""
        runs = self.client.checks.list_on(gate.head_sha, name=self.name, app_id=self.app_id)
        if not runs or runs[-1].id < (gate.check_run_id or 0):
            return _Shown()
        newest = runs[-1]
        # GitHub itself ends a run that has been unfinished for two weeks.
        is_intact = newest.conclusion == wanted.conclusion
        completed = newest.status == "completed"
        return _Shown(newest.id, completed, newest.external_id if is_intact else None)

    def _set_in_doubt(self, claim: Claim[AnyGate]) -> ChainHead | None:
        """Commits `in_doubt` first, so that after a crash the check run is read before a write."""
        with self.database.writing() as session:
            gate = claim.lock(session)
            if gate is None:
                return None
            gate.in_doubt = True
            return ledger_head(session, claim.repository_id)

    def _write(self, shown: _Shown, head_sha: str, body: dict[str, Any]) -> CheckRun:
        # GitHub accepts an update to a completed run, and may go on showing the old result.
        if shown.id and not shown.completed:
            try:
                return self.client.checks.update(shown.id, body)
            except NotFoundError:
                pass
        return self.client.checks.create({"head_sha": head_sha, **body})

    def _keep_in_doubt(self, claim: Claim[AnyGate]) -> None:
        """A failed write may have landed all the same, on top of a later evaluation's."""
        with self.database.writing() as session:
            gate = claim.gate(session, locked=True)
            if gate.generation != claim.generation:
                gate.generation, gate.in_doubt = gate.generation + 1, True

    def _remember(self, claim: Claim[AnyGate], shown: _Shown) -> None:
        with self.database.writing() as session:
            gate = claim.gate(session, locked=True)
            is_latest = gate.generation == claim.generation
            if is_latest:
                gate.check_run_id, gate.check_run_completed = shown.id, shown.completed
                gate.shown_digest = shown.digest
            else:
                # This ends the later claim too, which would otherwise clear `in_doubt`.
                gate.generation += 1
            gate.in_doubt = not is_latest
        if not is_latest:
            raise OvertakenError


def published_content(gate: Gate, verdict: Verdict, settings: Settings) -> CheckRunContent | None:
    """The verdict as its check run shows it, or None unless GitHub has taken that very text."""
    content = render_check_run(verdict, manual_url=settings.findings_url)
    return content if gate.shown_digest == _digest(content) else None


def _digest(content: CheckRunContent) -> str:
    return digest(content.model_dump_json().encode())


def _footer(head: ChainHead) -> str:
    """Published outside the database, the head shows if the ledger is later rewritten or cut."""
    return f"<sub>Ledger entry {head.sequence}: `{head.hash}`</sub>"


def _body(name: str, content: CheckRunContent, external_id: str) -> dict[str, Any]:
    body: dict[str, Any] = {
        "name": name,
        "external_id": external_id,
        "status": content.status,
        "output": content.model_dump(include={"title", "summary", "text"}),
    }
    if content.conclusion:
        body["conclusion"] = content.conclusion
        body["actions"] = [button.model_dump() for button in content.buttons]
    return body
