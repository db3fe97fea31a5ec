"""Where a pasted commit, a link back, a refused sign-in and an old tab lead."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.pages import gate_path, links_of
from truegreen_app.web.pages.formats import unworded, worded
from truegreen_app.web.pages.way_back import WayBack, way_back


def test_part_of_a_commits_id_opens_its_gate_or_its_merge(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    pull, commits = repo.open_pull_request({"a.py": "x"}), f"/repos/{repo.id}/commits"
    pull.run("ci.yml", {"test": "success"})
    gate.advance(5)
    pull.merge("squash")
    [merged] = [each for each in gate.ledger(repo) if each.event["type"] == "task_merged"]

    for typed in (pull.head[:7], pull.head.upper()):
        assert browser.get(f"{commits}/{typed}").headers["location"] == gate_path(pull)
    for typed in (repo.tip(), repo.tip()[:8]):
        led_to = browser.get(f"{commits}/{typed}").headers["location"]
        assert led_to == f"/repos/{repo.id}/history/{merged.sequence}"
    for typed in ("0000000", "main"):
        unknown = browser.get(f"{commits}/{typed}")
        assert (unknown.status_code, "Check the id" in unknown.text) == (404, True)
        assert "access" not in unknown.text


def test_a_refused_sign_in_is_tried_again_for_the_same_page(visitor):
    browser, wanted = visitor(), "/repos/1/history?q=cart"
    state = parse_qs(urlsplit(browser.callback_for("author", wanted)).query)["state"][0]

    for answer in ({"error": "access_denied"}, {"code": "expired"}):
        refused = browser.get("/auth/callback", params={"state": state} | answer)
        [again] = links_of(refused, "Sign in with GitHub")
        assert (refused.status_code, parse_qs(urlsplit(again).query)) == (400, {"next": [wanted]})


@pytest.mark.parametrize(("site", "home"), [("same-origin", 303), ("same-site", 200)])
def test_a_tab_from_an_earlier_session_signs_out_and_a_sibling_host_cannot(visitor, site, home):
    browser = visitor("author")
    browser.post("/auth/sign-out", headers={"Sec-Fetch-Site": site})
    assert browser.get("/").status_code == home


@pytest.mark.parametrize(
    ("referer", "expected"),
    [
        ("/repos/1/history?q=a", WayBack("History", "/repos/1/history?q=a")),
        ("/repos/1/commits/abcdef12", WayBack("Gate of abcdef1", "/repos/1/commits/abcdef12")),
        ("/repos/12/history", None),
        ("/repos/1/history/5", None),
        ("[", None),
    ],
)
def test_the_way_back_is_another_page_of_the_same_repository(referer, expected):
    assert way_back(f"http://app{referer}", "/repos/1", "/repos/1/history/5") == expected


def test_a_buttons_name_is_bold_and_a_users_asterisks_stay():
    text = "Press **Approve <changes>** for `**/a/**`."
    assert worded(text) == "Press <b>Approve &lt;changes&gt;</b> for <code>**/a/**</code>."
    assert unworded(text) == "Press Approve <changes> for **/a/**."
