"""The soak's oracle tells a wrong pass from one that crossed a change on its way."""

import httpx
import pytest

from tests.soak.record import BLOCKED, CHECK, PROVEN, PULL, RUNS, WAITING, Record, Witness
from truegreen_simulator.github import GitHub

CHANGES = {"proven": (PROVEN, RUNS), "re-run": (WAITING, RUNS), "new-base": (BLOCKED, PULL)}


@pytest.mark.parametrize(
    ("steps", "wrong"),
    [
        ("proven pass", 0),
        ("read-runs pass", 1),
        ("read-runs neutral", 1),
        ("proven read-runs re-run pass", 0),
        ("proven read-runs re-run read-runs pass", 1),
        ("proven read-runs re-run pass pass", 1),
        ("read-runs proven re-run pass", 1),
        ("proven read-pull new-base read-runs pass", 0),
        ("proven read-pull read-runs new-base read-pull pass", 1),
    ],
)
def test_a_pass_is_excused_only_by_the_last_read_before_it(steps, wrong):
    with GitHub() as github, httpx.Client(trust_env=False) as app:
        record, repository = Record(), github.create_repository("org/project")
        github.calls = Witness(github, record)
        pull = repository.open_pull_request({"a": "1"})
        commit = record.new_head(pull, "opened")
        app.base_url = f"{github.api_url}/repos/org/project"
        token = github.installation_token(repository.installation)
        app.headers["Authorization"] = f"Bearer {token}"
        reads = {"read-runs": f"actions/runs?head_sha={pull.head}", "read-pull": "pulls/1"}
        for step in steps.split():
            if step in CHANGES:
                record.note(commit, step, *CHANGES[step])
            elif step in reads:
                app.get(reads[step]).raise_for_status()
            else:
                conclusion = "success" if step == "pass" else step
                body = {"name": CHECK, "head_sha": pull.head, "conclusion": conclusion}
                app.post("check-runs", json=body).raise_for_status()

    assert len(record.wrong_passes) == wrong
