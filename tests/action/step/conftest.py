import pytest

from truegreen_simulator.github import GitHub


@pytest.fixture
def github():
    with GitHub() as github:
        yield github


@pytest.fixture
def job_of(github):
    """Starts the job `test` for a pull request on a repository with these files."""

    def start(files=None, change=None, **options):
        files = {".github/workflows/ci.yml": "on: pull_request", **(files or {})}
        repository = github.create_repository("acme/shop", files)
        pull = repository.open_pull_request(change or {"change.txt": "x"}, **options)
        return pull.start_run("ci.yml").start_job("test")

    return start
