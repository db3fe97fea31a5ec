"""A tab separates tokens as a space does, and never indents."""

import pytest

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError

# Each `~` is read once as a space and once as a tab.
FILES = [
    "on:~push~# why\njobs:~\n  test:~~# the tests\n    name:~'Tests'~\n    needs~: a~\n",
    "steps:\n  -~run: make~\n~\n~# a comment\n  - run: |~# a script\n      make\n  - >-~\n    a\n",
    "a:~[b~,~c]~\nd:~{e:~f~}~#\ng:~&x~1~\nh:~*x~\ni:~!!str~2\n",
    "a: one~\n  ~two\n~\n  three\nb: 1~",
    "---~\na: 1\n~\n...~\n",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("text", FILES)
def test_a_tab_between_tokens_reads_as_a_space(text, line_end):
    tabs, spaces = (text.replace("~", blank).replace("\n", line_end) for blank in "\t ")
    assert load_yaml("f.yml", tabs.encode()).data == load_yaml("f.yml", spaces.encode()).data


def test_a_tab_inside_a_value_is_kept():
    text = "a: cut -d\t-f1\t\nb: |\n  all:\n  \tmake\t\nc: 'x\t'\nd: one\n\n  two"
    expected = {"a": "cut -d\t-f1", "b": "all:\n\tmake\t\n", "c": "x\t", "d": "one\ntwo"}
    assert load_yaml("f.yml", text).data == expected


@pytest.mark.parametrize("text", ["a:\n\tb: 1", "a: 1\n\tb: 2", "a:\n\t- b"])
def test_a_tab_cannot_indent(text):
    with pytest.raises(InvalidFileError) as raised:
        load_yaml("f.yml", text)
    (problem,) = raised.value.problems
    assert problem.line == 2
    assert "not tabs" in problem.fix


def test_a_no_break_space_after_a_key_is_named_in_the_fix():
    with pytest.raises(InvalidFileError) as refusal:
        load_yaml("p.yml", "version:\u00a01\nmode: report")
    assert "no-break spaces" in refusal.value.problems[0].fix
