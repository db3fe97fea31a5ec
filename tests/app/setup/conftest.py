import pytest

from tests.support.gathering import Bench


@pytest.fixture
def bench():
    with Bench() as opened:
        yield opened
