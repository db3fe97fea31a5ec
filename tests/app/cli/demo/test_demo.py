"""The demo, run as a newcomer runs it, and what it does when an answer is not the expected one."""

import io
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from truegreen_app.cli.demo import samples, stories
from truegreen_app.cli.demo.narrator import Narrator
from truegreen_app.cli.demo.play import play
from truegreen_app.cli.demo.stage import Stage
from truegreen_app.cli.demo.story import AskGitHub, ExpectBlock, ExpectPass, Story
from truegreen_app.cli.main import main


def test_the_demo_tells_every_story_and_leaves_the_users_things_alone(tmp_path):
    home, temporary = tmp_path / "home", tmp_path / "temporary"
    home.mkdir()
    temporary.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as users_server:
        address = f"http://127.0.0.1:{users_server.getsockname()[1]}"
        environment = os.environ | {
            "HOME": str(home),
            "XDG_DATA_HOME": str(home),
            "TMPDIR": str(temporary),
            "PYTHONIOENCODING": "ascii",
            "COLUMNS": "80",
            "TRUEGREEN_DATA_DIR": str(home),
            "TRUEGREEN_DATABASE_URL": f"sqlite:///{home / 'mine.db'}",
            "TRUEGREEN_GITHUB_API_URL": address,
            "truegreen_sweep_seconds": "not a number",
            "TRUEGREEN_BASE": "no-such-branch",
            "GIT_DIR": str(home),
            "http_proxy": address,
            "no_proxy": "",
        }
        command = [Path(sys.executable).with_name("truegreen-app"), "demo"]
        result = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        users_server.setblocking(False)
        with pytest.raises(BlockingIOError):
            users_server.accept()

    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert [*home.iterdir(), *temporary.iterdir()] == []
    assert re.findall(r"^\d\. (.+)", result.stdout, re.M) == [s.title for s in stories.STORIES]
    assert len(re.findall("GitHub alone +MERGES.*\n +Truegreen +BLOCKS", result.stdout)) == 7
    assert len(re.findall("GitHub alone +BLOCKS.*\n +Truegreen +PASSES", result.stdout)) == 1
    assert result.stdout.count("Next step:") == 8
    assert "\x1b" not in result.stdout
    assert max(map(len, result.stdout.splitlines())) < 80


def story_of(conclusion, beat):
    def beats(stage):
        repository = stage.repository(f"r{stage.github.next_id()}", {samples.CI_PATH: samples.CI})
        pull = repository.open_pull_request({"a.py": ""})
        pull.run("ci.yml", {"test": conclusion})
        yield beat(pull)
        yield "It went on."

    return Story("A story", beats)


@pytest.mark.parametrize(
    ("conclusion", "beat", "complaint"),
    [
        ("failure", ExpectPass, "should have passed"),
        ("success", lambda pull: ExpectBlock(pull, "job-failed"), "blocked with `job-failed`"),
        ("failure", lambda pull: ExpectBlock(pull, "stale-base"), "blocked with `stale-base`"),
        ("failure", lambda pull: AskGitHub(pull, "test", expect_merge=True), "the opposite"),
    ],
)
def test_an_unexpected_answer_ends_its_story(gate, tmp_path, conclusion, beat, complaint):
    output, stage = io.StringIO(), Stage(gate.github, gate.service, tmp_path)
    assert not play([story_of(conclusion, beat)], stage, Narrator(output))
    assert complaint in " ".join(output.getvalue().split())
    assert "It went on." not in output.getvalue()


def test_an_unexpected_answer_fails_the_command(own_service, monkeypatch, capsys):
    told = [story_of("failure", ExpectPass), story_of("success", ExpectPass)]
    monkeypatch.setattr(stories, "STORIES", told)
    monkeypatch.setattr("truegreen_app.logs.configure_logs", lambda level: None)
    monkeypatch.setenv("TRUEGREEN_APP_ID", "7")
    assert main(["demo"]) == 10
    assert "1 of 2 stories did not go as expected." in capsys.readouterr().out
    assert os.environ["TRUEGREEN_APP_ID"] == "7"


def test_without_git_the_demo_says_so(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["demo"]) == 2
    assert "needs git" in capsys.readouterr().err


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("term", "no_color", "is_coloured"),
    [("xterm", "", True), ("xterm", "1", False), ("dumb", "", False)],
)
def test_a_terminal_gets_ascii_and_colour_unless_declined(monkeypatch, term, no_color, is_coloured):
    monkeypatch.setenv("TERM", term)
    monkeypatch.setenv("NO_COLOR", no_color)
    terminal = Terminal()
    Narrator(terminal).truegreen("failure", "é…", "")
    assert ("\x1b[31mBLOCKS" in terminal.getvalue()) is is_coloured
    assert terminal.getvalue().endswith("\\xe9...\n")
