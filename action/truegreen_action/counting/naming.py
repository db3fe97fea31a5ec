"""What the name of a test gives away, in reports and on the console alike."""

import re
from collections.abc import Iterator

NODE_FILE_AS_TEST = (
    "Node reported a file as a passing test, which it does when no test in the file ran. "
    "Check the name filter, and that no test calls process.exit."
)
GO_PARENTS_ONLY = "The only Go tests that passed are parents whose subtests were all skipped."

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_TEST_PATH = re.compile(r"^(?:/|[A-Za-z]:\\|test[/\\-])|[._-](?:test|spec)\.\w+$")
_MAX_GO_DEPTH = 32


def names_a_script(name: str) -> bool:
    """Whether a Node test is named after a file, as `a.test.js` is and `loads a.js` is not."""
    return bool(_SCRIPT.search(name)) and (" " not in name or bool(_TEST_PATH.search(name)))


def go_parents(name: str) -> Iterator[str]:
    """The tests above a Go subtest: `TestA` and `TestA/b` for `TestA/b/c`."""
    parts = name.split("/", _MAX_GO_DEPTH)
    return ("/".join(parts[:depth]) for depth in range(1, len(parts)))
