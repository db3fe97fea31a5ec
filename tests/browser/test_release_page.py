"""The page that a release's check links to."""

from playwright.sync_api import expect

from tests.support import stages
from tests.support.browser import sign_in


def test_a_blocked_release_gives_its_next_step_without_scrolling_on_a_phone(gate, page):
    repo = gate.repository(stages.files())
    repo.tag("v1")
    stages.run_on(repo, "v1", "fail")
    check = stages.release_check(gate, repo, "v1", "failure")
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, f"{gate.url}/", "author")

    page.goto(check.details_url)

    expect(page.get_by_role("heading", level=1)).to_contain_text("Blocked")
    expect(page.get_by_text("Next step")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
