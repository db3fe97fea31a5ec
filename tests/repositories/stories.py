"""The pull requests that are played for one clone, and what each deserves."""

import itertools
import random
import re
from dataclasses import dataclass

from tests.repositories.clones import CalledRepositories
from tests.repositories.player import ABSENT, Player
from truegreen_core.verdict.findings import Effect

HEALTHY = ("code", "docs", "fork", "draft", "dependabot", "action-bump", "bot-fails")
# A fork, if every step that is given a secret needs it. Many do not, so this is an upper bound.
NO_SECRETS = "no-secrets"
BROKEN = {"fails": "failure", "cancelled": "cancelled", "skipped": "skipped", "absent": ABSENT}
REPLAY = "replay"
KINDS = (*HEALTHY, NO_SECRETS, *BROKEN, REPLAY)
DEPENDABOT = {"author": "dependabot[bot]", "labels": ["dependencies"]}

# Both lists are short on purpose: a job that is on neither is never made to fail.
_VERIFIES = re.compile(
    r"\b(\w*test\w*|tox|nox|\w*lint\w*|clippy|phpunit|phpstan|pest|rspec|rake|mvn|gradlew|molecule"
    r"|mypy|pre-commit|check-r-package|(cargo|go|cabal|dotnet|swift) (check|build|vet))\b"
)
_BOT = re.compile(
    r"labeler|release-drafter|add-to-project|fetch-metadata|create-or-update-comment|sticky-pull"
    r"|merge-dependabot|auto-?merge|^gh pr (merge|review|comment|edit)\b[^\n]*$"
)
_BOT_SETUP = re.compile(r"actions/checkout@|create-github-app-token@|harden-runner@")
_CHECKOUT = re.compile(rb"(actions/checkout@)(?:v(\d+)[\d.]*|[0-9a-f]{40})")


@dataclass(frozen=True)
class Result:
    repository: str
    kind: str
    about: str  # the job that went wrong, or the commit that was replayed
    passes: bool
    state: str
    held: tuple  # the findings that ask for an approval
    obstacles: tuple  # the other findings that block or wait
    commit: str = ""


class Stories:
    def __init__(self, gate, clone, called=(), *, seed=0, every_job=False, commits=4):
        self._gate, self._clone, self._commits = gate, clone, commits
        self._seed, self._every_job = seed, every_job
        self._called = CalledRepositories(gate.github, called)
        self._files = self._called.publish_for(clone.definitions())
        self._repository = gate.github.create_repository(
            clone.full_name, self._files, default_branch=clone.branch
        )
        self._numbers = itertools.count()
        gate.settle()

    def play(self, kind):
        """Nothing for a kind that this repository's workflows give no occasion for."""
        if kind == REPLAY:
            return [self._replay(*each) for each in self._clone.workflow_commits(self._commits)]
        if kind in BROKEN:
            return self._break(kind)
        return list(self._healthy(kind))

    def _healthy(self, kind):
        files, options = self._code(), {}
        if kind == "docs":
            files = {"README.md": "New words.\n"}
        elif kind in ("fork", "draft"):
            options = {kind: True}
        elif kind == NO_SECRETS:
            options = {"fork": True}
        elif kind != "code":
            is_bump = kind == "action-bump"
            files = self._bumped() if is_bump else self._code(self._clone.manifest)
            ecosystem = "github_actions" if is_bump else "packages"
            options = DEPENDABOT | {"branch": f"dependabot/{ecosystem}/{kind}"}
        if not files:
            return
        pull = self._repository.open_pull_request(files, **options)
        player = Player(pull, computed=kind != "docs", needs_secrets=kind == NO_SECRETS)
        runs = list(player.runs())
        jobs = [job for run in runs for job in run.jobs if job.conclusion != "skipped"]
        bots = [job for job in jobs if _is_bot(job)] if kind == "bot-fails" else []
        if kind == "bot-fails" and not bots:
            self._discard(pull)
            return
        if bots:
            runs = Player(pull, {job.place: "failure" for job in bots}).runs()
        yield self._judge(kind, ", ".join(map(_described, bots)), pull, runs)

    def _break(self, kind):
        pull = self._repository.open_pull_request(self._code())
        jobs = [job for run in Player(pull).runs() for job in run.jobs]
        self._discard(pull)
        # A push run that repeats a pull request's run is not owed.
        twins = {(job.place[0], "push") for job in jobs if job.place[1] == "pull_request"}
        first_legs = {job.place: job for job in reversed(jobs) if job.place[:2] not in twins}
        victims = [
            job
            for job in first_legs.values()
            if job.conclusion == "success" and not job.may_fail and _verifies(job)
            if job.place[1] != "pull_request_target"
            if kind != "skipped" or not job.may_skip
            if kind != ABSENT or "needs." not in str(job.definition.get("strategy"))
        ]
        if victims and not self._every_job:
            victims = [random.Random(f"{self._seed} {self._clone.name} {kind}").choice(victims)]
        results = []
        for job in victims:
            pull = self._repository.open_pull_request(self._code())
            runs = Player(pull, {job.place: BROKEN[kind]}).runs()
            results.append(self._judge(kind, _described(job), pull, runs))
        return results

    def _replay(self, commit, subject):
        versions = (self._clone.definitions(each) for each in (f"{commit}^", commit))
        before, after = map(self._called.publish_for, versions)
        repository = self._repository
        base = repository.write_commit(None, before | self._code(), "Before", "maintainer")
        repository.push(self._clone.branch, base)
        changes = dict.fromkeys(before.keys() - after.keys()) | after
        pull = repository.open_pull_request(changes | self._code(), title="Replay")
        return self._judge(REPLAY, subject, pull, Player(pull).runs(), commit)

    def _judge(self, kind, about, pull, runs, commit=""):
        player = Player(pull)
        for run in runs:
            player.report(run)
        verdict, check = self._gate.judge(pull)
        self._discard(pull)
        held = _lines(verdict.having(Effect.NEEDS_PERSON))
        obstacles = _lines(verdict.having(Effect.BLOCKS, Effect.WAITS))
        passes = check.state in ("success", "neutral", "skipped")
        return Result(self._clone.name, kind, about, passes, verdict.state, held, obstacles, commit)

    def _discard(self, pull):
        pull.close()
        self._gate.github.webhooks.held.clear()

    def _code(self, path=None):
        """No two heads are the same commit."""
        path = path or self._clone.source_file
        return {path: self._files.get(path, b"") + b"\n" * (next(self._numbers) + 1)}

    def _bumped(self):
        def later(found):
            return found[1] + (b"v%d" % (int(found[2]) + 1) if found[2] else b"a1" * 20)

        bumped = {path: _CHECKOUT.sub(later, content) for path, content in self._files.items()}
        return {path: content for path, content in bumped.items() if content != self._files[path]}


def _commands(job):
    steps = job.definition.get("steps", ())
    return [str(step.get("uses") or step.get("run")).strip() for step in steps]


def _is_bot(job):
    commands = [each for each in _commands(job) if not _BOT_SETUP.search(each)]
    return bool(commands) and all(map(_BOT.search, commands))


def _verifies(job):
    commands = [each for each in _commands(job) if not each.startswith("echo")]
    return any(map(_VERIFIES.search, commands or job.place[2:3] * (not job.steps)))


def _described(job):
    return f"{job.place[0]}: {job.name}"


def _lines(findings):
    return tuple(f"{each.code}: {each.headline} {each.found}".strip() for each in findings)
