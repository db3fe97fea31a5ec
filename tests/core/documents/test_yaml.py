"""Reading YAML: values, lines, encodings and limits."""

import pytest

from truegreen_core.documents.yaml import MAX_BYTES, load_yaml
from truegreen_core.errors import InvalidFileError

SAMPLE = """\
# café
on: [push]
jobs:
  test: &job
    steps:
      - run: |
          echo é
      - uses: a/b@v1
  again: *job
"""


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("on", "on"),
        ("no", "no"),
        ("2024-01-02", "2024-01-02"),
        ("1:30", "1:30"),
        ("1_000", "1_000"),
        ("3.10", 3.1),
        ("'3.10'", "3.10"),
        ("!!str 3.10", "3.10"),
        ("010", 10),
        ("0o10", 8),
        ("0x1F", 31),
        ("1e3", 1000.0),
        ("-.inf", float("-inf")),
        ("True", True),
        ("~", None),
        ("", None),
        ("9" * 5000, "9" * 5000),
        (r'"\ud83d\ude00 \ud83d"', "😀 \ufffd"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_scalars_follow_the_core_schema(text, value):
    found = load_yaml("f.yml", f"key: {text}").data["key"]
    assert (found, type(found)) == (value, type(value))


def test_keys_are_text_as_written():
    assert list(load_yaml("f.yml", "3.10: a\ntrue: b\nnull: c").data) == ["3.10", "true", "null"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_data_and_lines_do_not_depend_on_how_the_file_was_saved(mark, encoding, newline):
    document = load_yaml("f.yml", (mark + SAMPLE.replace("\n", newline)).encode(encoding))
    job = {"steps": [{"run": "echo é\n"}, {"uses": "a/b@v1"}]}
    assert document.data == {"on": ["push"], "jobs": {"test": job, "again": job}}
    assert document.line("jobs", "test", "steps", 1, "uses") == 8
    assert document.line("jobs", "again") == 9
    assert document.line("jobs", "test", "absent", 3) == 4


@pytest.mark.parametrize("content", ["", "# nothing\n", "---\n"])
def test_an_empty_file_has_no_data(content):
    assert load_yaml("f.yml", content).data is None


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
REFUSALS = {
    "already set on line 1": ("a: 1\nb: 2\n'a': 3", 3),
    "not valid YAML": ("a:\n\tb: 1", 2),
    "starts on line 1": ("a: [1,\nb: 2\nc: 3", 3),
    "no complete anchor": ("a: &a\n  b: *a", 2),
    "is not supported": ("a: !!python/object:os.system x", 1),
    "more than one YAML document": ("a: 1\n---\nb: 2", 3),
    "A key must be text": ("a: {{ b }}", 1),
    "cannot be read as text": (b"a: 1\nb: caf\xe9\n", 2),
    "nested more than 64": ("[" * 100_000, 1),
    "more than 64 deep": (TOWER, 64),
    "60,000 values": (BOMB, 14),
    "10,000,000 characters": (f"a: &a {'x' * 20_000}\nb: [{'*a, ' * 600}]", 2),
    "larger than 1 MiB": ("#" * (MAX_BYTES + 1), None),
    "version": ("%YAML 1.7\n---\na: 1", None),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_the_line_and_the_cause(cause):
    content, line = REFUSALS[cause]
    with pytest.raises(InvalidFileError, match=cause) as refusal:
        load_yaml("f.yml", content)
    assert [(each.path, each.line) for each in refusal.value.problems] == [("f.yml", line)]


def test_the_same_content_is_parsed_once():
    assert load_yaml("f.yml", SAMPLE).data is load_yaml("f.yml", SAMPLE).data
    assert load_yaml("g.yml", SAMPLE).path == "g.yml"
