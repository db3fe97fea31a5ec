"""The manual's page of finding codes, which the wheel carries."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

# The App serves no other page of the manual, so a link to one keeps only its words.
_OTHER_PAGE = re.compile(r"\[([^\]]+)\]\([\w-]+\.md[^)]*\)")
_MEANING = re.compile(r'^\| <a id="([\w-]+)"></a>[^|]*\| (.*?) \|', re.MULTILINE)


@cache
def manual_html() -> Markup:
    return Markup(MarkdownIt().enable("table").render(_text()))


def meaning_of(code: str) -> Markup:
    """Empty for a code that the manual does not list."""
    return Markup(MarkdownIt().renderInline(dict(_MEANING.findall(_text())).get(code, "")))


@cache
def _text() -> str:
    carried = files("truegreen_app.web.pages").joinpath("findings.md")
    source = carried if carried.is_file() else Path(__file__).parents[4] / "docs" / "findings.md"
    return _OTHER_PAGE.sub(r"\1", source.read_text(encoding="utf-8"))
