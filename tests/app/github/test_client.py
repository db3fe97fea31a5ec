from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from truegreen_app.github import errors
from truegreen_app.github.cache import SizedCache
from truegreen_app.github.client import GitHubApp


@pytest.fixture
def repo(bench):
    return bench.repository()


def new_check(repo):
    return {"name": "truegreen", "head_sha": repo.tip(), "status": "in_progress"}


def test_concurrent_cold_calls_mint_one_token(bench, repo):
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda _: bench.client(repo).describe().id, range(16)))

    assert ids == [repo.id] * 16
    assert len(bench.github.calls.matching("access_tokens")) == 1


def test_a_revoked_token_is_replaced(bench, repo):
    bench.client(repo).describe()
    bench.github.tokens.revoke()

    assert bench.client(repo).describe().id == repo.id
    assert len(bench.github.calls.matching("access_tokens")) == 2


def test_a_lasting_401_is_tried_twice_and_is_an_outage(bench, repo):
    fault = bench.github.faults.inject(401, times=None, path="/pulls")

    with pytest.raises(errors.UnavailableError):
        bench.client(repo).pulls.list_open()
    assert fault.hits == 2


def test_a_key_that_github_does_not_know_is_named(bench):
    bench.github.app.rotate_key(keep_old=False)

    with pytest.raises(errors.BadCredentialsError):
        bench.app.describe()


def test_a_removed_installation_is_not_taken_for_something_missing(bench, repo):
    client = bench.client(repo)
    repo.uninstall()

    with pytest.raises(errors.InstallationError):
        client.access.permission("admin")


@pytest.mark.parametrize("kind", [502, "drop"])
def test_a_failed_write_is_sent_once(bench, repo, kind):
    bench.github.faults.inject(kind, method="POST", path="check-runs")

    with pytest.raises(errors.UnavailableError):
        bench.client(repo).checks.create(new_check(repo))
    assert len(bench.github.calls.matching("check-runs")) == 1


def test_silence_ends_in_a_timeout(bench, repo):
    bench.github.faults.inject("timeout", path="/app$", seconds=1)

    with pytest.raises(errors.UnavailableError, match="did not answer"):
        bench.connect(timeout=0.1).describe()


@pytest.mark.parametrize(
    ("kind", "options", "seconds"),
    [
        (429, {"retry_after": 90}, 90),
        (403, {"retry_after": 90}, 90),
        ("secondary_limit", {}, 60),
        ("primary_limit", {"seconds": 600}, pytest.approx(600, abs=60)),
    ],
)
def test_a_rate_limit_holds_back_its_own_installation_alone(bench, repo, kind, options, seconds):
    other = bench.repository(name="other/shop")
    bench.github.faults.inject(kind, path="/pulls", **options)
    with pytest.raises(errors.RateLimitedError) as limit:
        bench.client(repo).pulls.list_open()
    bench.github.calls.clear()

    with pytest.raises(errors.RateLimitedError):
        bench.client(repo).describe()

    assert limit.value.retry_after == seconds
    assert bench.github.calls == []
    assert bench.client(other).describe().id == other.id


@pytest.mark.parametrize(
    ("status", "error"),
    [(403, errors.ForbiddenError), (404, errors.NotFoundError), (422, errors.RejectedError)],
)
def test_other_refusals_hold_nobody_back(bench, repo, status, error):
    bench.github.faults.inject(status, path="/pulls")

    with pytest.raises(error):
        bench.client(repo).pulls.list_open()
    assert bench.client(repo).pulls.list_open() == []


def test_a_cached_reply_is_always_revalidated(bench, repo):
    git = bench.client(repo).git
    assert git.branch_tip("main") == git.branch_tip("main")
    assert len(bench.github.calls.not_modified) == 1

    moved = repo.commit("main", {"a": "1"})

    assert git.branch_tip("main") == moved


def test_a_full_page_that_gains_a_successor_is_followed(bench, repo):
    pull = repo.open_pull_request({"a": "1"})
    for number in range(100):
        pull.comment(str(number))
    assert len(bench.client(repo).pulls.comments(pull.number)) == 100

    pull.comment("one more")

    assert bench.client(repo).pulls.comments(pull.number)[-1].body == "one more"


def test_reads_and_writes_follow_a_rename(bench, repo):
    client = bench.client(repo)
    repo.rename("store")

    created = client.checks.create(new_check(repo))
    client.checks.update(created.id, {"conclusion": "success"})

    assert client.describe().full_name == "acme/store"
    assert [run.conclusion for run in client.checks.list_on(repo.tip())] == ["success"]


@pytest.mark.parametrize("branch", ["fix/#1", "50%25", "a&b=c", "größe", "x/installation"])
def test_branch_names_stay_text(bench, repo, branch):
    repo.create_branch(branch)
    tip = repo.commit(branch, {"a": "1"})
    run = repo.run("ci.yml", {"test": "success"}, ref=branch)
    client = bench.client(repo)

    assert client.git.branch_tip(branch) == tip
    assert [each.id for each in client.actions.push_runs(branch)] == [run.id]


def test_a_path_cannot_climb_to_another_endpoint(bench, repo):
    with pytest.raises(errors.NotFoundError):
        bench.client(repo).git.foreign_file(repo.full_name, "../pulls", None)
    assert "/contents/" in bench.github.calls[-1].path


def test_permissions(bench, repo):
    permission = bench.client(repo).access.permission

    assert [permission(user) for user in ("admin", "maintainer")] == ["admin", "write"]
    assert permission("stranger") in ("read", "none")


def test_both_kinds_of_rerun(bench, repo):
    runs = [repo.run("ci.yml", {"test": "failure"}) for _ in range(2)]
    bench.client(repo).actions.rerun(runs[0].id)
    bench.client(repo).actions.rerun_failed_jobs(runs[1].id)

    assert [request.kind for request in repo.actions.requests] == ["rerun", "rerun-failed-jobs"]


def test_installations_and_their_repositories(bench, repo):
    (installation,) = bench.app.installations()

    assert installation.login == "acme"
    assert [each.id for each in bench.app.repositories(installation.id)] == [repo.id]


def test_the_observer_sees_each_call_and_the_remaining_limit(bench, repo):
    bench.client(repo).describe()

    assert [(call.method, call.status) for call in bench.observed] == [("POST", 201), ("GET", 200)]
    assert bench.observed[-1].installation_id == repo.installation.id
    assert bench.observed[-1].remaining == bench.github.budget(repo.installation).remaining


def test_a_text_that_is_no_key_is_named(bench):
    app = GitHubApp(1, "not a key", bench.github.api_url)
    with closing(app), pytest.raises(errors.BadCredentialsError, match="PEM"):
        app.describe()


def test_the_cache_drops_the_oldest_and_refuses_the_oversized():
    cache = SizedCache(25_000)
    for key, size in (("a", 10_000), ("b", 10_000), ("c", 10_000), ("huge", 30_000)):
        cache.put(key, key, size)

    assert [cache.get(key) for key in ("a", "b", "c", "huge")] == [None, "b", "c", None]
