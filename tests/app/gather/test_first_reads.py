"""What the store says of a pull request only decides what is read early, never the facts."""

from truegreen_app.gather.stored_state import StoredPull


def stored_as(bench, pull, base):
    return (StoredPull(number=pull.number, seen_at=bench.github.clock.now(), base_ref=base),)


def test_nothing_is_read_twice_while_the_store_is_right(bench):
    pull = bench.repository().open_pull_request({"a.py": ""})

    bench.watch(pull).gather(pulls=stored_as(bench, pull, "main"))

    paths = [call.path for call in bench.github.calls]
    assert len(paths) == len(set(paths))


def test_a_stored_base_that_is_gone_does_no_harm(bench):
    pull = bench.repository().open_pull_request({"a.py": ""})

    subject = bench.watch(pull).subject(pulls=stored_as(bench, pull, "deleted"))

    assert subject.change.base_tip.commit == pull.repository.tip()


def test_a_timeline_that_was_read_before_a_change_of_base_is_read_again(bench, monkeypatch):
    pull = bench.repository().open_pull_request({"a.py": ""})
    pull.repository.create_branch("release")
    watch = bench.watch(pull)
    timeline = watch.client.pulls.timeline
    early = [timeline(pull.number)]
    pull.change_base("release")
    monkeypatch.setattr(
        watch.client.pulls, "timeline", lambda n: early.pop() if early else timeline(n)
    )

    assert watch.subject(pulls=stored_as(bench, pull, "main")).base_changed_at
