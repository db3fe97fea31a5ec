"""The check runs that reuse saves over the last commits of a real workspace, with `init`'s policy.

Each commit of the first-parent history asks for every required check. A run is saved if an earlier
commit had the same definition and input digest, and no check that must run needs it as a build.
A sample of the saved runs is then executed, so this runs the workspace's own code.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.support.repository import POLICY, Checkout
from truegreen_action.git.repository import Repository
from truegreen_action.manifests.drift import find_drift
from truegreen_action.manifests.project import Project
from truegreen_action.manifests.workspaces import find_workspaces
from truegreen_action.runner.prerequisites import builds_of
from truegreen_action.runner.workspace import Workspace, read_policy

SEED = 1


class Saved(NamedTuple):
    check: str
    commit: str
    original: str  # the commit whose run it reuses


class Replay:
    """A clone in which each commit of the history is made again, with the policy in it."""

    def __init__(self, source, root):
        subprocess.run(["git", "clone", "--quiet", source, root], check=True)
        self.checkout, self.repository = Checkout(root), Repository.open(root)
        self.checkout.git("switch", "--quiet", "--force-create", "main")
        self.checkout.git("remote", "remove", "origin")
        self.asked, self.saved, self.inits = 0, [], 0
        self._packages, self._first_run = None, {}

    def history(self, length):
        listed = self.checkout.git("rev-list", "--first-parent", "--reverse", f"-{length}", "HEAD")
        return listed.split()

    def land(self, commit):
        path = self.checkout.root / POLICY
        kept = {POLICY: path.read_text()} if self.inits else {}
        self.checkout.git("reset", "--quiet", "--hard", commit)
        self.checkout.write(kept)
        policy = self._maintained_policy()
        self.checkout.git("add", "--force", POLICY)
        self.checkout.git("commit", "--quiet", "--allow-empty", "--message", f"Replay {commit}")
        workspace = Workspace(self.checkout.root, self.repository, policy)
        snapshot, digests = workspace.snapshot_with_digests()
        return policy, digests, snapshot.commit

    def count(self, policy, digests, commit):
        required = policy.gate("completion")
        identities = {
            name: (name, policy.checks[name].definition, digests[name])
            for check in required
            for name in (check, *builds_of(policy, check))
        }
        new = {name for name, identity in identities.items() if identity not in self._first_run}
        runs = new | {build for name in new for build in builds_of(policy, name)}
        self.asked += len(identities)
        for name, identity in identities.items():
            original = self._first_run.setdefault(identity, commit)
            self.saved += [] if name in runs else [Saved(name, commit, original)]

    def passes(self, check, commit, setup):
        """With nothing left over from another commit, as in a job."""
        self.checkout.git("reset", "--quiet", "--hard", commit)
        self.checkout.git("clean", "--quiet", "-ffdx")
        root = self.checkout.root
        if subprocess.run(["sh", "-ec", setup], cwd=root, stdout=subprocess.DEVNULL).returncode:
            return False
        builds = builds_of(read_policy(root), check)
        return self.checkout.truegreen("run", *builds, check).code == 0

    def _maintained_policy(self):
        """`init` runs again when a package comes or goes, or `run` would refuse a dependency."""
        workspaces = find_workspaces(Project.of(self.repository))
        packages = {prefix for each in workspaces for prefix in each.members}
        if packages == self._packages:
            policy = read_policy(self.checkout.root)
            if not any(find_drift(self.repository, policy, policy.checks)):
                return policy
        answer = self.checkout.truegreen("init", "--force", "--no-try")
        if answer.code:
            raise SystemExit(answer.stderr)
        self._packages, self.inits = packages, self.inits + 1
        return read_policy(self.checkout.root)


def verdict_on(saved, replay, setup):
    if replay.passes(saved.check, saved.commit, setup):
        return "passes"
    # A failure is never reused.
    return "WRONG REUSE" if replay.passes(saved.check, saved.original, setup) else "fails at both"


def main(words=None):
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.replay", description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, help="a clone of the workspace")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--sample", type=int, default=10, help="how many saved runs to execute")
    parser.add_argument("--setup", default="true", help="the command that installs dependencies")
    arguments = parser.parse_args(words)
    if arguments.path is None:
        print(f"Left out, since it needs a clone of a workspace: {parser.prog} PATH")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        replay = Replay(arguments.path.resolve(), Path(folder).resolve())
        commits = replay.history(arguments.commits)
        for commit in commits:
            replay.count(*replay.land(commit))
        saved, asked = replay.saved, replay.asked
        print(f"{len(commits)} commits, {commits[0][:7]} to {commits[-1][:7]}")
        print(f"policies written by `init`: {replay.inits}")
        print(f"{len(saved)} of {asked} check runs saved: {len(saved) / (asked or 1):.1%}")
        verdicts = []
        for each in Random(SEED).sample(saved, min(arguments.sample, len(saved))):
            verdicts.append(verdict_on(each, replay, arguments.setup))
            subject = replay.checkout.git("log", "-1", "--format=%s", each.commit)
            print(f"{subject[:14]}, {each.check}: {verdicts[-1]}", flush=True)
    # A sample in which nothing passes proves nothing.
    return int("WRONG REUSE" in verdicts or set(verdicts) == {"fails at both"})


if __name__ == "__main__":
    raise SystemExit(main())
