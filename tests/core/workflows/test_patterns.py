"""GitHub's filter patterns."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen_core.workflows.patterns import PatternList


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("*", ["README.md", ".hidden"], ["docs/a.md"]),
        ("**", ["a", "a/b/c"], []),
        ("*.jsx?", ["a.js", "a.jsx"], ["a.jsxx", "a.jsxy", "src/a.js"]),
        ("**.js", ["a.js", "src/deep/a.js"], ["a.json"]),
        ("docs/**", ["docs/a", "docs/a/b"], ["docs", "src/docs/a"]),
        ("docs/**/*.md", ["docs/a.md", "docs/a/b/c.md"], ["docsa.md"]),
        ("**/README.md", ["README.md", "a/b/README.md"], ["aREADME.md", "a/bREADME.md"]),
        ("**/**/docs/**", ["docs/a", "a/docs/b"], ["mydocs/a"]),
        ("src**/a", ["src/a", "src2/b/a"], ["srca"]),
        ("v[12].[0-9]+.[0-9]+", ["v1.10.0", "v2.0.33"], ["v3.0.0", "v1..0", "v1x0x0"]),
        (r"c\+\+/\*", ["c++/*"], ["c/a", "c++/a"]),
        ("a!(b){c,d}", ["a!(b){c,d}"], ["a!bc"]),
        ("[open", ["[open"], ["o"]),
        ("docs", ["docs"], ["docs/a", "Docs"]),
        ("dökü/*", ["dökü/文\n.md"], ["doku/a"]),
    ],
)
def test_a_pattern(pattern, matching, others):
    assert list(filter(PatternList([pattern]).matches, matching + others)) == matching


def test_the_last_matching_pattern_decides():
    patterns = PatternList(["*.md", "!README*", "README.txt"])
    names = ["a.md", "README.md", "README.txt", "a.txt"]
    assert list(filter(patterns.matches, names)) == ["a.md", "README.txt"]


@pytest.mark.parametrize("piece", ["*a", "**a", "a+", "a?", "**/a?"])
def test_a_pattern_that_would_make_a_regex_backtrack_finishes(piece):
    assert not PatternList([piece * 500 + "b"]).matches("a" * 4_000)


AS_REGEX = {
    "a": "a", "b": "b", "/": "/", "a?": "a?", "b+": "b+", "[a-b]+": "[ab]+",
    "*a": "[^/]*a", "**b": ".*b", "/**/": "/(.*/)?",
}  # fmt: skip
SIGNED = st.tuples(st.booleans(), st.lists(st.sampled_from(list(AS_REGEX)), max_size=4))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(SIGNED, min_size=1, max_size=3), st.lists(st.text("ab/", max_size=5), min_size=5))
def test_patterns_agree_with_regular_expressions(signed, names):
    patterns = PatternList([("" if wanted else "!") + "".join(parts) for wanted, parts in signed])
    for name in names:
        verdicts = [
            wanted
            for wanted, parts in signed
            if re.fullmatch("".join(AS_REGEX[part] for part in parts), name)
        ]
        assert patterns.matches(name) == (verdicts or [False])[-1]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.text("a/*?+[]-!\\\n", max_size=10), st.text("a/[\\", max_size=6))
def test_any_pattern_is_undone_by_its_negation(pattern, name):
    pattern = pattern.lstrip("!")
    assert not PatternList([pattern, "!" + pattern]).matches(name)
