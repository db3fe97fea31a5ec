"""`demo --serve`, started as a newcomer starts it, and browsed."""

import os
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.pages import links_of, text_of
from truegreen_core.history.listing import Figure

EXAMPLES = {
    "Stack discount codes": ["assert -5 == 0", "is known to be flaky", "is housekeeping", "Locked"],
    "Speed up CI": ["What this change gives up 2", "on GitHub"],
    "Remove coupons": ["test_coupons.py: 14 tests no longer run", "1 test had to change"],
    "Remember cards": ["Run the required check", "It stores card numbers"],
}


@contextmanager
def serving(folder):
    command = [Path(sys.executable).with_name("truegreen-app"), "demo", "--serve"]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            yield next(filter(None, (re.search(r"http://\S+", line) for line in demo.stdout)))[0]
        finally:
            demo.terminate()
    assert demo.returncode == 0


def test_the_served_demo_has_something_on_every_chart_and_answers_a_rerun(tmp_path):
    with serving(tmp_path) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as user:
        authorize = user.get("/auth/start").headers["location"]
        user.post(authorize, data={"login": "maintainer"}, follow_redirects=True)
        figures, repositories = Counter(), user.get("/api/v1/repos").json()["repositories"]
        for each in repositories:
            for day in (
                user.get(f"/api/v1/repos/{each['full_name']}/figures").json()["days"].values()
            ):
                figures.update(day)
        shop = f"/repos/{repositories[-1]['id']}"
        overview = user.get(shop)

        assert set(+figures) == set(Figure) - {Figure.SAVED_LOCALLY_MS}
        assert "Running now 1" in text_of(overview)
        assert "2 of 4 tasks merged" in text_of(user.get(f"{shop}/plans"))

        for title, phrases in EXAMPLES.items():
            page = text_of(user.get(links_of(overview, f"<bdi>{title}")[0]))
            assert [each for each in phrases if each not in page] == [], page

        [lacking] = links_of(overview, "<bdi>Remember cards")
        [blocked] = links_of(overview, "<bdi>Stack discount codes")
        assert "<title>Blocked" in user.get(blocked).text
        csrf = re.search('name="csrf" value="([^"]+)"', user.get(blocked).text)[1]
        assert user.post(f"{blocked}/run", data={"csrf": csrf}).status_code == 303
        user.post(f"{lacking}/run", data={"csrf": csrf, "check": "payments"})
        for path in (blocked, lacking):
            while "<title>Proven" not in user.get(path).text:  # the suite's timeout ends a wait
                time.sleep(0.5)
    assert list(tmp_path.iterdir()) == []
