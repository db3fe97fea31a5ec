"""`admit`, and `hook` as an agent calls it."""

import io
import json
import subprocess
import sys
from unittest import mock

import pytest

from tests.support.monorepo import Monorepo, policy_text
from tests.support.repository import POLICY, isolated_environment, truegreen

STOP = {"hook_event_name": "Stop", "session_id": "one", "stop_hook_active": False}


@pytest.fixture
def repo(tmp_path):
    checks = {"full": {"run": "test -d cli"}, "api": {"run": "test -d api"}}
    return Monorepo.on_branch(tmp_path / "project", checks)


def hook(folder, payload, *words):
    text = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(text))):
        return truegreen(folder, "hook", *words)


def before(command, **fields):
    return {"hook_event_name": "PreToolUse", "tool_input": {"command": command}, **fields}


def test_admit_answers_admit_deny_or_ad_hoc_and_proves_nothing(repo):
    def admit(*words):
        answer = repo.truegreen("admit", "--json", *words)
        return answer.code, answer.json["answer"], answer.json["check"]

    assert admit("--", "uv", "run", "test", "-d", "cli") == (0, "admit", "full")
    assert repo.gate("completion")[0] == 10
    repo.ran("full")
    assert admit("--", "test -d api && test -d cli") == (12, "deny", "full")
    assert admit("--", "cd", ".", "&&", "test", "-d", "cli") == (12, "deny", "full")
    assert admit("--reason", "targeted-failure", "--", "test -d cli") == (0, "admit", "full")
    assert admit("--", "test -d cli/a") == (0, "ad_hoc", None)
    assert "Run it as `truegreen run api`" in repo.truegreen("admit", "--", "test -d api").stdout


def test_the_hook_advises_on_a_check_and_denies_a_proven_broad_one(repo, tmp_path):
    advice = hook(repo.root, before(["bash", "-lc", "test -d cli"]))
    assert advice.code == 0
    assert "`truegreen run full`" in advice.json["hookSpecificOutput"]["additionalContext"]
    proof = repo.truegreen("run", "full", "--json").receipt["id"]

    denied = hook(tmp_path, before("cd .. && test -d cli", cwd=str(repo.root / "api")))

    assert (denied.code, denied.stdout) == (2, "")
    assert proof in denied.stderr
    assert repo.events("admission_decided")[-1]["via"] == "hook"


def test_the_hook_follows_an_edit_of_the_policy(repo):
    assert hook(repo.root, before("make all")).stdout == ""
    repo.write({POLICY: policy_text({"api": {"run": "make all"}})})
    assert "truegreen run api" in hook(repo.root, before("make all")).stdout
    (repo.root / ".git/truegreen-hook/catalogue-1.json").write_text("{torn")
    assert "truegreen run api" in hook(repo.root, before("make all")).stdout


def test_a_command_that_is_no_check_imports_nothing_heavy(repo):
    hook(repo.root, before("ls"))
    script = "import sys, truegreen_action.cli.main as m; print(m.main(['hook']), *sys.modules)"
    code, *modules = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps(before("ls")),
        cwd=repo.root,
        env=isolated_environment(),
        text=True,
    ).split()
    assert code == "0"
    assert not {"pydantic", "ruamel.yaml", "wcmatch"} & set(modules)


@pytest.mark.parametrize(
    ("payload", "said"),
    [
        (b"", "not JSON"),
        (b"\xff{", "not JSON"),
        (b"[]", "one JSON object"),
        (b"[" * 100_000, "judged nothing"),
        (before("ls", cwd="no/such/folder"), "judged nothing"),
        ({"tool_input": {"file_path": "a"}}, ""),
        ({"tool_input": 7}, ""),
    ],
    ids=range(7),
)
def test_bad_input_denies_nothing(repo, payload, said):
    answer = hook(repo.root, payload)
    assert answer.code == 0
    assert said in answer.json["systemMessage"] if said else not answer.stdout + answer.stderr


def test_outside_a_checkout_the_hook_is_silent(tmp_path):
    for payload in (before("ls"), STOP):
        assert vars(hook(tmp_path, payload)) == {"code": 0, "stdout": "", "stderr": ""}


def test_a_broken_policy_denies_no_command_but_is_not_done(repo):
    repo.write({POLICY: "chekcs: {}"})
    answers = [hook(repo.root, payload) for payload in (before("ls"), before("ls"), STOP)]
    assert [answer.code for answer in answers] == [0, 0, 2]
    assert all("truegreen.yml:1" in answer.stderr for answer in answers)


def test_done_is_refused_until_the_task_gate_is_met(repo):
    assert hook(repo.root, STOP).code == 0
    repo.write({"api/a": "1"})
    refused = hook(repo.root, STOP)
    assert refused.code == 2
    assert "Run `truegreen run api`." in refused.stderr
    repo.ran()
    assert hook(repo.root, STOP).code == 0


@pytest.mark.parametrize(
    "policy",
    [policy_text({"api": {"run": ":"}}), policy_text({"api": None}), None],
    ids=["another command", "no such check", "no policy"],
)
def test_done_is_not_reached_by_loosening_the_policy(repo, policy):
    repo.write({"api/a": "1", POLICY: policy})
    repo.truegreen("run")
    refused = hook(repo.root, STOP)
    assert refused.code == 2
    assert "changes or removes" in refused.stderr


def test_an_agent_is_never_trapped(repo):
    repo.write({"api/a": "1"})
    released = hook(repo.root, {**STOP, "stop_hook_active": True})
    assert released.code == 0
    assert "unproven" in released.json["systemMessage"]
    assert [hook(repo.root, b"", "--stop").code for _ in range(5)] == [2, 2, 2, 0, 2]


def test_letting_unproven_work_go_is_recorded(repo):
    hook(repo.root, STOP)
    repo.write({"api/a": "1"})
    hook(repo.root, STOP)
    assert repo.events("stopped_unproven") == []
    hook(repo.root, {**STOP, "stop_hook_active": True})
    (event,) = repo.events("stopped_unproven")
    assert (event["session_id"], "truegreen run api" in event["unmet"]) == ("one", True)


def test_on_the_trunk_only_an_agent_that_edited_is_held(repo):
    repo.git("switch", "--quiet", "main")
    assert vars(hook(repo.root, STOP)) == {"code": 0, "stdout": "", "stderr": ""}
    repo.write({"api/a": "1"})
    assert hook(repo.root, STOP).code == 2
    hook(repo.root, before("git commit -am work", session_id="one"))
    repo.commit({})
    assert hook(repo.root, STOP).code == 2
    assert hook(repo.root, {**STOP, "session_id": "next"}).code == 0
