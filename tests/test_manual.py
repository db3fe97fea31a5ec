"""The manual's links lead somewhere, and the README leads to every page."""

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
