"""Signing in, sessions, and what a person may see."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from sqlmodel import select

from tests.support.pages import gate_path, text_of
from tests.support.submissions import FILES, run_check
from truegreen_app.service.users import REMEMBER_SECONDS
from truegreen_app.store.sessions import BrowserSessionRow
from truegreen_app.web.api.routes import API_ROUTES
from truegreen_app.web.auth.sessions import LIFETIME
from truegreen_app.web.pages.routes import PAGE_ROUTES

COOKIE = "truegreen-session"


def is_sent_to_sign_in(response):
    return response.status_code == 303 and response.headers["location"].startswith("/auth/sign-in")


def test_sign_in_returns_to_the_page_that_was_asked_for(gate, visitor):
    path = f"/repos/{gate.repository().id}/history?q=a+b&kind=merges"
    browser = visitor()
    asked = parse_qs(urlsplit(browser.get(path).headers["location"]).query)["next"][0]

    back = browser.get(browser.callback_for("author", asked))

    assert back.headers["location"] == path
    assert "Signed in as author" in browser.read(path)
    assert list(browser.cookies) == [COOKIE]
    assert re.search("HttpOnly.*SameSite=lax", back.headers.get_list("set-cookie")[0])


@pytest.mark.parametrize(
    "back",
    ["//other.invalid", "https://other.invalid", "/\\other.invalid", "/\t/other.invalid", ""],
)
def test_the_return_path_stays_on_this_site(visitor, back):
    browser = visitor()
    assert browser.get(browser.callback_for("author", back)).headers["location"] == "/"


def test_a_callback_counts_only_in_the_browser_that_began_it(visitor):
    first, second = visitor(), visitor()
    callback = first.callback_for("author")
    own_state = parse_qs(urlsplit(second.callback_for("author")).query)["state"][0]

    assert second.get(callback).status_code == 400
    # With its own state, the verifier does not fit the other browser's code.
    swapped = second.get(re.sub("state=[0-9a-f]+", f"state={own_state}", callback))
    assert (swapped.status_code, "bad_verification_code" in swapped.text) == (400, True)
    assert is_sent_to_sign_in(second.get("/"))


def test_two_tabs_can_sign_in_at_once(visitor):
    browser = visitor()
    callbacks = [browser.callback_for("author", path) for path in ("/a", "/b")]
    assert [browser.get(each).headers["location"] for each in callbacks] == ["/a", "/b"]


def test_a_declined_sign_in_says_so(visitor):
    browser = visitor()
    declined = re.sub("code=[^&]+", "error=access_denied", browser.callback_for("author"))
    assert "access_denied" in browser.get(declined).text


def test_cookies_are_bound_to_the_host_under_https_and_links_keep_a_prefix(
    gate, visitor, monkeypatch
):
    monkeypatch.setattr(gate.service.settings, "public_url", "https://app.invalid/gate")
    browser = visitor()

    assert re.match("__Host-.*Secure", browser.get("/auth/start").headers["set-cookie"])
    assert browser.get("/").headers["location"] == "/gate/auth/sign-in"
    assert 'href="/gate/static/' in browser.get("/auth/sign-in").text


def test_the_database_holds_neither_the_token_nor_the_cookie(gate, visitor):
    cookie = visitor("author").cookies[COOKIE]
    with gate.service.database.reading() as session:
        stored = [row.model_dump_json() for row in session.exec(select(BrowserSessionRow))]

    assert stored
    assert not [row for row in stored if cookie in row or "ghu_" in row]


def test_a_session_needs_nothing_that_the_process_remembers(gate, visitor):
    browser = visitor("author")
    gate.service.use_credentials(gate.service.credentials)
    assert "Signed in as author" in browser.read("/")


def test_signing_out_ends_the_session_for_every_copy_of_the_cookie(visitor):
    browser, copy = visitor("author"), visitor()
    copy.cookies.set(COOKIE, browser.cookies[COOKIE])
    assert copy.get("/").status_code == 200

    assert is_sent_to_sign_in(browser.post("/auth/sign-out"))
    assert is_sent_to_sign_in(copy.get("/"))


def test_a_session_expires(gate, visitor):
    browser = visitor("author")
    gate.advance(LIFETIME.total_seconds())
    assert browser.get("/api/v1/user").json()["error"]["code"] == "token-missing"


def test_a_revoked_authorisation_ends_the_session(gate, visitor):
    path, browser = f"/repos/{gate.repository().id}", visitor("author")
    assert browser.get(path).status_code == 200

    gate.github.revoke_authorization("author")
    gate.advance(REMEMBER_SECONDS + 1)

    assert is_sent_to_sign_in(browser.get(path))
    assert browser.get("/api/v1/user").json()["error"]["code"] == "token-missing"


def test_no_route_tells_a_hidden_repository_from_none(gate, visitor):
    repo = gate.repository(FILES, private=True)
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"})
    receipt = run_check(pull)
    repo.push("refs/tags/v1", pull.head)
    sequence = max(e.sequence for e in gate.ledger(repo) if e.event["type"] == "verdict_reached")
    owner, name = repo.full_name.split("/")
    known = {"sha": pull.head, "receipt": receipt.id, "sequence": sequence, "place": 1}
    known |= {"repository": repo.id, "owner": owner, "repo": name}
    member, outsider, nobody = visitor("author"), visitor("outsider"), visitor()
    nothing = outsider.get("/repos/1")

    for route in PAGE_ROUTES:
        if "{repository}" in route.path:
            path, is_form = route.path.format_map(known), "POST" in route.methods
            seen = outsider.submit(path) if is_form else outsider.get(path)
            assert (seen.status_code, seen.text) == (404, nothing.text), path
            assert is_sent_to_sign_in(nobody.request("POST" if is_form else "GET", path))
            # A release's address leads on to its latest verdict.
            shown = 303 if "/releases/" in path else 200
            assert is_form or member.get(path).status_code == shown, path
    for route in API_ROUTES:
        if "{owner}" in route.path and "GET" in route.methods:
            path = route.path.format_map(
                known | dict.fromkeys({*route.param_convertors} - {*known}, "x")
            )
            assert outsider.get(path).json()["error"]["code"] == "repository-not-found", path
            assert nobody.get(path).status_code == 401, path
    assert repo.full_name in member.read("/")
    assert "No repository yet" in outsider.read("/")


def test_access_that_github_takes_away_ends_here(gate, visitor):
    repo = gate.repository(private=True)
    browser = visitor("author")
    assert browser.get(f"/repos/{repo.id}").status_code == 200

    del repo.collaborators["author"]
    gate.advance(REMEMBER_SECONDS + 1)

    assert browser.get(f"/repos/{repo.id}").status_code == 404


def test_an_address_survives_a_rename(gate, visitor):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    pull.repository.rename("renamed")
    assert "/renamed" in visitor("author").read(gate_path(pull))


def test_a_name_that_passed_to_another_repository_opens_nothing_of_the_first(gate, visitor):
    hidden = gate.repository(private=True)
    name = hidden.full_name
    with gate.github.webhooks.lost():
        hidden.rename("moved")
    gate.github.create_repository(name, {"a": "b"})
    gate.settle()

    assert visitor("outsider").get(f"/repos/{hidden.id}").status_code == 404


def test_an_outage_shows_nothing_and_keeps_the_session(gate, visitor):
    path, browser = f"/repos/{gate.repository().id}", visitor("author")
    gate.github.faults.inject(500, times=None)
    assert browser.get(path).status_code == 503

    gate.github.faults.clear()
    assert "Overview" in text_of(browser.get(path))


@pytest.mark.parametrize(
    "rest", ["9" * 30, "-1", "x", "{id}/commits/%00", "{id}/history/0", "{id}/verdicts/1", "{id}/x"]
)
def test_a_malformed_address_is_not_found(gate, visitor, rest):
    reply = visitor("author").get("/repos/" + rest.format(id=gate.repository().id))
    assert (reply.status_code, "Not found" in reply.text) == (404, True)
