"""Builds the facts of a pull request that passes. A test changes one of them."""

import hashlib
from datetime import UTC, datetime, timedelta
from itertools import count
from textwrap import dedent

from truegreen_core.facts.commit import CommitFacts, Repository
from truegreen_core.facts.decisions import Approval, Override
from truegreen_core.facts.definitions import Change, ChangedFiles, Definitions
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.facts.subjects import PullRequest
from truegreen_core.gates.merge.decide import decide

HEAD = "a" * 40
REPOSITORY = Repository(id=1, full_name="acme/shop", default_branch="main")
CI = ".github/workflows/ci.yml"
POLICY = ".github/truegreen.yml"
GRACE = 300


def at(seconds):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def workflow(jobs="test: {}", on="pull_request"):
    """A workflow from its jobs. Nothing here needs `runs-on` or steps."""
    indented = "\n".join(f"  {line}" for line in dedent(jobs).strip().splitlines())
    return f"on: {on}\njobs:\n{indented}\n"


class Story:
    def __init__(self, base=None, *, head=None, tip=None, changed=("src/app.py",), **pull):
        """`head` and `tip` are the files that differ from `base`; None deletes one."""
        self.sources = {}
        self.runs = []
        self.facts_fields = {}
        self._ids = count(1)
        base = {CI: workflow()} if base is None else base
        self.change = Change(
            merge_base=self.definitions("b", base),
            base_tip=self.definitions("c", base | (tip or {})),
            head=self.definitions("a", base | (head or {})),
            files=changed if isinstance(changed, ChangedFiles) else ChangedFiles(paths=changed),
        )
        self.pull = {
            "number": 7,
            "author": "author",
            "head_ref": "topic",
            "head_repository_id": REPOSITORY.id,
            "head_repository": REPOSITORY.full_name,
            "base_ref": "main",
            "created_at": at(0),
            "seen_at": at(0),
            "change": self.change,
        } | pull

    def definitions(self, digit, files):
        blobs = {}
        for path, text in files.items():
            if text is not None:
                blobs[path] = hashlib.sha1(text.encode()).hexdigest()
                self.sources[blobs[path]] = text.encode()
        return Definitions(commit=digit * 40, files=blobs)

    def run(self, *attempts, path=CI, event="pull_request", **fields):
        """Each attempt maps job names to conclusions, or lists such pairs. None is unfinished."""
        number = next(self._ids)
        began = fields.get("created_at", at(number * 10))
        jobs = [
            JobReceipt(
                id=next(self._ids),
                attempt=attempt,
                name=name,
                status="completed" if conclusion else "in_progress",
                conclusion=conclusion,
                started_at=began + timedelta(seconds=attempt),
                completed_at=began + timedelta(seconds=attempt + 1) if conclusion else None,
            )
            for attempt, listed in enumerate(attempts, 1)
            for name, conclusion in (listed.items() if isinstance(listed, dict) else listed)
        ]
        latest = {job.conclusion for job in jobs if job.attempt == len(attempts)}
        ending = next(
            (each for each in (None, "failure", "cancelled") if each in latest), "success"
        )
        defaults = {
            "id": number,
            "path": path,
            "event": event,
            "head_sha": HEAD,
            "head_branch": "topic",
            "head_repository_id": self.pull["head_repository_id"],
            "attempt": max(len(attempts), 1),
            "status": "completed" if ending else "in_progress",
            "conclusion": ending,
            "created_at": began,
            "started_at": began,
            "jobs": jobs,
        }
        self.runs.append(WorkflowRun(**defaults | fields))
        return self

    def approve(self, user="maintainer", permission="write", files=None):
        approval = Approval(
            user=user,
            permission=permission,
            head_sha=HEAD,
            decided_at=at(50),
            via="comment",
            files=self.change.head.files if files is None else files,
        )
        self.pull["approvals"] = (*self.pull.get("approvals", ()), approval)
        return self

    def override(self, permission="admin", head_sha=HEAD):
        self.pull["overrides"] = (
            Override(
                user="admin",
                permission=permission,
                head_sha=head_sha,
                decided_at=at(50),
                reason="outage",
            ),
        )
        return self

    def facts(self, now=100, subjects=None):
        return CommitFacts(
            repository=REPOSITORY,
            head_sha=HEAD,
            now=at(now),
            start_grace_seconds=GRACE,
            subjects=subjects or (PullRequest(**self.pull),),
            runs=self.runs,
            sources=self.sources,
            **self.facts_fields,
        )

    def verdict(self, now=100, subjects=None):
        return decide(self.facts(now, subjects))


def blockers(verdict):
    return [finding.code for finding in verdict.findings if finding.blocks]
