"""A read that fails in passing is sent again in place."""

import pytest

from truegreen_app.github import errors
from truegreen_app.github.session import RETRY_PAUSES


@pytest.fixture
def repo(bench):
    return bench.repository()


@pytest.mark.parametrize("kind", [500, 502, 503, "drop"])
def test_a_read_outlasts_a_short_failure(bench, repo, kind):
    bench.github.faults.inject(kind, times=len(RETRY_PAUSES), method="GET")

    assert bench.client(repo).describe().id == repo.id


@pytest.mark.parametrize(
    ("kind", "error", "tries"),
    [
        (502, errors.UnavailableError, 1 + len(RETRY_PAUSES)),
        (404, errors.NotFoundError, 1),
        ("secondary_limit", errors.RateLimitedError, 1),
    ],
)
def test_a_lasting_failure_or_a_refusal_is_raised(bench, repo, kind, error, tries):
    fault = bench.github.faults.inject(kind, times=None, method="GET")

    with pytest.raises(error):
        bench.client(repo).describe()
    assert fault.hits == tries


def test_a_write_is_never_sent_again(bench, repo):
    fault = bench.github.faults.inject("drop", times=None, path="/check-runs")

    with pytest.raises(errors.UnavailableError):
        bench.client(repo).checks.create({"name": "truegreen", "head_sha": repo.tip()})
    assert fault.hits == 1
