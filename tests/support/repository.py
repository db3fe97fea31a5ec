"""A real git repository for tests, and the `truegreen` command run inside it."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from truegreen_action.cli.main import main

POLICY = ".github/truegreen.yml"
TRUEGREEN = [sys.executable, "-m", "truegreen_action.cli"]
GIT = ["git", "-c", "protocol.file.allow=always", "-c", "maintenance.auto=false"]


def isolated_environment(**variables):
    """This process's variables, less whatever the machine's git or CI would add."""
    foreign = ("GIT_", "GITHUB_", "RUNNER_", "TRUEGREEN_", "PYTEST_")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "author",
        "GIT_AUTHOR_EMAIL": "author@example.com",
        "GIT_COMMITTER_NAME": "author",
        "GIT_COMMITTER_EMAIL": "author@example.com",
        **variables,
    }


@dataclass
class Answer:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def receipt(self):
        (receipt,) = self.json["receipts"]
        return receipt


def truegreen(folder, *words, **variables):
    """Run the command in this process."""
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
    with (
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, isolated_environment(**variables), clear=True),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            code = main(words)
        except SystemExit as leaving:  # as `--help` does
            code = leaving.code
    return Answer(code, *(s.buffer.getvalue().decode(errors="replace") for s in (stdout, stderr)))


class Checkout:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files=None, *options):
        """A repository on `main`, with `files` as its first commit if there are any."""
        checkout = cls(root)
        checkout.root.mkdir(parents=True, exist_ok=True)
        checkout.git("init", "--quiet", "--template=", "--initial-branch=main", *options)
        if files:
            checkout.commit(files)
        return checkout

    def git(self, *arguments, stdin=None):
        return subprocess.run(
            [*GIT, *map(str, arguments)],
            cwd=self.root,
            env=isolated_environment(),
            input=stdin,
            capture_output=True,
            check=True,
            encoding="utf-8",
            errors="surrogateescape",
        ).stdout.strip()

    def write(self, files):
        """Write each path's text or bytes; None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def tree(self):
        return self.git("rev-parse", "HEAD^{tree}")

    def truegreen(self, *words, **variables):
        return truegreen(self.root, *words, **variables)

    def start(self, *words, **variables):
        """Start the command as a real process, with both outputs piped."""
        return subprocess.Popen(
            [*TRUEGREEN, *words],
            cwd=self.root,
            env=isolated_environment(**variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
