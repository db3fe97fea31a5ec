"""Builds a long, valid history quickly: `build_history(database, 1_000_000)`.

Each pull request leaves about a dozen entries over one year, with the verdicts, facts, receipts and
synced chain that they vouch for. Rows are written in bulk, and `ledger verify` accepts them.
"""

import hashlib
import json
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache

from sqlalchemy import insert

from tests.support.evidence import evidence
from tests.support.facts import HEAD, Story
from tests.support.history import work
from truegreen_app.gather.receipts.source import Origin
from truegreen_app.store.columns import digest
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.gates.verdicts import SourceRow, VerdictRow
from truegreen_app.store.ledger.figures import FigureRow
from truegreen_app.store.ledger.labels import LabelRow
from truegreen_app.store.ledger.ledger import LedgerHeadRow, LedgerRow
from truegreen_app.store.ledger.synced import SyncedChainRow, SyncedEntryRow
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.subjects import HeadRow
from truegreen_core.gates.merge.decide import decide
from truegreen_core.history.chain import GENESIS, Entry
from truegreen_core.history.listing import labels_of, listed_commit, own_figures
from truegreen_core.history.sync_events import happening
from truegreen_core.verdict.verdict import RULES_VERSION

ENTRIES_A_WRITE = 10_000
SPAN = timedelta(days=365)
TOPICS = ("cart totals", "login retries", "search ranking", "invoice rounding", "cache expiry")


def build_history(database, events, repository_id=1, full_name="acme/shop", until=None):
    """The database is migrated, and this repository's ledger is empty."""
    builder = _Builder(repository_id, (until or datetime.now(UTC)) - SPAN, SPAN / events, events)
    number = 0
    while builder.sequence < events:
        number += 1
        builder.pull_request(number)
        if len(builder.rows[LedgerRow]) >= ENTRIES_A_WRITE:
            builder.write(database)
    builder.finish()
    builder.write(database)
    with database.writing() as session:
        if session.get(RepositoryRow, repository_id) is None:
            names = {"full_name": full_name, "default_branch": "main"}
            session.add(RepositoryRow(id=repository_id, installation_id=1, **names))


def _sha(text):
    return hashlib.sha1(text.encode()).hexdigest()


def _chained(sequence, previous, at, event):
    """For ASCII keys and whole numbers, sorted JSON is the canonical form, and far quicker."""
    stamp = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    content = {"sequence": sequence, "previous": previous, "recorded_at": stamp, "event": event}
    text = json.dumps(content, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    return content | {"hash": digest(text.encode())}


@cache
def _judged(conclusion):
    story = Story()
    if conclusion:
        story.run({"test": conclusion})
    facts = story.facts()
    stored = facts.model_dump(mode="json", exclude={"sources"}) | {"sources": sorted(facts.sources)}
    text, sources = json.dumps(stored), {}
    for made_up, content in facts.sources.items():
        blob_id = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        text, sources[blob_id] = text.replace(made_up, blob_id), content
    verdict = decide(facts)
    return verdict, verdict.model_dump_json(), text, sources


@cache
def _receipt():
    sample = evidence()
    return sample, EvidenceRow.of(0, sample, Origin()).model_dump()


_work = cache(work)


class _Builder:
    def __init__(self, repository_id, start, step, limit):
        self.repository_id, self.start, self.step, self.limit = repository_id, start, step, limit
        self.sequence, self.hash = 0, GENESIS
        self.synced = {"sequence": 0, "hash": GENESIS}
        self.chain = {"user_id": 1, "clone": "c" * 32}
        self.rows, self.figures, self.sources = defaultdict(list), Counter(), {}

    @property
    def now(self):
        return self.start + self.step * self.sequence

    def add(self, table, **values):
        self.rows[table].append(values | {"repository_id": self.repository_id})

    def write(self, database):
        with database.writing() as session:
            for table, rows in self.rows.items():
                if rows:
                    session.connection().execute(insert(table), rows)
        self.rows.clear()

    def append(self, event, number=None):
        """Returns False once the ledger is full."""
        if self.sequence == self.limit:
            return False
        at = self.now
        content = _chained(self.sequence + 1, self.hash, at, event)
        self.sequence, self.hash = content["sequence"], content["hash"]
        seen = happening(Entry(**content))
        text = json.dumps(event, ensure_ascii=False, separators=(",", ":"))
        listing = {"type": seen.type, "at": at, "commit_sha": listed_commit(seen.event)}
        self.add(LedgerRow, **content | {"event": text}, **listing, pull_request=number)
        for label, value in labels_of(seen):
            self.add(LabelRow, label=label.value, value=value, sequence=self.sequence)
        for figure, amount in own_figures(seen).items():
            self.figures[at.date(), figure.value] += amount
        return True

    def pull_request(self, number):
        head, is_bypass = _sha(f"head {number}"), number % 97 == 0
        task = {"task_ref": f"T-{number}", "plan_name": f"plan-{number // 10}", "plan_wave": 1}
        self.add(HeadRow, head_sha=head, number=number, seen_at=self.now)
        if number % 10 == 0:
            waves = [{"task_refs": [f"T-{number + n}" for n in range(10)]}]
            self.sync(_work("plan_proposed", plan_name=task["plan_name"]) | {"waves": waves})
            self.sync(_work("recon_started", recon_id="r", question="Why is the build slow?"))
        self.sync(_work("dispatch", task_ref="T") | task | {"branch": f"work-{number}"})
        self.sync(_work("task_complete", task_ref="T") | task | {"commit": head})
        self.verdict(number, head, None)
        for leg in range(5):
            self.receipt(number, head, leg)
        cited = self.verdict(number, head, "failure") if number % 4 == 0 or is_bypass else None
        cited = cited if is_bypass else self.verdict(number, head, "success")
        self.merge(number, head, task, cited, "bypassed" if is_bypass else "verified")

    def sync(self, event):
        sent = _chained(self.synced["sequence"] + 1, self.synced["hash"], self.now, event)
        if self.append({"type": "entry_synced", "user": "author", **self.chain, "entry": sent}):
            self.synced = {"sequence": sent["sequence"], "hash": sent["hash"]}
            self.add(SyncedEntryRow, **self.chain, **self.synced, history_sequence=self.sequence)

    def verdict(self, number, head, conclusion):
        verdict, content, facts, sources = _judged(conclusion)
        facts = facts.replace(HEAD, head).encode()
        content = content.replace(HEAD[:7], head[:7]).encode()
        shared = {"head_sha": head, "state": verdict.state.value}
        cited = {"title": verdict.title, "codes": sorted(verdict.codes), **shared}
        cited["verdict_digest"] = digest(content)
        event = {"type": "verdict_reached", "pull_requests": [number], "merge_groups": [], **cited}
        event |= {"rules_version": RULES_VERSION, "facts_digest": digest(facts)}
        if self.append(event, number):
            self.sources |= sources
            stored = {"content": content, "facts": facts, "rules_version": RULES_VERSION}
            self.add(VerdictRow, sequence=self.sequence, decided_at=self.now, **shared, **stored)
        return cited | {"sequence": self.sequence}

    def receipt(self, number, head, leg):
        sample, row = _receipt()
        key = f"{number:028x}{leg:04x}"
        content = row["content"].replace(row["id"].encode(), key.encode())
        content = content.replace(sample.head_sha.encode(), head.encode())
        event = {"type": "receipt_accepted", "id": key, "check": "unit", "variant": ""}
        event |= {"outcome": "pass", "commit": sample.receipt.commit, "head_sha": head}
        event |= {"inputs_digest": sample.inputs_digest, "trust": "ci", "user": None, "via": "oidc"}
        event |= {"producer": dict(sample.producer), "digest": digest(content)}
        if self.append(event, number):
            self.add(EvidenceRow, **row | {"id": key, "content": content, "head_sha": head})

    def merge(self, number, head, task, cited, standing):
        sha, title = _sha(f"merge {number}"), f"Fix {TOPICS[number % len(TOPICS)]}"
        event = {"type": "task_merged", "pull_request": number, "title": title, **task}
        event |= {"author": "author", "branch": f"work-{number}", "base_ref": "main"}
        event |= {"head_sha": head, "merged_at": self.now.isoformat(), "merged_by": "maintainer"}
        event |= {"method": "squash", "via_queue": False, "standing": standing, "verdict": cited}
        event |= {"base_sha": _sha(f"merge {number - 1}"), "merge_sha": sha, "commit_count": 1}
        event |= {"commits": [{"sha": sha, "subject": title}], "commits_truncated": False}
        event |= {"files_changed": 3, "insertions": number % 200, "deletions": number % 70}
        self.append(event | {"evidence": [], "runs": []}, number)

    def finish(self):
        self.add(LedgerHeadRow, sequence=self.sequence, hash=self.hash)
        self.add(SyncedChainRow, **self.chain, **self.synced, login="author", synced_at=self.now)
        for blob_id, content in self.sources.items():
            self.add(SourceRow, blob_id=blob_id, content=content)
        for (day, figure), amount in self.figures.items():
            self.add(FigureRow, day=day, figure=figure, amount=amount)
