"""`check` and `backtest` as a person runs them, against a simulated GitHub without the App."""

import json
from dataclasses import dataclass

import pytest

from tests.support.scenarios import PASS, workflow
from truegreen_app.cli.main import main
from truegreen_simulator.github import GitHub

HOUR, DAY = 3600, 24 * 3600


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Person:
    def __init__(self, github, monkeypatch, capsys, folder):
        self.github, self.cache = github, folder / "cache"
        self._monkeypatch, self._capsys = monkeypatch, capsys
        monkeypatch.setenv("TRUEGREEN_GITHUB_API_URL", github.api_url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(self.cache))
        monkeypatch.setenv("COLUMNS", "100")
        monkeypatch.delenv("GITHUB_TOKEN", raising=False)
        self.sign_in("maintainer")

    def sign_in(self, login):
        self.token = self.github.user_token(login, personal=True)
        self._monkeypatch.setenv("GH_TOKEN", self.token)

    def repository(self, files=None, name="acme/shop", **options):
        files = workflow() if files is None else files
        return self.github.create_repository(name, files, installed=False, **options)

    def merge(self, repo, runs=None, files=None, **options):
        """`runs` gives the jobs' results for each workflow file."""
        number = len(repo.pulls) + 1
        pull = repo.open_pull_request(files or {f"src/{number}.py": f"n = {number}"}, **options)
        for file, jobs in ({"ci.yml": PASS} if runs is None else runs).items():
            pull.run(file, jobs)
        self.github.clock.advance(600)
        pull.merge("squash")
        self.github.clock.advance(600)
        return pull

    def run(self, *arguments):
        self.github.calls.clear()
        code = main(list(map(str, arguments)))
        result = Result(code, *self._capsys.readouterr())
        assert {call.method for call in self.github.calls} <= {"GET"}
        assert self.token not in result.out + result.err
        return result

    def check(self, pull, *options):
        result = self.run("check", f"{pull.repository.full_name}#{pull.number}", "--json", *options)
        assert result.out, result.err
        return result.json

    def verdict(self, pull, *options):
        """With the codes of what holds it."""
        answer = self.check(pull, *options)
        holding = ("blocks", "needs_person", "waits")
        return answer["verdict"], *(e["code"] for e in answer["findings"] if e["effect"] in holding)


@pytest.fixture
def person(monkeypatch, capsys, tmp_path):
    with GitHub() as github:
        yield Person(github, monkeypatch, capsys, tmp_path)
