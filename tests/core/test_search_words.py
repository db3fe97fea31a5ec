"""How entries and searches are split into words, and what a pasted search stands for."""

import pytest

from truegreen_core.history.search import split_words
from truegreen_core.history.typed_search import read_search

SHA = "ab12" * 10


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("Straße", "STRASSE"),
        ("Café", "cafe\N{COMBINING ACUTE ACCENT}"),
        ("İstanbul ılık", "istanbul ILIK"),
        ("ΟΔΟΣ", "οδος"),
        ("ＣＩ", "ci"),
        ("`test_cart.py::total`", "test cart.py total"),
    ],
)
def test_case_accents_and_punctuation_do_not_matter(stored, typed):
    assert split_words(stored) == split_words(typed) != []


def test_scripts_without_spaces_are_split_into_signs():
    assert split_words("修复cart🛒") == ["修", "复", "cart", "🛒"]


@pytest.mark.parametrize(
    "typed",
    [
        "#7",
        "(#7)",
        "PR 7",
        "pr#7,",
        "pull request 7",
        "acme/shop#7",
        "https://x/a/b/pull/7#issue-1",
    ],
)
def test_a_pull_request_as_people_write_it(typed):
    search = read_search(typed)
    assert (search.pull_request, split_words("".join(search.words))) == (7, [])


def test_addresses_stand_for_what_they_show():
    assert list(read_search(f"https://x/a/b/pull/7/commits/{SHA}").ids.values()) == [SHA]
    assert read_search("https://x/a/b/actions/runs/123456789/job/5").words == ("123456789",)
    assert read_search("https://x/repos/1/verdicts/5/findings/2").entry == 5
    assert read_search("CartTest#2 sprint 7").pull_request is None
