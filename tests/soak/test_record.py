"""The oracle tells a wrong pass from one that the App could not have known to be wrong."""

from types import SimpleNamespace

import httpx
import pytest

from tests.soak import checks
from tests.soak.record import (
    BLOCKED,
    CHECK,
    PROVEN,
    PULL,
    REVIEWS,
    RUNS,
    WAITING,
    Condition,
    Gate,
    Place,
    Record,
)
from tests.soak.witness import Witness
from truegreen_simulator.github import GitHub
from truegreen_simulator.state.webhooks import Delivery, Webhook

CHANGES = {
    "proven": (RUNS, PROVEN),
    "re-run": (RUNS, WAITING),
    "red": (RUNS, BLOCKED),
    "new-base": (PULL, BLOCKED),
    "dismissed": (REVIEWS, BLOCKED),
}
CONCLUSIONS = {"pass": "success", "neutral": "neutral", "block": "failure"}
ANSWERS = {"approve": "approved", "reject": "rejected"}


class Script:
    """Plays both the story and the App, one word at a time."""

    def __init__(self, github, app):
        self.github, self.record, self._app = github, Record(lambda: 1), app
        github.calls = Witness(github, self.record)
        repository = github.create_repository("org/project")
        pull = self._pull = repository.open_pull_request({"a": "1"})
        self._conditions = {
            RUNS: Condition(Place(RUNS, repository.id, pull.head), WAITING),
            PULL: Condition(Place(PULL, repository.id, 1), PROVEN),
            REVIEWS: Condition(Place(REVIEWS, repository.id, 1), PROVEN),
        }
        conditions = list(self._conditions.values())
        self.record.gates[CHECK, pull.head] = Gate("#1", conditions, lambda: pull.check(CHECK))
        token = github.installation_token(repository.installation)
        app.base_url = f"{github.api_url}/repos/org/project"
        app.headers["Authorization"] = f"Bearer {token}"

    def do(self, word):
        head, record = self._pull.head, self.record
        reads = {"runs": f"actions/runs?head_sha={head}", "pull": "pulls/1"}
        verb, _, rest = word.partition(":")
        if word in CHANGES:
            kind, state = CHANGES[word]
            self._webhook = Webhook(word, kind, None, None, None, b"")
            record.note(self._conditions[kind], word, state, [self._webhook])
        elif word == "told":
            self.github.webhooks.deliveries.append(Delivery(1, self._webhook, 202, False, "", 0))
        elif verb == "lag":
            self.github.freeze(rest)
            record.lag_begins()
        elif verb == "job":
            record.reader = rest
        elif verb == "read":
            self._app.get(reads.get(rest, "pulls/1/reviews")).raise_for_status()
        elif word in ANSWERS:
            self._answer_deployment(ANSWERS[word])
        else:
            body = {"name": CHECK, "head_sha": head, "conclusion": CONCLUSIONS[word]}
            self._app.post("check-runs", json=body).raise_for_status()

    def _answer_deployment(self, state):
        run = self._pull.repository.start_run("deploy.yml")
        deployment, conditions = run.request_deployment(), [self._conditions[RUNS]]
        self.record.gates = {
            run.id: Gate("it", conditions, lambda: deployment.state, is_final=True)
        }
        body = {"environment_name": "production", "state": state, "comment": "Because."}
        path = f"actions/runs/{run.id}/deployment_protection_rule"
        self._app.post(path, json=body).raise_for_status()


@pytest.fixture(scope="module")
def app():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def after(app):
    def play(words):
        script = Script(github, app)
        for word in words.split():
            script.do(word)
        return SimpleNamespace(github=github, record=script.record)

    with GitHub() as github:
        yield play


@pytest.mark.parametrize(
    ("words", "wrong"),
    [
        ("proven pass", 0),
        ("read:runs pass", 1),
        ("read:runs neutral", 1),
        ("proven read:runs re-run pass", 0),
        ("proven read:runs re-run told pass", 0),
        ("proven read:runs re-run read:runs pass", 1),
        ("proven read:runs re-run pass pass", 1),
        ("read:runs proven re-run pass", 1),
        ("proven read:pull new-base read:runs pass", 0),
        ("proven read:pull read:runs new-base read:pull pass", 1),
        ("proven read:runs dismissed re-run pass", 1),
        ("proven job:a read:runs re-run job:b read:runs job:a pass", 0),
        ("proven job:a read:runs re-run job:b pass", 1),
        ("proven lag:reviews dismissed read:reviews pass", 0),
        ("proven lag:reviews dismissed told read:reviews pass", 1),
        ("proven lag:runs dismissed read:reviews pass", 1),
        ("proven dismissed lag:reviews read:reviews pass", 1),
        ("proven approve", 0),
        ("read:runs approve", 1),
    ],
)
def test_a_pass_is_excused_only_by_the_last_read_before_it(after, words, wrong):
    assert len(list(checks.wrong_passes(after(words)))) == wrong


@pytest.mark.parametrize(
    ("words", "wrong"),
    [
        ("proven pass", 0),
        ("proven", 1),
        ("proven block", 1),
        ("proven pass dismissed", 1),
        ("proven pass dismissed block", 0),
        ("red reject", 0),
        ("proven reject", 1),
    ],
)
def test_a_gate_must_end_as_it_deserves(after, words, wrong):
    assert len(list(checks.wrong_verdicts(after(words)))) == wrong
