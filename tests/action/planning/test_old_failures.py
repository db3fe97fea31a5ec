"""A plan reads only the ledger's recent passes, but all its failures on the same inputs."""

import pytest

from tests.support.monorepo import Monorepo
from truegreen_action.planning import sources


@pytest.mark.parametrize(("broken", "code"), [("api", "flaky"), ("", "reused")])
def test_an_old_failure_still_makes_a_pass_flaky(tmp_path, monkeypatch, broken, code):
    repo = Monorepo.on_branch(tmp_path)
    repo.commit({"api/a": "1"})
    repo.truegreen("run", "api", BREAK=broken)
    repo.truegreen("run", "api")
    repo.commit({"docs/a": "1"})
    monkeypatch.setattr(sources, "ENTRIES_CONSIDERED", 1)
    assert repo.plan()["api"]["code"] == code
