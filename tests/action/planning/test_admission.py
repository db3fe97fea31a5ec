"""What admission lets `run` start, and what it records."""

from datetime import timedelta

import pytest

from tests.support.monorepo import Monorepo
from tests.support.receipts import receipt
from truegreen_core.planning.admission.decision import BroadReason
from truegreen_core.planning.admission.rules import admit_ad_hoc
from truegreen_core.policy.policy import Policy

FULL = 'test "$BREAK" != full'


@pytest.fixture
def repo(tmp_path):
    return Monorepo.on_branch(tmp_path, gates={"merge": ["full"]})


def decisions(repo, *keys):
    events = repo.events("admission_decided")
    return [tuple(event["decision"][key] for key in keys) for event in events]


def test_a_broad_check_runs_for_a_gate_and_is_then_denied(repo):
    first = repo.truegreen("run", "full", "--json").receipt
    denied = repo.truegreen("run", "api", "full", "--json")

    assert first["reason"] == "completion-gate"
    assert (denied.code, denied.json["receipts"]) == (12, [])
    assert f"Receipt {first['id']} still holds" in denied.stderr
    assert decisions(repo, "check", "answer", "ground", "evidence") == [
        ("full", "admit", "gate-lacks", None),
        ("api", "admit", "targeted", None),
        ("full", "deny", "no-gate-lacks", first["id"]),
    ]
    assert repo.ran("full", "--reason", "just to be sure") == (12, [])
    assert repo.ran("--kind", "build", "--", FULL) == (12, [])
    repo.write({"api/a": "1"})
    assert [repo.ran("full"), repo.ran("full")] == [(10, ["full"]), (12, [])]


def test_each_listed_reason_admits_it_and_is_kept(repo):
    repo.ran("full")
    for reason in BroadReason:
        assert (
            repo.truegreen("run", "full", "--json", "--reason", reason).receipt["reason"] == reason
        )
    by_user = [why for why, asked in decisions(repo, "why", "requested_by_user") if asked]
    assert by_user == ["`full` is broad, and was requested by the user."]


def test_a_named_targeted_check_always_runs(repo):
    assert repo.ran("api") == repo.ran("api") == (0, ["api"])


def test_a_failed_or_requested_broad_check_is_lacking(repo):
    repo.ran("full", BREAK="full")
    repo.truegreen("request", "full", "--reason", "Touches start-up")
    assert repo.truegreen("run", "full", "--json").receipt["reason"] == "review-gate"


def test_advisory_admission_only_warns(tmp_path):
    repo = Monorepo.on_branch(tmp_path, admission="advisory")
    repo.ran("full")
    answer = repo.truegreen("run", "full")
    assert answer.code == 0
    assert answer.stderr.startswith("Warning: `full` is broad, and no gate lacks it.")
    assert decisions(repo, "answer", "advisory")[-1] == ("admit", True)


def test_ad_hoc_commands_end_with_their_budget(tmp_path):
    repo = Monorepo.on_branch(tmp_path, admission={"ad-hoc-budget": "10ms"})
    command = ("--kind", "build", "--", "sleep", "0.02")
    assert [repo.ran(*command), repo.ran(*command)] == [(0, [None]), (12, [])]
    assert repo.truegreen("admit", "--", "sleep", "1").code == 12
    assert repo.ran("--reason", "manual-user-request", *command) == (0, [None])
    assert repo.ran("api") == (0, ["api"])


@pytest.mark.parametrize(
    ("hours_ago", "check", "answer"), [(23, None, "deny"), (25, None, "ad_hoc"), (1, "u", "ad_hoc")]
)
def test_the_budget_sums_a_day_of_ad_hoc_runs(hours_ago, check, answer):
    half = receipt(check=check, duration_ms=15 * 60_000)
    now = half.started_at + timedelta(hours=hours_ago)
    assert admit_ad_hoc(Policy(), [half, half], now).answer == answer
