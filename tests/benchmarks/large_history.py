"""Builds a long, valid history quickly: `build_history(database, 1_000_000)`.

Each pull request leaves about a dozen entries over one year, with the verdicts, facts, receipts and
synced chain that they vouch for. Rows are written in bulk, and `ledger verify` accepts them.
"""

import hashlib
import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from tests.benchmarks.bulk import compressed, moment, write_in_a_process, write_rows
from tests.support.evidence import evidence
from tests.support.facts import HEAD, Story
from tests.support.history import work
from truegreen_app.gather.receipts.source import Origin
from truegreen_app.store.columns import digest
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.flakes import FlakeRow
from truegreen_app.store.gates.verdicts import SourceRow, VerdictRow
from truegreen_app.store.ledger.figures import FigureRow
from truegreen_app.store.ledger.flaky_checks import CheckFlakeRow
from truegreen_app.store.ledger.labels import LabelRow
from truegreen_app.store.ledger.ledger import LedgerHeadRow, LedgerRow
from truegreen_app.store.ledger.synced import SyncedChainRow, SyncedEntryRow
from truegreen_app.store.ledger.words import BLOCK, WordBlockRow, WordsRow, block_words
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.subjects import HeadRow
from truegreen_core.gates.merge.decide import decide
from truegreen_core.history.chain import GENESIS, Entry
from truegreen_core.history.listing import Label, labels_of, listed_commit, own_figures
from truegreen_core.history.search import Mark, searchable
from truegreen_core.history.sync_events import Happening, happening
from truegreen_core.verdict.verdict import RULES_VERSION

ENTRIES_A_WRITE = 10_000
SPAN = timedelta(days=365)
_canonical = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode
TOPICS = ("cart totals", "login retries", "search ranking", "invoice rounding", "cache expiry")


def build_history(database, events, repository_id=1, full_name="acme/shop", until=None):
    """The database is migrated, and this repository's ledger is empty."""
    batches = _batches(repository_id, until or datetime.now(UTC), events)
    if events > ENTRIES_A_WRITE:
        write_in_a_process(database, batches)
    else:
        for batch in batches:
            write_rows(database, batch)
    with database.writing() as session:
        if session.get(RepositoryRow, repository_id) is None:
            names = {"full_name": full_name, "default_branch": "main"}
            session.add(RepositoryRow(id=repository_id, installation_id=1, **names))


def _batches(repository_id, until, events):
    builder, number = _Builder(repository_id, until - SPAN, SPAN / events, events), 0
    while builder.sequence < events:
        number += 1
        builder.pull_request(number)
        if len(builder.rows["ledger_entries"][1]) >= ENTRIES_A_WRITE:
            yield builder.take()
    builder.finish()
    yield builder.take()


def _sha(text):
    return hashlib.sha1(text.encode()).hexdigest()


def _chained(sequence, previous, at, event):
    """For ASCII keys and whole numbers, sorted JSON is the canonical form, and far quicker."""
    stamp = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    content = {"sequence": sequence, "previous": previous, "recorded_at": stamp, "event": event}
    text = _canonical(event)
    whole = (
        f'{{"event":{text},"previous":"{previous}","recorded_at":"{stamp}","sequence":{sequence}}}'
    )
    return content | {"hash": digest(whole.encode())}, text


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
    row = EvidenceRow.of(0, sample, Origin()).model_dump(exclude={"repository_id"})
    return sample, row | {"received_at": moment(sample.received_at)}


_work = cache(work)


class _Builder:
    def __init__(self, repository_id, start, step, limit):
        self.repository_id, self.start, self.step, self.limit = repository_id, start, step, limit
        self.sequence, self.hash = 0, GENESIS
        self.synced = {"sequence": 0, "hash": GENESIS}
        self.chain = {"user_id": 1, "clone": "c" * 32}
        self.rows, self.figures, self.sources = {}, Counter(), {}
        self.indexed, self.listings = set(), {}

    @property
    def now(self):
        return self.start + self.step * self.sequence

    def add(self, table, **values):
        if (name := table.__tablename__) not in self.rows:
            self.rows[name] = (("repository_id", *values), [])
        self.rows[name][1].append((self.repository_id, *values.values()))

    def take(self):
        rows, self.rows = self.rows, {}
        return rows

    def listing(self, event, key):
        """The labels and words of all events with this key, which are worked out once."""
        if key not in self.listings:
            seen = Happening(event, "")
            self.listings[key] = (labels_of(seen), searchable(seen))
        return self.listings[key]

    def append(self, event, number=None, listing=None):
        """Returns False once the ledger is full."""
        if self.sequence == self.limit:
            return False
        at = self.now
        content, text = _chained(self.sequence + 1, self.hash, at, event)
        self.sequence, self.hash = sequence, _ = content["sequence"], content["hash"]
        seen = happening(Entry(**content))
        listed = {"type": seen.type, "at": moment(at), "commit_sha": listed_commit(seen.event)}
        self.add(LedgerRow, **content | {"event": text}, **listed, pull_request=number)
        labels, words = listing or (labels_of(seen), searchable(seen))
        for label, value in labels:
            self.add(LabelRow, label=label.value, value=value, sequence=sequence)
        self.add(WordsRow, sequence=sequence, public=words.public, team=words.team, saved_ms=0)
        if sequence % BLOCK == 0:
            self.indexed.clear()
        new = set(block_words(sequence, words)) - self.indexed
        self.indexed |= new
        for word, block, is_public in new:
            self.add(WordBlockRow, word=word, block=block, is_public=is_public)
        for figure, amount in () if listing else own_figures(seen).items():
            self.figures[at.date(), figure.value] += amount
        return True

    def pull_request(self, number):
        head, is_bypass = _sha(f"head {number}"), number % 97 == 0
        task = {"task_ref": f"T-{number}", "plan_name": f"plan-{number // 10}", "plan_wave": 1}
        self.add(HeadRow, head_sha=head, number=number, seen_at=moment(self.now))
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
        sent, _ = _chained(self.synced["sequence"] + 1, self.synced["hash"], self.now, event)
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
        if self.append(event, number, self.listing(event, conclusion)):
            self.sources |= sources
            stored = {
                "content": compressed(content),
                "facts": compressed(facts),
                "rules_version": RULES_VERSION,
            }
            self.add(
                VerdictRow, sequence=self.sequence, decided_at=moment(self.now), **shared, **stored
            )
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
        labels, words = self.listing(event | {"id": ""}, "receipt")
        words = replace(words, public=f"{words.public}{Mark.RECEIPT.of(key)} ")
        if self.append(event, number, (labels | {(Label.RECEIPT, key)}, words)):
            stored = {"id": key, "content": compressed(content), "head_sha": head}
            self.add(EvidenceRow, **row | stored)
            if leg == 1 and number % 20 == 0:
                self.flake(number, {"failed": f"{number:028x}0000", "passed": key})

    def flake(self, number, sides):
        """Only for its weight: both receipts are passes."""
        check, test = f"check-{number % 37}", f"test_{number % 211}"
        day = str(self.now.date())
        self.add(CheckFlakeRow, **sides, sequence=self.sequence, check_name=check, day=day)
        named = {"test_key": _sha(check + test)[:32], "title": check, "test": test}
        self.add(FlakeRow, **sides, **named, seen_at=moment(self.now))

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
        self.add(
            SyncedChainRow, **self.chain, **self.synced, login="author", synced_at=moment(self.now)
        )
        for blob_id, content in self.sources.items():
            self.add(SourceRow, blob_id=blob_id, content=compressed(content))
        for (day, figure), amount in self.figures.items():
            self.add(FigureRow, day=str(day), figure=figure, amount=amount)
