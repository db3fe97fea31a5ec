"""What is kept of a command's output: a masked tail, and a formatter's findings."""

import pytest

from truegreen_action.runner.formatting import FormatReader
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.tail import Tail
from truegreen_core.receipts.bounds import MAX_TAIL

SECRET = "made-up-value"


def tail_of(*chunks, variables=None):
    tail = Tail()
    for chunk in chunks:
        tail.feed(*(chunk if isinstance(chunk, tuple) else (chunk, 1)))
    return tail.text(Masker(variables or {"API_TOKEN": SECRET}))


@pytest.mark.parametrize(
    ("name", "is_secret"),
    [
        *[(name, True) for name in ("GH_TOKEN", "db_password", "AWS_ACCESS_KEY_ID", "MYSQL_PWD")],
        *[(name, False) for name in ("PWD", "PATH", "GIT_AUTHOR_NAME", "SSH_AUTH_SOCK")],
    ],
)
def test_values_of_secret_looking_variables_are_masked(name, is_secret):
    assert tail_of(SECRET.encode(), variables={name: SECRET}) == ("***" if is_secret else SECRET)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"a ghp_{'x' * 36} b", "a *** b"),
        (f"AKIA{'A' * 16}", "***"),
        (f"eyJ{'a' * 10}.{'b' * 10}.{'c' * 10}", "***"),
        ("postgresql://user:made-up@localhost/db", "postgresql://user:***@localhost/db"),
        ("Authorization: Bearer abc.def", "Authorization: Bearer ***"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nok", "***\nok"),
        ("task-list-with-a-very-long-name passed", "task-list-with-a-very-long-name passed"),
    ],
)
def test_known_shapes_are_masked(text, masked):
    assert tail_of(text.encode()) == masked


def test_neither_chunks_nor_colours_nor_the_other_stream_split_a_secret():
    assert tail_of(b"made-", (b"warning\n", 2), b"\x1b[1mup-value\r\n") == "warning\n***\n"


@pytest.mark.parametrize("ending", [b"", b"\n"])
@pytest.mark.parametrize("padding", [b"", b"\x1b[0m" * 50])
def test_the_cut_leaves_no_part_of_a_secret(ending, padding):
    text = tail_of(*[(SECRET.encode() + padding + ending) * 997] * 20, b"\0\xff end")
    assert len(text) <= MAX_TAIL
    assert set(text.removesuffix(" end")) <= set("…*\n\ufffd")


def test_the_tail_is_the_end():
    text = tail_of(*[b"line %d\n" % number for number in range(20_000)])
    assert (len(text), text.splitlines()[-1]) == (MAX_TAIL, "line 19999")


@pytest.fixture
def findings(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("old.x", "sub/new.x"):
        (tmp_path / name).touch()

    def read(output, command="fmt", changed=frozenset({"sub/new.x"})):
        reader = FormatReader(command, tmp_path, tmp_path, changed)
        reader.feed(output.format(root=tmp_path).encode(), 1)
        found = reader.findings()
        return found.scored, found.inherited, found.explain_exit_code

    return read


@pytest.mark.parametrize(
    "line",
    [
        "NAME",
        "./NAME\r",
        "Would reformat: \x1b[1mNAME\x1b[0m",
        "would reformat {root}/NAME",
        " --> NAME:1:2",
        "[warn] NAME",
        "Diff in {root}/NAME:12:",
        "Diff in {root}/NAME at line 12:",
        "+++ NAME\t2026-01-01",
        "ERROR: {root}/NAME Imports are incorrectly sorted and/or formatted.",
        "NAME:1:4: error: code should be clang-formatted [-Wclang-format-violations]",
    ],
)
def test_each_formatter_s_findings_are_split_by_the_change(findings, line):
    old, new = (line.replace("NAME", name) for name in ("old.x", "sub/new.x"))
    assert findings(f"{old}\n{new}") == ({"sub/new.x"}, {"old.x"}, False)
    assert findings(f"{old}\n1 file is wrong\n") == (set(), {"old.x"}, True)


def test_inherited_findings_excuse_nothing_else(findings):
    assert findings("old.x\nerror: cannot parse it\n") == (set(), {"old.x"}, False)
    assert findings("old.x\n", "fmt && other") == (set(), {"old.x"}, False)
    assert findings("old.x\nWould reformat: lost.x\n") == ({"lost.x"}, {"old.x"}, False)
    assert findings("old.x\n", changed=None) == ({"old.x"}, set(), False)
    assert findings("new.x\n", "cd sub; fmt") == ({"sub/new.x"}, set(), False)
