"""Path patterns and durations."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wcmatch import glob

from truegreen_core.policy.durations import InvalidDurationError, parse_duration
from truegreen_core.policy.globs import GlobSet, InvalidGlobError, expand_glob


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("*.md", "README.md", "docs/a.md"),
        ("**/*.md", ".github/.a.md", "a.mdx"),
        ("**/*.md", "a\nb/c.md", "a.md\n"),
        ("src/**", "src/.env", "lib/src/a"),
        ("src", "src/a/b.py", "src2/a"),
        ("src/", "src/a/b.py", "src"),
        ("./src/*.py", "src/a.py", "src/a/b.py"),
        ("/Makefile", "Makefile", "makefile"),
        ("*.{js,ts}", "a.ts", "a.py"),
        ("v[0-9]?", "v1a", "va1"),
        (r"app/\[id\].tsx", "app/[id].tsx", "app/i.tsx"),
        ("app/[id]/**", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("app/(shop)/**", "app/(shop)/a", "app/shop/a"),
    ],
)
def test_a_pattern_starts_at_the_root_and_matches_dotfiles(pattern, matched, unmatched):
    globs = GlobSet(["other", pattern])
    assert globs.matches(matched)
    assert not globs.matches(unmatched)


def test_the_faster_globstar_matches_what_wcmatch_does():
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    paths = [
        "/".join(parts) for size in (1, 2, 3, 4) for parts in product(("a", ".b"), repeat=size)
    ]
    for size in (1, 2, 3, 4):
        for parts in product(("**", "*", "a", "?b"), repeat=size):
            if set(parts) != {"a"}:
                pattern = "/".join(parts)
                matched = list(filter(GlobSet([pattern]).matches, paths))
                assert matched == glob.globfilter(paths, pattern, flags=flags), pattern


def test_no_patterns_match_nothing():
    assert not GlobSet([]).matches("a")


@pytest.mark.parametrize(
    "pattern",
    ["", "!a", "../a", r"src\main", "a" * 513, "*a" * 9, "{a,b}" * 7, "{1..99999999999}"],
    ids=lambda pattern: pattern[:20],
)
def test_a_pattern_past_the_limits_is_refused(pattern):
    with pytest.raises(InvalidGlobError):
        GlobSet([pattern])


@pytest.mark.parametrize("pattern", ["*a" * 8 + "b", "*?" * 8 + "b", "**/*a/" * 4 + "b"])
@pytest.mark.parametrize("path", ["a" * 4000, "a/" * 2000], ids=["long", "deep"])
def test_the_worst_allowed_patterns_finish(pattern, path):
    assert not GlobSet([pattern]).matches(path)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("az*?[]{},.-!^/\\:", max_size=12))
def test_a_pattern_that_is_accepted_compiles(pattern):
    try:
        expand_glob(pattern)
    except InvalidGlobError:
        return
    assert GlobSet([pattern, "x"]).matches("x")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("90", 90), ("1h 30m", 5400), ("1.5d", 129600), ("500ms", 0.5), ("2w", 1209600)],
)
def test_durations_are_seconds(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "m", "-1s", "1y", "1h30", "inf", "1M"])
def test_other_text_is_no_duration(text):
    with pytest.raises(InvalidDurationError, match="is not a duration"):
        parse_duration(text)
