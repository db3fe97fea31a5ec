"""The system's Chromium, able to reach loopback and nothing else."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.tools import require_tool

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = require_tool(*PROGRAMS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_QUIET) as browser,
    ):
        yield browser


def sign_in(page, url, login):
    """Opens an address and passes through both sign-in pages."""
    page.goto(url)
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.get_by_role("button", name=login, exact=True).click()
    page.wait_for_url(url)


def sign_out(page):
    """A click returns before its page has loaded, and another navigation would cut that short."""
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="Sign in with GitHub").wait_for()
    page.wait_for_load_state()
