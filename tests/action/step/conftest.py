import pytest

from tests.support.steps import run_step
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


@pytest.fixture
def step_in(job_of, tmp_path):
    def open_job(files=None, *, id_token=True, depth=1, checkout=True, **options):
        job = job_of(files, **options)
        if checkout:
            job.checkout(tmp_path, depth=depth)
        standard = job.environment(id_token=id_token, workspace=tmp_path)
        return lambda inputs, **variables: run_step(tmp_path, inputs, standard | variables)

    return open_job
