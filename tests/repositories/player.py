"""Plays GitHub Actions for a new pull request: which runs start, and how each job ends.

Nothing here comes from `truegreen_core`, or the gate would be measured against itself.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from graphlib import TopologicalSorter

from ruamel.yaml import YAML, YAMLError

from tests.repositories.expressions import COMPUTED, fill, holds, text
from tests.repositories.matrices import cut, legs_of
from tests.repositories.triggers import filters_of, listed, starts
from truegreen_simulator.payloads import accounts, pulls

FOLDER = ".github/workflows"
ABSENT = "absent"
# Stands for a called workflow of which there is no clone.
UNSEEN = {"jobs": {"unseen": {}}}
_WAITS_FOR_CHECKS = re.compile(r"wait-on-check|wait-for-status|merge-gatekeeper|allcheckspassed")
# A secret is empty for a fork and for Dependabot, and a fork's token cannot write.
_SECRET = re.compile(r"secrets\.(?!github_token\b)\w+\s*}}", re.IGNORECASE)
_WRITES = re.compile(
    r"labeler|release-drafter|-comment@|merge-dependabot|gh pr (merge|review|comment|edit)"
)


@dataclass
class Job:
    name: str
    place: tuple  # the run's file and event, and the keys from the top job down to this one
    definition: dict
    conclusion: str | None  # None while it waits for all checks, the gate among them
    steps: dict = field(default_factory=dict)
    may_fail: bool = False
    may_skip: bool = False  # it, a job that it needs or a caller has a condition


@dataclass
class Run:
    file: str
    event: str
    name: str
    jobs: list = field(default_factory=list)
    called: dict = field(default_factory=dict)


class Player:
    """`faults` maps a job's place to how its first leg ends. A skip takes the whole job."""

    def __init__(self, pull, faults=None, *, computed=True, needs_secrets=False):
        """`computed` is what a job's condition comes to if a step's output decides it.

        With `needs_secrets`, every step that is given a secret fails where that is empty.
        """
        self._needs_secrets = needs_secrets
        self._pull, self._faults, self._computed = pull, dict(faults or {}), computed

    def runs(self):
        pull, repository = self._pull, self._pull.repository
        paths = [change.path for change in pull.changes]
        events = ["pull_request", "pull_request_target", *(() if pull.is_fork else ["push"])]
        for event in events:
            sha = pull.trigger(event).sha
            folder = repository.objects.find(sha, FOLDER)
            for file in repository.objects.tree(folder.sha if folder else None):
                is_yaml = file.endswith((".yml", ".yaml"))
                workflow = _parse(repository.read(f"{FOLDER}/{file}", sha)) if is_yaml else {}
                if starts(workflow, event, pull.branch if event == "push" else pull.base, paths):
                    run = Run(file, event, workflow.get("name") or f"{FOLDER}/{file}")
                    context = {"github": self._github(run), "inputs": {}, "vars": {}}
                    run.jobs = self._jobs(run, workflow, (repository, sha), context, (file, event))
                    yield run

    def report(self, run):
        """Tells the simulator."""
        pull = self._pull
        options = {"event": run.event, "name": run.name, "referenced_workflows": run.called}
        started = pull.start_run(run.file, actor=pull.author, **options)
        for job in run.jobs:
            if job.conclusion is None:
                started.add_job(job.name).start()
            elif job.conclusion != ABSENT:
                started.add_job(job.name).finish(job.conclusion, steps=job.steps)
        if all(job.conclusion for job in run.jobs):
            started.finish()

    def _jobs(self, run, workflow, source, context, place):
        definitions, played, results = workflow["jobs"], {}, {}
        needs = {key: listed(job.get("needs")) for key, job in definitions.items()}
        upstream = {}
        for key in TopologicalSorter(needs).static_order():
            upstream[key] = set(needs[key]).union(*(upstream[each] for each in needs[key]))
            before = {results[each] for each in upstream[key]}
            own = context | {
                "needs": {n: {"result": results[n], "outputs": COMPUTED} for n in needs[key]},
                "success": before <= {"success"},
                "failure": "failure" in before,
                "cancelled": False,
                "always": True,
            }
            job = definitions[key] | {"key": key}
            played[key] = list(self._legs(run, job, source, own, (*place, key)))
            results[key] = _result(played[key])
            if any("if" in definitions[each] for each in (key, *upstream[key])):
                for each in played[key]:
                    each.may_skip = True
        return [job for jobs in played.values() for job in jobs]

    def _legs(self, run, job, source, context, place):
        runs = holds(job.get("if"), context)
        if not (self._computed if runs is COMPUTED else runs) or (
            self._faults.get(place) == "skipped"
        ):
            yield Job(cut(text(job.get("name")) or job["key"]), place, job, "skipped")
            return
        for matrix, name in legs_of(job, context):
            own = context | {"matrix": matrix}
            if "uses" not in job:
                yield self._executed(name, job, own, place, run.event)
                continue
            called, its_source = self._called(run, job["uses"], source)
            declared = (filters_of(called, "workflow_call") or {}).get("inputs") or {}
            inputs = {key: _default(each, own) for key, each in declared.items()}
            inner = context | {"inputs": inputs | fill(job.get("with") or {}, own)}
            for each in self._jobs(run, called, its_source, inner, place):
                each.name = f"{name} / {each.name}"
                each.may_skip |= called is UNSEEN
                yield each

    def _executed(self, name, job, context, place, event):
        conclusion, steps = self._faults.pop(place, "success"), {}
        status = {"success": True, "failure": False}
        for step in job.get("steps", ()):
            first_line = text(step.get("uses") or step.get("run")).strip().partition("\n")[0]
            title = text(fill(step.get("name"), context)) or f"Run {first_line}"
            runs = holds(step.get("if"), context | status)
            if runs is True and conclusion == "success" and self._lacks_access(step, event):
                steps[title] = conclusion = "failure"
                break
            if runs:
                steps[title] = "success"
                given = step.get("with") or {}
                is_selective = "check-name" in given or "check-regexp" in given
                if _WAITS_FOR_CHECKS.search(step.get("uses", "")) and not is_selective:
                    conclusion = None
            else:
                steps.setdefault(title, "skipped")
        if steps and conclusion in ("failure", "cancelled"):
            steps[next(reversed(steps))] = conclusion
        may_fail = bool(fill(job.get("continue-on-error"), context))
        return Job(name, place, job, conclusion, steps, may_fail)

    def _lacks_access(self, step, event):
        pull, given = self._pull, step.get("with") or {}
        is_untrusted = pull.is_fork or pull.author == "dependabot[bot]"
        if not is_untrusted or event == "pull_request_target" or step.get("continue-on-error"):
            return False
        if "codecov" in step.get("uses", ""):  # It takes a fork's upload without a token.
            is_strict = text(given.get("fail_ci_if_error")) == "true"
            return is_strict and not pull.is_fork and bool(_SECRET.search(json.dumps(step)))
        writes = pull.is_fork and _WRITES.search(text(step.get("uses") or step.get("run")))
        return bool(writes or (self._needs_secrets and _SECRET.search(json.dumps(step))))

    def _called(self, run, uses, source):
        github, (repository, sha) = self._pull.github, source
        if uses.startswith("./"):
            path = uses[2:]
            uses = f"{repository.full_name}/{path}@{sha}"
        else:
            name, path, ref = re.fullmatch(r"([^/]+/[^/]+)/(.+)@(.+)", uses).groups()
            repository = github.repositories.get(github.repository_ids.get(name.lower()))
            sha = repository and repository.resolve(ref)
        run.called[uses] = sha or hashlib.sha1(uses.encode(), usedforsecurity=False).hexdigest()
        return (sha and _parse(repository.read(path, sha))) or UNSEEN, (repository, sha)

    def _github(self, run):
        pull, repository = self._pull, self._pull.repository
        trigger, is_push = pull.trigger(run.event), run.event == "push"
        event = {"repository": accounts.repository(repository), "sender": {"login": pull.author}}
        if is_push:
            event |= {"ref": trigger.ref, "head_commit": {"message": pull.title}}
        else:
            event |= {"action": "opened", "number": pull.number, "pull_request": pulls.pull(pull)}
        return {
            "event": event,
            "event_name": run.event,
            "workflow": run.name,
            "actor": pull.author,
            "triggering_actor": pull.author,
            "repository": repository.full_name,
            "repository_owner": repository.owner,
            "sha": trigger.sha,
            "ref": trigger.ref,
            "ref_name": trigger.ref.split("/", 2)[2],
            "ref_type": "branch",
            "head_ref": "" if is_push else pull.branch,
            "base_ref": "" if is_push else pull.base,
            "run_attempt": "1",
        }


def _default(declared, context):
    unset = {"boolean": False, "number": 0}.get(declared.get("type"), "")
    return fill(declared.get("default", unset), context)


def _result(jobs):
    """What `needs` shows. A job that is merely missing from the list has passed."""
    found = {
        "success" if job.may_fail or job.conclusion == ABSENT else job.conclusion for job in jobs
    }
    return next((each for each in ("failure", "cancelled", "success") if each in found), "skipped")


@lru_cache(maxsize=256)
def _parse(content):
    """A file that is missing or broken starts nothing."""
    try:
        loaded = YAML(typ="safe", pure=True).load(content or "")
    except YAMLError:
        return {}
    return json.loads(json.dumps(loaded or {}, default=str))
