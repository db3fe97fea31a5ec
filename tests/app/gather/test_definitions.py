import pytest

from tests.support.gathering import CI, workflow
from truegreen_app.gather import changed_files
from truegreen_app.github.errors import RateLimitedError, UnavailableError

POLICY = ".github/truegreen.yml"
SHARED = ".github/workflows/shared.yml"
CALL = f"acme/tools/{SHARED}@main"
MANY = {f"src/part{n % 3}/file{n}.py": str(n) for n in range(310)}


def calling(uses):
    return f"on: [pull_request, workflow_call]\njobs:\n  call:\n    uses: {uses}\n"


def composite(uses):
    return f"runs:\n  using: composite\n  steps:\n    - uses: {uses}\n"


def change_of(bench, pull):
    return bench.watch(pull).subject().change


def test_the_base_is_its_tip_and_the_change_starts_at_the_merge_base(bench):
    repo = bench.repository({"old.py": "content\n" * 9})
    start = repo.tip()
    pull = repo.open_pull_request({"old.py": None, "new.py": "content\n" * 9})
    tip = repo.commit("main", {POLICY: "mode: report"})

    facts = bench.watch(pull).gather().facts
    change = facts.subjects[0].change

    assert (change.merge_base.commit, change.base_tip.commit) == (start, tip)
    assert (change.files.paths, change.files.renamed_from) == (("new.py", "old.py"), ("old.py",))
    assert facts.sources[change.base_tip.files[POLICY]] == b"mode: report"
    assert list(change.head.files) == [CI]


@pytest.mark.parametrize("tree_limit", [100_000, 50])
def test_a_cut_file_list_is_completed_from_the_trees(bench, tree_limit):
    bench.github.tree_limit = tree_limit
    repo = bench.repository({"same/a": "a", "zz/gone": "gone", "zzz": "a file"})
    pull = repo.open_pull_request({**MANY, "zz/gone": None, "zzz": None})

    files = change_of(bench, pull).files

    assert files.complete
    assert set(files.paths) == {*MANY, "zz/gone", "zzz"}
    assert not bench.github.calls.matching(repo.objects.find(repo.tip(), "same").sha)


def test_a_change_too_large_to_list_says_so(bench, monkeypatch):
    monkeypatch.setattr(changed_files, "MAX_TREE_READS", 2)

    assert not change_of(bench, bench.repository().open_pull_request(MANY)).files.complete


def test_local_actions_named_at_any_commit_are_followed_at_all_of_them(bench):
    repo = bench.repository(
        {
            CI: workflow(step="uses: ./ci/outer"),
            "ci/outer/action.yml": composite("./ci/inner"),
            "ci/inner/action.yaml": composite("./ci/outer"),
            "ci/inner/lib/run.sh": "true",
            "ci/unused/action.yml": composite("actions/checkout@v5"),
        }
    )
    change = change_of(bench, repo.open_pull_request({CI: workflow()}))

    assert list(change.head.files) == list(change.base_tip.files)
    assert list(change.head.files) == [
        CI,
        "ci/inner/action.yaml",
        "ci/inner/lib/run.sh",
        "ci/outer/action.yml",
    ]


def test_a_root_action_owns_only_the_files_that_it_names(bench):
    action = "runs: {using: node24, main: dist/index.js}"
    files = {CI: workflow(step="uses: ./"), "action.yml": action, "dist/index.js": "", "a.py": ""}
    change = change_of(bench, bench.repository(files).open_pull_request({"a.py": "1"}))

    assert list(change.head.files) == [CI, "action.yml", "dist/index.js"]


def test_an_oversized_workflow_is_listed_but_not_downloaded(bench):
    pull = bench.repository().open_pull_request({SHARED: "#" * (2**20 + 1)})
    facts = bench.watch(pull).gather().facts

    assert facts.subjects[0].change.head.files[SHARED] not in facts.sources


def test_a_called_workflow_is_read_at_the_commit_that_the_run_took(bench):
    tools = bench.repository({SHARED: calling(f"./{CI}")}, "acme/tools")
    pull = bench.repository({CI: calling(CALL)}).open_pull_request({"a": "1"})
    pull.start_run("ci.yml", referenced_workflows={CALL: tools.tip()})
    tools.commit("main", {SHARED: workflow(), CI: workflow("push")})

    facts = bench.watch(pull).gather().facts
    remote = {
        key: facts.sources[blob] for key, blob in facts.subjects[0].change.head.remote.items()
    }

    assert remote == {
        CALL: calling(f"./{CI}").encode(),
        f"acme/tools/{CI}@main": workflow().encode(),
    }


def test_an_unreadable_called_workflow_is_absent(bench):
    bench.repository({SHARED: workflow()}, "acme/tools", private=True, installed=False)
    pull = bench.repository({CI: calling(CALL)}).open_pull_request({"a": "1"})

    assert change_of(bench, pull).head.remote == {}


@pytest.mark.parametrize(("status", "error"), [(502, UnavailableError), (429, RateLimitedError)])
def test_an_outage_is_not_taken_for_an_unreadable_workflow(bench, status, error):
    bench.repository({SHARED: workflow()}, "acme/tools")
    pull = bench.repository({CI: calling(CALL)}).open_pull_request({"a": "1"})
    bench.github.faults.inject(status, times=None, path="/contents/")

    with pytest.raises(error):
        change_of(bench, pull)


def test_nothing_that_a_git_id_fixes_is_read_twice(bench):
    watch = bench.watch(bench.repository().open_pull_request(MANY))
    watch.gather()
    watch.gather()

    assert not bench.github.calls.matching("/git/(trees|blobs|commits)|/compare/")
