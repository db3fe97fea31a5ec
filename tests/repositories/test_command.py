import subprocess

import pytest

from tests.repositories.__main__ import main
from tests.repositories.matrices import legs_of
from tests.repositories.triggers import starts
from tests.support.repository import isolated_environment

CI = """\
on:
  pull_request:
    paths-ignore: ["**.md"]
jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: [{pythons}]
    steps:
      - uses: actions/checkout@v4
      - run: pytest
  publish:
    needs: test
    if: github.event_name == 'push' && !github.event.repository.fork
    runs-on: ubuntu-latest
    steps: [{{run: make publish}}]
"""


@pytest.fixture
def commits(tmp_path):
    """A clone whose second commit adds a leg, and whose third drops one."""
    clone = tmp_path / "shop"
    (clone / ".github/workflows").mkdir(parents=True)
    (clone / "cart.py").write_text("total = 1\n")

    def git(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        return subprocess.check_output(command, cwd=clone, env=isolated_environment(), text=True)

    git("init", "--quiet")
    for pythons in ("3.12", "3.12, 3.13", "3.13"):
        (clone / ".github/workflows/ci.yml").write_text(CI.format(pythons=pythons))
        git("add", ".")
        git("commit", "--quiet", "--message", f"Test on {pythons}")
    return git("rev-list", "--reverse", "HEAD").split()


def test_a_clone_is_played_and_its_commits_are_scored(tmp_path, commits, capsys):
    labels = tmp_path / "labels.txt"
    labels.write_text(f"# by hand\n{commits[1]} harmless\n{commits[2]} weakening a leg is gone\n")
    assert main([str(tmp_path), "--labels", str(labels)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == f"held (weakening) shop replay {commits[2][:10]} Test on 3.13"
    for kind in ("code", "docs", "fork", "draft", "dependabot", "action-bump"):
        assert f"healthy, {kind}: 0 blocked, 0 stuck of 1" in lines
    for kind in ("fails", "cancelled", "skipped", "absent"):
        assert f"broken, {kind}: 0 passed of 1" in lines
    assert "commits, harmless: 0 held, 0 otherwise stopped of 1" in lines
    assert "commits, weakening: 1 held, 0 otherwise stopped of 1" in lines


def test_a_weakening_that_passes_fails_the_command(tmp_path, commits, capsys):
    labels = tmp_path / "labels.txt"
    labels.write_text(f"{commits[1]} weakening\n")
    assert main([str(tmp_path), "--labels", str(labels), "--kind", "replay"]) == 1
    assert f"WRONG pass shop replay {commits[1][:10]}" in capsys.readouterr().out


def test_a_misspelt_label_is_refused_with_its_line(tmp_path, commits, capsys):
    labels = tmp_path / "labels.txt"
    labels.write_text(f"\n{commits[1]} harmles\n")
    with pytest.raises(SystemExit):
        main([str(tmp_path), "--labels", str(labels)])
    assert "line 2: expected a full commit id" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("matrix", "names"),
    [
        ({"py": [3.10], "cfg": [{"id": "a", "flags": ["x", ""]}]}, ["test (3.1, a, x)"]),
        ({"os": ["a"], "include": [{"os": "a", "cov": True}]}, ["test (a)"]),
        ({"os": ["a"], "include": [{"cov": True, "os": "b"}]}, ["test (a)", "test (b, true)"]),
        ({"os": ["a", "b"], "exclude": [{"os": "A"}]}, ["test (b)"]),
    ],
)
def test_the_player_names_legs_as_github_does(matrix, names):
    job = {"key": "test", "strategy": {"matrix": matrix}}
    assert [name for _, name in legs_of(job, {})] == names


@pytest.mark.parametrize(("path", "started"), [("a.py", True), ("docs/a.py", False)])
def test_the_last_matching_path_pattern_starts_the_workflow(path, started):
    workflow = {"on": {"pull_request": {"paths": ["**/*.py", "!docs/**"]}}}
    assert starts(workflow, "pull_request", "main", [path]) is started
