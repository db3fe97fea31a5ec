import html
import re
import stat
import sys

import httpx
import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from truegreen_app.admin.setup.registration import Registration, SetupError
from truegreen_app.settings import Settings, load_credentials
from truegreen_app.web.pages.setup import setup_routes


class Admin:
    """Goes through the pages as a browser would."""

    def __init__(self, github, data_dir):
        self.settings = Settings(data_dir=data_dir, github_url=github.url, public_url="")
        self.used = []
        self.registration = Registration(
            self.settings, lambda: self.used[-1] if self.used else None, self.used.append
        )
        self.browser = TestClient(Starlette(routes=setup_routes(self.registration)))
        # The simulator pings this address, and answers that itself.
        self.address = github.url

    def review(self, **fields):
        form = {"token": self.registration.token, "address": self.address, **fields}
        return self.browser.get("/setup/review", params=form)

    def confirm_on_github(self, **fields):
        page = self.review(**fields).text
        action, manifest = (
            html.unescape(re.search(pattern, page)[1])
            for pattern in ('action="(.*?)"', 'name="manifest" value="(.*?)"')
        )
        return httpx.post(action, data={"manifest": manifest}).headers["location"]


@pytest.fixture
def admin(bench, tmp_path):
    return Admin(bench.github, tmp_path / "data")


@pytest.mark.parametrize(("typed", "owner"), [("", "admin"), (" @acme ", "acme")])
def test_registering_stores_and_uses_the_credentials(bench, admin, typed, owner):
    link = admin.registration.link("http://testserver")
    assert "<form" in admin.browser.get(link).text

    page = admin.browser.get(admin.confirm_on_github(organisation=typed))

    app = bench.github.app
    assert (app.owner, app.webhook_url) == (owner, f"{admin.address}/webhook")
    assert "/installations/new" in page.text
    assert app.webhook_secret not in page.text
    assert admin.used == [load_credentials(admin.settings)]
    assert admin.used[0].private_key.get_secret_value() == app.private_key
    assert admin.used[0].webhook_secret.get_secret_value() == app.webhook_secret
    if sys.platform != "win32":
        assert stat.S_IMODE(admin.settings.credentials_file.stat().st_mode) == 0o600
    assert "<form" not in admin.browser.get(link).text


def test_a_second_registration_cannot_replace_the_first(admin):
    first, second = admin.confirm_on_github(), admin.confirm_on_github()
    admin.browser.get(first)
    admin.browser.get(second)

    assert len(admin.used) == 1


@pytest.mark.parametrize("query", ["", "?token=wrong", "?token=é"])
@pytest.mark.parametrize("path", ["/setup", "/setup/review", "/setup/ruleset.json"])
def test_only_the_printed_link_opens_the_pages(admin, path, query):
    page = admin.browser.get(path + query)

    assert page.status_code == 403
    assert admin.registration.token not in page.text


def test_a_wrong_state_converts_nothing(bench, admin):
    page = admin.browser.get(re.sub("state=.", "state=~", admin.confirm_on_github()))

    assert page.status_code == 403
    assert not bench.github.calls.matching("conversions")


def test_an_outage_can_be_retried_by_reloading(bench, admin):
    back = admin.confirm_on_github()
    bench.github.faults.inject(502, path="conversions")

    assert [admin.browser.get(back).status_code for _ in range(2)] == [502, 200]
    assert len(admin.used) == 1


def test_an_expired_code_says_so(bench, admin):
    back = admin.confirm_on_github()
    bench.github.clock.advance(3601)

    assert "lasts an hour" in admin.browser.get(back).text


def test_an_app_without_a_webhook_secret_is_given_one(bench, admin):
    bench.github.app.webhook_secret = ""
    admin.browser.get(admin.confirm_on_github())

    assert bench.github.app.webhook_secret == admin.used[0].webhook_secret.get_secret_value() != ""


@pytest.mark.parametrize(
    "fields", [{"organisation": '"><b>'}, {"address": '"><b>'}, {"address": "http://["}]
)
def test_bad_input_returns_the_form_and_stays_text(admin, fields):
    page = admin.review(**fields)

    assert page.status_code == 400
    assert re.findall(r'id="(\w+)-error" role="alert"', page.text) == list(fields)
    assert "<b>" not in page.text


def test_a_folder_that_cannot_keep_the_secrets_is_refused_beforehand(admin):
    admin.settings.data_dir.write_text("a file")

    assert "TRUEGREEN_DATA_DIR" in admin.review().text


def test_an_address_that_github_cannot_reach_is_refused(tmp_path):
    settings = Settings(data_dir=tmp_path, github_url="https://github.invalid", public_url="")

    with pytest.raises(SetupError, match="cannot send webhooks"):
        Registration(settings, lambda: None, print).propose("", "http://localhost:8000", "")


def test_the_ruleset_admits_the_check_from_this_app_alone(bench, admin):
    admin.browser.get(admin.confirm_on_github())
    repo = bench.repository()
    repo.rules.add_ruleset(admin.browser.get("/setup/ruleset.json").json())
    pull = repo.open_pull_request({"a": "1"})
    passed = {"name": "truegreen", "conclusion": "success"}

    repo.checks.create(pull.head, 254, passed)
    assert not pull.github_allows_merge()
    repo.checks.create(pull.head, bench.github.app.id, passed)
    assert pull.github_allows_merge()
