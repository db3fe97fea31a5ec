import pytest
from playwright.sync_api import expect

from tests.support.browser import PROGRAMS, chromium
from tests.support.pages import allow_sign_in
from tests.support.tools import require_tool

PATIENCE_MS = 30_000


# Not for the session: no service can start while Playwright's event loop is running.
@pytest.fixture(scope="module")
def browser(shared_gate):
    require_tool(*PROGRAMS)
    shared_gate.get()
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def errors():
    """What the console reported about the App's pages. A test removes those that it expects."""
    return []


@pytest.fixture
def page(browser, gate, errors):
    allow_sign_in(gate)
    github_url, strangers = gate.github.url, []

    def note(message):
        if message.type in ("error", "warning") and github_url not in message.location["url"]:
            errors.append(message.text)

    def watch(request):
        if not request.url.startswith((gate.url, github_url)):
            strangers.append(request.url)

    with browser.new_context() as context:
        opened = context.new_page()
        opened.on("console", note)
        opened.on("pageerror", lambda error: errors.append(str(error)))
        opened.on("request", watch)
        yield opened
    assert (errors, strangers) == ([], [])
