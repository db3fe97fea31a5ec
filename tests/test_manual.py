"""The manual's links resolve, and its finding codes are those of the source and the tests."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub derives them: lower case, no punctuation, a hyphen for each space."""
    found = tokens(page)
    headings = (found[i + 1].content for i, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    links = (each.attrGet("href") or each.attrGet("src") for each in inline)
    return [link for link in links if link and ":" not in link]


def broken_links(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in relative_links(page) if not resolves(link)]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name
)
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_page_heading_or_image_is_reported(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# `run` it\n[a](#run-it) [b](a.md#gone) [c](gone.md) ![d](gone.png)\n")
    assert broken_links(page) == ["a.md#gone", "gone.md", "gone.png"]


def test_the_readme_links_every_page():
    assert {f"docs/{page.name}" for page in PAGES} <= set(relative_links(ROOT / "README.md"))


def test_the_manual_stays_short():
    assert len(PAGES) <= 18


def text_of(*patterns):
    return "".join(path.read_text("utf-8") for each in patterns for path in ROOT.glob(each))


def documented_codes():
    return set(re.findall(r'<a id="([a-z-]+)"></a>', text_of("docs/findings.md")))


def test_the_manual_explains_exactly_the_codes_that_exist():
    words = text_of("app/truegreen_core/**/words.py", "app/truegreen_core/**/words/*.py")
    given = "".join(re.findall(r"\bcode=.*", words))
    notices = text_of("app/truegreen_app/**/notices.py")
    codes = re.findall(r'"([a-z-]+)"', given) + re.findall(r'_waiting\(\s*"([a-z-]+)"', notices)
    assert documented_codes() == set(codes)


def test_a_search_for_any_code_finds_a_test():
    named = set(re.findall(r"[a-z-]+", text_of("tests/**/test_*.py")))
    assert documented_codes() - named == set()
