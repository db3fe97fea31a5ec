"""The flags of test runners that leave the set of tests as it is."""

import re

from truegreen_core.workflows.wrappers import Words

# By program, because `-q` and `-v` make others run nothing at all.
_INCIDENTAL = {
    "pytest": r"-[qvxsl]+|-r[A-Za-z]+|--(quiet|verbose|exitfirst|no-header|disable-warnings)"
    r"|--(tb|color|maxfail|durations|numprocesses|junit-?xml)=.*|-n=?(\d+|auto)",
    "unittest": r"-[qvfb]+|--(quiet|verbose|failfast|buffer)",
    "go": r"-(v|json|failfast|count=1)",
    "cargo": r"-[qv]+|--(quiet|verbose|no-fail-fast|locked|offline|color=.*)",
    "jest": r"--(silent|verbose|ci|bail|no-color|runInBand)",
    "vitest": r"--(silent|no-color|reporter=.*)",
    "npm": r"-s|--(silent|quiet)",
    "make": r"-s|--silent|-j\d*",
}
_WITH_VALUE: Words = (
    "--tb",
    "--color",
    "--maxfail",
    "--durations",
    "--numprocesses",
    "--reporter",
    "-n",
)
_WITH_VALUE += ("--junitxml", "--junit-xml")
# How people ask for all of a project's tests, whatever arguments its check adds.
WHOLE_SUITES = (
    ("pytest",),
    ("unittest",),
    ("cargo", "test"),
    ("go", "test", "./..."),
    ("npm", "test"),
    ("pnpm", "test"),
    ("yarn", "test"),
)


def essential_words(words: Words) -> Words:
    pattern = _INCIDENTAL.get(words[0])
    if pattern is None:
        return words
    kept, rest = [], iter(words)
    for word in rest:
        whole = f"{word}={next(rest, '')}" if word in _WITH_VALUE else word
        if not re.fullmatch(pattern, whole):
            kept.append(whole)
    return tuple(kept)
