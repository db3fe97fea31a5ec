"""A matrix of calls to a workflow that the App cannot read."""

import pytest

from tests.support.facts import CI, Story, blockers, workflow

CALL = "uses: acme/ci/.github/workflows/x.yml@v1, strategy: {matrix: {os: [a, b]}}"


@pytest.mark.parametrize(
    ("name", "jobs"),
    [("call", ["call (a) / x", "call (b) / x"]), ("All${{ '' }}", ["All / on a", "All / on b"])],
)
def test_each_leg_needs_a_job(name, jobs):
    def blockers_after(ran):
        told = Story({CI: workflow(f'call: {{name: "{name}", {CALL}}}')})
        return blockers(told.run(dict.fromkeys(ran, "success")).verdict())

    assert blockers_after(jobs) == []
    assert blockers_after(jobs[:1]) == ["job-missing"]
