"""Which runners a command starts, and with which filter, as a shell would read it."""

import pytest

from truegreen_action.counting.command import read_command, unconditional_commands


@pytest.mark.parametrize(
    ("text", "runners", "narrowed_by", "is_sole"),
    [
        ("pytest -k x", ["pytest"], "-k x", True),
        ("pytest # it's not -k x", ["pytest"], None, True),
        ("cargo test > out", ["cargo test"], None, True),
        ("echo ';' pytest", [], None, False),
        ("npm run jest", [], None, False),
        ("uv tool run pytest", ["pytest"], None, True),
        ("bash <<END\npytest -k x\nEND", ["pytest"], "-k x", False),
        ("cat <<'END' > notes\ndon't\nEND\npytest", ["pytest"], None, False),
        ("pytest -k 'x", ["pytest"], "-k ''\"'\"'x'", False),
    ],
)
def test_runners_and_filters_are_read_from_commands_alone(text, runners, narrowed_by, is_sole):
    command = read_command(text, (), {})
    assert [each.runner.name for each in command.invocations] == runners
    assert (command.filter, command.sole is not None) == (narrowed_by, is_sole)


@pytest.mark.parametrize("fallback", ["(b)", "\n b", "sh -c b"])
def test_a_fallback_is_not_sure_to_start(fallback):
    assert list(unconditional_commands(f"a || {fallback}\nc")) == [["a"], ["c"]]
