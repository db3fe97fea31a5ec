"""Release verdicts are counted and timed as merge verdicts are."""

from tests.support.stages import files, merge_proven, release_check


def test_a_release_verdict_is_counted_and_timed_once(gate):
    repo = gate.repository(files())
    merge_proven(gate, repo)
    gate.settle()
    sample = gate.service.context.metrics.registry.get_sample_value
    names = ("truegreen_verdicts_total", "truegreen_time_to_verdict_seconds_count")
    before = [sample(name, {"state": "proven"}) for name in names]

    repo.tag("v1")
    release_check(gate, repo, "v1", "success")
    repo.release("v1")
    release_check(gate, repo, "v1", "success")

    assert [sample(name, {"state": "proven"}) for name in names] == [n + 1 for n in before]
