from contextlib import ExitStack, closing

import pytest

from tests.support.pages import Visitor


@pytest.fixture
def visitor(gate):
    """Makes a browser, signed in as `login` if one is given."""
    with ExitStack() as stack:
        yield lambda login=None: stack.enter_context(closing(Visitor(gate, login)))
