"""A base that moves between a verdict and its confirmation."""

import pytest

from tests.support.gathering import CI, workflow
from truegreen_app.gather.confirmation import confirm

FILES = {
    CI: workflow(step="uses: ./tools/check"),
    "tools/check/action.yml": "runs: {using: node20, main: index.js}",
    "tools/check/index.js": "",
}


@pytest.fixture
def pull(bench):
    repository = bench.repository(FILES)
    repository.commit("main", {"b.py": ""})
    pull = repository.open_pull_request({"a.py": ""})
    pull.run("ci.yml", {"test": "success"})
    return pull


@pytest.mark.parametrize(
    ("path", "stands"),
    [
        ("src/c.py", True),
        (".github/CODEOWNERS", True),
        (".github/dependabot.yml", True),
        (".github/workflows/new.yml", False),
        (".github/truegreen.yaml", False),
        ("tools/check/action.yml", False),
        ("tools/check/index.js", False),
    ],
)
def test_a_pass_stands_unless_the_base_changed_a_definition(bench, pull, path, stands):
    watch = bench.watch(pull)
    facts = watch.gather().facts
    pull.repository.commit("main", {path: "# changed"})

    assert confirm(watch.client, facts) is stands


def test_a_definition_is_found_beyond_the_files_that_a_comparison_lists(bench, pull):
    watch = bench.watch(pull)
    facts = watch.gather().facts
    many = {f"a/{number}": "" for number in range(300)}
    pull.repository.commit("main", many | {"tools/check/index.js": "// changed"})

    assert not confirm(watch.client, facts)


def test_no_pass_stands_on_a_base_that_was_rewound(bench, pull):
    watch = bench.watch(pull)
    facts = watch.gather().facts
    (parent,) = watch.client.git.commit(pull.repository.tip()).parents
    pull.repository.push("main", parent.sha)

    assert not confirm(watch.client, facts)


def test_a_rerun_during_the_comparison_is_noticed(bench, pull, monkeypatch):
    watch, run = bench.watch(pull), pull.run("ci.yml", {"test": "success"})
    facts, compare = watch.gather().facts, watch.client.git.compare
    pull.repository.commit("main", {"c.py": ""})
    monkeypatch.setattr(watch.client.git, "compare", lambda *ends: run.rerun() and compare(*ends))

    assert not confirm(watch.client, facts)
