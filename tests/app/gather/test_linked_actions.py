"""A local action is watched wherever a symbolic link or a submodule puts its files."""

import pytest

from tests.support.gathering import CI, workflow
from truegreen_core.gates.merge.decide import decide
from truegreen_simulator.git.objects import SUBMODULE, SYMLINK, Special

ACTION = "runs: {using: composite, steps: [run: pytest]}"
WEAKER = {"real/test/action.yml": ACTION.replace("pytest", "echo ok")}
FILES = {CI: workflow(step="uses: ./ci/test"), "real/test/action.yml": ACTION, "run.sh": "pytest"}


def link(target):
    return Special(SYMLINK, target)


@pytest.mark.parametrize(
    ("layout", "change"),
    [
        ({"ci/test": link("../real/test")}, WEAKER),
        ({"ci": link("real")}, WEAKER),
        ({"ci/test/action.yml": link("../../real/test/action.yml")}, WEAKER),
        ({"ci/test/action.yml": ACTION, "ci/test/run": link("../../run.sh")}, {"run.sh": "true"}),
        ({"ci": Special(SUBMODULE, "a" * 40)}, {"ci": Special(SUBMODULE, "b" * 40)}),
        ({"ci/test": link("test")}, {"ci/test": link("/elsewhere")}),
    ],
)
def test_a_change_behind_a_link_needs_approval(bench, layout, change):
    repo = bench.repository(FILES | layout)

    def is_held(files):
        verdict = decide(bench.watch(repo.open_pull_request(files)).gather().facts)
        return "definition-weakened" in [finding.code for finding in verdict.findings]

    assert is_held(change)
    assert not is_held({"real/other.py": "1"})
