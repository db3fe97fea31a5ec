"""`status`, `watch` and `log`."""

import pytest

from tests.support.repository import POLICY, Checkout

CHECKS = """
checks:
  one: {run: 'test -z "$BREAK"', kind: build, env: [MODE]}
  two: {run: 'true', kind: lint}
"""


@pytest.fixture
def checkout(tmp_path):
    return Checkout.create(tmp_path, {POLICY: CHECKS, "a": "a"})


def status(checkout, **variables):
    answer = checkout.truegreen("status", "--json", **variables)
    return answer.code, [check["state"] for check in answer.json["checks"]]


def test_green_needs_the_latest_run_of_every_check(checkout):
    checkout.truegreen("run", "--kind", "lint", "--", "true")
    assert status(checkout) == (10, ["missing", "missing"])
    checkout.truegreen("run", "one")
    assert status(checkout) == (10, ["proven", "missing"])
    checkout.truegreen("run", "two")
    assert status(checkout) == (0, ["proven", "proven"])
    checkout.truegreen("run", "one", BREAK="1")
    assert status(checkout) == (10, ["failed", "proven"])
    checkout.truegreen("run", "one", "--variant", "other")
    assert status(checkout) == (10, ["failed", "proven"])


def test_any_drift_is_stale_until_it_is_undone(checkout):
    checkout.truegreen("run")
    assert status(checkout, MODE="other") == (11, ["stale", "proven"])
    checkout.write({"a": "edited"})
    assert status(checkout) == (11, ["stale", "stale"])
    checkout.truegreen("run")
    assert status(checkout) == (10, ["failed", "failed"])
    checkout.write({"a": "a"})
    assert status(checkout) == (0, ["proven", "proven"])
    old, new = checkout.head, checkout.commit()
    answer = checkout.truegreen("status")
    assert answer.code == 11
    assert answer.stdout.splitlines()[0] == (
        f"one: stale. HEAD moved from {old[:12]} to {new[:12]}. Run `truegreen run`."
    )


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("variants: [linux, windows]", (10, ["proven", "missing"])),
        ("max-age: 1ms", (11, ["stale"])),
        ("confinement: [nsjail]", (11, ["stale"])),
    ],
)
def test_the_check_s_terms_apply(checkout, key, expected):
    checkout.commit({POLICY: f"checks: {{b: {{run: 'true', kind: build, {key}}}}}"})
    assert checkout.truegreen("run", "b", "--variant", "linux").code == 0
    assert status(checkout) == expected


@pytest.mark.parametrize(
    ("drift", "said"),
    [(lambda c: c.write({"a": "edited"}), b"`a` changed."), (Checkout.commit, b"HEAD moved.")],
)
def test_watch_exits_on_drift(checkout, drift, said):
    assert checkout.truegreen("watch").code == 10
    checkout.truegreen("run")
    assert checkout.truegreen("watch", "--timeout", "10ms").code == 0
    with checkout.start("watch", "--interval", "50ms", "--timeout", "1m") as watching:
        watching.stdout.readline()
        drift(checkout)
        assert watching.stdout.read().endswith(b"Drifted: " + said + b"\n")
        assert watching.wait() == 11
    assert checkout.truegreen("watch").code == 11


def test_an_edited_ledger_is_found_and_never_reads_as_green(checkout):
    checkout.truegreen("run", BREAK="1")
    assert "verification_executed  two: pass" in checkout.truegreen("log", "-n", "1").stdout
    assert checkout.truegreen("log", "--verify").code == 0
    ledger = checkout.root / ".git/truegreen/ledger.jsonl"
    ledger.write_text(ledger.read_text().replace('"fail"', '"pass"'))

    verified = checkout.truegreen("log", "--verify", "--json")
    refused = checkout.truegreen("status")

    assert (verified.code, verified.json["intact"], verified.json["broken_at"]) == (10, False, 4)
    assert refused.code == 2
    assert "its content was edited. Restore" in refused.stderr
