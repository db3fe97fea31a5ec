"""What reading scripts costs."""

from tests.support.gathering import CI

MAKEFILE = {"Makefile": "test:\n\tpytest\n"}


def gathered(bench, name, files, change):
    pull = bench.repository(files, name).open_pull_request(change)
    head = bench.watch(pull).subject().change.head
    return list(head.files), len(bench.github.calls.reads)


def test_a_change_that_touches_no_script_reads_none(bench):
    without = gathered(bench, "acme/plain", {}, {"a.py": "x"})
    assert gathered(bench, "acme/made", MAKEFILE, {"a.py": "x"}) == without
    assert gathered(bench, "acme/unused", MAKEFILE, {"package.json": "{}"})[0] == [CI, "Makefile"]
