"""Fills a repository's history for the tests of its pages."""

import html
import re

from tests.support.history import chain_of
from tests.support.submissions import receipt_of, started_job, submission, upload
from truegreen_core.receipts.test_set import TestSet

CLONE = "c" * 32


def titles(page):
    """Of the entries that a page lists."""
    assert page.status_code == 200, page.text
    found = re.findall(r'<li id="entry-.*?<h3>(.*?)</h3>', page.text, re.DOTALL)
    return [html.unescape(re.sub("<[^>]+>", "", each)) for each in found]


def hand_in(subject, make):
    """A finished run whose job sent what `make(job)` gives, which is returned."""
    job = started_job(subject)
    upload(job, submission(job, made := make(job)))
    job.run.finish()
    return made


def fail(subject, test):
    tests = TestSet(passed=2, failed=1, failing=(test,))
    return hand_in(subject, lambda job: receipt_of(job, "fail", check="unit", tests=tests))


def send(gate, browser, repo, method, route, body):
    headers = {"Authorization": f"Bearer {gate.github.user_token('author')}"}
    url = f"/api/v1/repos/{repo.full_name}{route}"
    browser.request(method, url, headers=headers, json=body).raise_for_status()


def sync(gate, browser, repo, *events):
    entries = [entry.model_dump() for entry in chain_of(*events)]
    for at in range(0, len(entries), 50):
        send(
            gate,
            browser,
            repo,
            "POST",
            f"/sync/{CLONE}/entries",
            {"entries": entries[at : at + 50]},
        )


def merged(gate, repo, title, conclusion):
    pull = repo.open_pull_request({f"{title}.py": "a\nb\n"}, title=title)
    pull.run("ci.yml", {"test": conclusion})
    gate.advance(5)
    pull.merge("squash", by="admin")
    gate.settle()
    return pull
