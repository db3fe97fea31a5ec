"""Reads a clone with git, and copies what the gate reads of it into the simulator."""

import re
import subprocess
from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath

_DEFINITION = re.compile(
    r"\.github/(workflows|actions)/.*|\.github/truegreen\.yml|(.*/)?action\.ya?ml"
    r"|package\.json|Makefile"
)
_CALL = re.compile(rb"([\w.-]+/[\w.-]+)/\.github/workflows/[\w.-]+@([\w./-]+)")
_NOT_CODE = ("", ".md", ".rst", ".txt", ".json", ".toml", ".png", ".svg", ".html", ".Rd")
_MANIFESTS = (
    *("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "Gemfile", "composer.json"),
    *("pom.xml", "build.gradle", "mix.exs", "pubspec.yaml", "Package.swift"),
)


def clones_in(folder):
    return [Clone(each) for each in sorted(folder.iterdir()) if (each / ".git").exists()]


class Clone:
    def __init__(self, folder):
        self.folder, self.name = folder, folder.name
        self._blobs = {}

    @cached_property
    def full_name(self):
        """Conditions compare it with `github.repository`."""
        url = self._git("config", "--default=", "remote.origin.url").strip().removesuffix(".git")
        return "/".join(re.split("[/:]", url)[-2:]) if url else f"owner/{self.name}"

    @cached_property
    def branch(self):
        return self._git("symbolic-ref", "--short", "HEAD").strip()

    @cached_property
    def source_file(self):
        """A file of the commonest language, from `src` or `lib` if there is one."""
        paths = [PurePosixPath(each) for each in self._tree("HEAD") if each[0] != "."]
        code = [each for each in paths if each.suffix not in _NOT_CODE] or paths
        ((suffix, _),) = Counter(each.suffix for each in code).most_common(1)
        fitting = (each for each in code if each.suffix == suffix)
        return str(min(fitting, key=lambda p: (p.parts[0] not in ("src", "lib"), len(p.parts))))

    @cached_property
    def manifest(self):
        present = self._tree("HEAD")
        return next((name for name in _MANIFESTS if name in present), None)

    def workflow_commits(self, count):
        """The id and subject of the last commits of the default branch that changed a workflow."""
        options = ("--first-parent", "--min-parents=1", f"--max-count={count}", "--format=%H %s")
        lines = self._git("log", *options, "--", ".github/workflows").splitlines()
        return [line.partition(" ")[::2] for line in lines]

    def definitions(self, commit="HEAD"):
        blobs = {
            path: sha for path, sha in self._tree(commit).items() if _DEFINITION.fullmatch(path)
        }
        for sha in set(blobs.values()) - self._blobs.keys():
            self._blobs[sha] = self._bytes("cat-file", "blob", sha)
        return {path: self._blobs[sha] for path, sha in blobs.items()}

    def resolve(self, ref):
        """The commit, and the full ref that GitHub would have. None if the clone lacks it."""
        for here, there in (("refs/tags/",) * 2, ("refs/remotes/origin/", "refs/heads/"), ("", "")):
            found = self._git("rev-list", "--ignore-missing", "--max-count=1", here + ref, "--")
            if found:
                return found.strip(), there and there + ref
        return None

    def _tree(self, commit):
        entries = re.findall(r"\d+ blob (\w+)\t([^\0]+)", self._git("ls-tree", "-rz", commit))
        return {path: sha for sha, path in entries}

    def _git(self, *arguments):
        return self._bytes(*arguments).decode(errors="replace")

    def _bytes(self, *arguments):
        return subprocess.check_output(["git", "-C", self.folder, *arguments])


class CalledRepositories:
    """Puts the workflows that others call on one simulated GitHub."""

    def __init__(self, github, clones):
        self._github, self._clones = github, {each.full_name.lower(): each for each in clones}
        self._repositories, self._refs = {}, {}

    def publish_for(self, files):
        """Returns the files, in which a pinned commit is replaced by its simulated copy."""
        return {path: _CALL.sub(self._rewrite, content) for path, content in files.items()}

    def _rewrite(self, call):
        name, ref = call[1].decode(), call[2].decode()
        if (name, ref) not in self._refs:
            self._refs[name, ref] = ref  # the called files may call each other
            self._refs[name, ref] = self._publish(name, ref) or ref
        return call[0].removesuffix(call[2]) + self._refs[name, ref].encode()

    def _publish(self, name, ref):
        clone = self._clones.get(name.lower())
        if not (found := clone and clone.resolve(ref)):
            return None
        if clone not in self._repositories:
            self._repositories[clone] = self._github.create_repository(name, installed=False)
        repository, (commit, full_ref) = self._repositories[clone], found
        files = self.publish_for(clone.definitions(commit))
        sha = repository.write_commit(None, files, commit, "maintainer")
        repository.push(full_ref or f"pinned-{commit}", sha)
        return ref if full_ref else sha
