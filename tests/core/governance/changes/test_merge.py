"""Predicting a file in the test merge."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.governance.changes.merge import merge_documents


def merge(*texts):
    return merge_documents(*(load_yaml("f.yml", text) for text in texts))


@pytest.mark.parametrize(
    ("ancestor", "ours", "theirs", "merged"),
    [
        ("{a: 1, b: 1}", "{a: 2, b: 1}", "{a: 1, b: 2}", "{a: 2, b: 2}"),
        ("{a: 1, b: 1}", "{b: 1, c: 1}", "{a: 1, b: 1, d: 1}", "{b: 1, d: 1, c: 1}"),
        ("{a: 1}", "{a: 2}", "{a: 3}", "{a: 3}"),
        ("{a: 1}", "{a: true}", "{a: 1, b: 1}", "{a: true, b: 1}"),
        ("{a: 1}", "{}", "{a: 2}", "{a: 2}"),
        ("{a: 1}", "{a: 2}", "{}", "{}"),
        ("{a: 1, b: 1}", "{b: 1, a: 1}", "{a: 1, b: 2}", "{b: 2, a: 1}"),
        ("{a: 1, b: 1}", "{a: 2, b: 1}", "{b: 1, a: 1}", "{b: 1, a: 2}"),
        ("[a, b]", "[b, c]", "[a, b, d]", "[b, c, d]"),
        ("[a]", "[a, b]", "[a, b]", "[a, b]"),
        ("[a, b]", "[z, a, b]", "[a]", "[z, a]"),
        ("[a, b]", "[a, c]", "[a, d]", "[a, d]"),
        ("[{a: 1, b: 1}]", "[{a: 2, b: 1}]", "[{a: 1, b: 2}, x]", "[{a: 2, b: 2}, x]"),
    ],
)
def test_both_sides_changes_apply_and_the_pull_request_wins(ancestor, ours, theirs, merged):
    assert repr(merge(ancestor, ours, theirs).data) == repr(load_yaml("f.yml", merged).data)


def test_lines_are_the_pull_requests():
    merged = merge("x: [a]", "x: [z, a]\ny: 1", "# note\nx:\n  - a\n  - b")
    assert merged.data == {"x": ["z", "a", "b"], "y": 1}
    assert [merged.line("x", index) for index in range(3)] == [2, 3, 4]


TREES = st.recursive(
    st.sampled_from([1, 2, True, None, "a"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
).map(json.dumps)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(TREES, TREES)
def test_a_change_on_one_side_or_the_same_on_both_is_the_result(ancestor, changed):
    for ours, theirs in ((ancestor, changed), (changed, ancestor), (changed, changed)):
        assert json.dumps(merge(ancestor, ours, theirs).data) == changed
