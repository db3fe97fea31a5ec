"""Someone who cannot sign in follows the Details link of a public check."""

import pytest

from tests.support.pages import Visitor, gate_path

JOB = "<img src=x> ![a](b)"
CI = f"on: pull_request\njobs: {{test: {{name: '{JOB}', runs-on: x, steps: [{{run: pytest}}]}}}}"


@pytest.fixture
def outsider(gate, monkeypatch):
    # Only links are made from it. The API stays the simulator's, and no link is followed.
    monkeypatch.setattr(gate.service.settings, "github_url", "https://github.com")
    with Visitor(gate) as visitor:
        yield visitor


def failed_pull(gate, **options):
    repo = gate.repository({".github/workflows/ci.yml": CI}, **options)
    pull = repo.open_pull_request({"a.py": "x"})
    pull.edit_title("Words that the check lacks")
    pull.run("ci.yml", {JOB: "failure"})
    gate.settle()
    return pull


def is_sent_to_sign_in(visitor, path):
    return visitor.get(path).headers.get("location", "").startswith("/auth/sign-in")


def test_the_page_has_the_checks_text_and_no_more(gate, outsider):
    pull = failed_pull(gate)
    text = outsider.read(gate_path(pull))
    assert gate.check(pull).title in text
    assert text.count("in ci.yml failed") == 2  # as the window's title, and as the heading
    assert "job-failed" in text
    assert "Words that the check lacks" not in text
    page = outsider.get(gate_path(pull)).text
    assert "<img src=x" not in page
    assert "<form" not in page
    for other in ("", "/history", "/verdicts/1", "/evidence/" + "0" * 32):
        assert is_sent_to_sign_in(outsider, f"/repos/{pull.repository.id}{other}")


def test_a_private_gate_answers_as_one_that_does_not_exist(gate, outsider):
    pull = failed_pull(gate, private=True)
    assert is_sent_to_sign_in(outsider, gate_path(pull))
    assert is_sent_to_sign_in(outsider, f"/repos/999999/commits/{pull.head}")


def test_the_page_closes_with_its_repository_even_if_no_webhook_says_so(gate, outsider):
    pull = failed_pull(gate)
    assert outsider.get(gate_path(pull)).status_code == 200
    gate.github.calls.clear()
    assert outsider.get(gate_path(pull)).status_code == 200
    assert not gate.github.calls.reads
    with gate.github.webhooks.lost():
        pull.repository.set_private(True)
    gate.advance(61)
    assert is_sent_to_sign_in(outsider, gate_path(pull))


def test_a_verdict_that_github_has_not_taken_is_not_shown(gate, outsider):
    pull = failed_pull(gate)
    gate.github.faults.inject(500, times=None, method="POST", path="/check-runs")
    pull.run("ci.yml", {JOB: "success"})
    assert "Read this check on GitHub" in outsider.read(gate_path(pull))


@pytest.mark.parametrize("github", ["https://acme.ghe.com", "https://github.acme.invalid"])
def test_public_inside_an_enterprise_is_not_public(gate, outsider, monkeypatch, github):
    monkeypatch.setattr(gate.service.settings, "github_url", github)
    assert is_sent_to_sign_in(outsider, gate_path(failed_pull(gate)))
