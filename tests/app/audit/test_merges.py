"""What the history says of merges, closings, refusals and pushes, through the real service."""

from datetime import timedelta

import pytest

from tests.support.developer import Developer
from tests.support.service import CI, CI_PATH
from truegreen_app.audit.bypasses import GRACE, LONGEST_API_LAG
from truegreen_app.audit.verify import verify_ledger
from truegreen_app.background.triggers import evaluation
from truegreen_app.store.ledger.figures import figures_by_day
from truegreen_app.store.views.history import recent_bypasses


def proven(gate, repo, *changes):
    first, *more = changes or [{"a.py": "1\n2\n"}]
    pull = repo.open_pull_request(first)
    for change in more:
        pull.push(change)
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"
    return pull


def catch_up(gate):
    gate.sweep()
    gate.advance(GRACE.total_seconds())


@pytest.mark.parametrize(("method", "count"), [("merge", 3), ("squash", 1), ("rebase", 2)])
def test_a_merge_records_what_it_delivered_and_merged_on(gate, method, count):
    repo = gate.repository({CI_PATH: CI, "old.py": "x\n"})
    pull = proven(gate, repo, {"a.py": "1\n2\n"}, {"old.py": None})
    base, sha = repo.tip(), pull.merge(method)
    catch_up(gate)

    [event] = gate.events(repo, "task_merged")
    assert (event["standing"], event["method"]) == ("verified", method)
    assert (event["base_sha"], event["merge_sha"], event["commit_count"]) == (base, sha, count)
    assert (event["files_changed"], event["insertions"], event["deletions"]) == (2, 2, 1)
    assert (event["commits"][-1]["sha"], event["commits_truncated"]) == (sha, False)
    cited = gate.ledger(repo)[event["verdict"]["sequence"] - 1].event
    assert (cited["state"], cited["head_sha"]) == ("proven", pull.head)
    assert [run["path"] for run in event["runs"]] == [CI_PATH]
    assert gate.events(repo, "gate_bypassed") == []
    assert verify_ledger(gate.service.database, repo.id).problems == []


def test_a_pass_that_is_published_after_the_merge_does_not_count(gate):
    repo = gate.repository()
    pull = repo.open_pull_request({"a.py": "x"})
    repo.create_branch("release")
    twin = repo.open_pull_request(branch=pull.branch, base="release")
    gate.advance(5)
    with gate.github.webhooks.lost():
        pull.merge("squash")
    gate.advance(5)
    twin.run("ci.yml", {"test": "success"})
    assert (twin.head, gate.check(twin).state) == (pull.head, "success")
    gate.sweep()

    [event] = gate.events(repo, "task_merged")
    assert (event["standing"], event["verdict"]["state"]) == ("bypassed", "waiting")


@pytest.mark.parametrize(
    ("policy", "comment", "standing"),
    [
        ("", None, "bypassed"),
        ("mode: report", None, "reported"),
        ("", "/truegreen override the runner is down", "overridden"),
    ],
)
def test_a_merge_over_a_failure_is_never_verified(gate, policy, comment, standing):
    repo = gate.repository({CI_PATH: CI, ".github/truegreen.yml": f"version: 1\n{policy}"})
    pull = repo.open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "failure"})
    gate.advance(2)
    if comment:
        pull.comment(comment, by="admin")
    gate.settle()
    pull.merge()

    assert [event["standing"] for event in gate.events(repo, "task_merged")] == [standing]


def test_a_stack_that_merges_at_once_is_verified_throughout(gate):
    repo = gate.repository()
    lower = proven(gate, repo)
    repo.create_branch("upper", lower.branch)
    repo.commit("upper", {"b.py": "x"})
    upper = repo.open_pull_request(branch="upper")
    upper.run("ci.yml", {"test": "success"})
    gate.advance(2)
    with gate.github.webhooks.lost():
        lower.mark_merged(upper.merge(), "maintainer")
    catch_up(gate)

    assert [event["standing"] for event in gate.events(repo, "task_merged")] == ["verified"] * 2


@pytest.mark.parametrize(("is_judged", "standing"), [(True, "verified"), (False, "bypassed")])
def test_a_pass_for_another_base_verifies_no_merge(gate, is_judged, standing):
    repo = gate.repository()
    repo.commit("feature", {"b.py": "x"})
    pull = repo.open_pull_request({"a.py": "x"}, base="feature")
    pull.run("ci.yml", {"test": "success"})
    gate.advance(5)
    with gate.github.webhooks.lost():
        pull.change_base("main", automatic=is_judged)
        if is_judged:
            gate.advance(5)
            pull.run("ci.yml", {"test": "success"})
            gate.sweep()
            assert gate.check(pull).state == "success"
        gate.advance(2)
        pull.merge("squash")
    gate.sweep()

    assert [event["standing"] for event in gate.events(repo, "task_merged")] == [standing]


def test_a_merge_without_tests_is_ungated(gate):
    repo = gate.repository({".github/truegreen.yml": "tests: none"})
    pull = repo.open_pull_request({"a.py": "x"})
    assert gate.check(pull).state == "neutral"
    pull.merge()

    assert [event["standing"] for event in gate.events(repo, "task_merged")] == ["ungated"]


@pytest.mark.parametrize(
    ("extra", "method", "standing"),
    [
        (None, "fast_forward", "verified"),
        ("in a commit", "merge", "bypassed"),
        ("in the merge", "merge", "bypassed"),
        ("in a file of the pull request", "merge", "bypassed"),
    ],
)
def test_a_merge_pushed_by_hand_is_verified_only_for_its_head(gate, extra, method, standing):
    repo = gate.repository()
    pull = proven(gate, repo)
    base, sha = repo.tip(), pull.head
    if extra:
        path = "a.py" if extra == "in a file of the pull request" else "b.py"
        more = repo.write_commit(pull.head, {path: "unproven"}, "More", "admin")
        parents = [base, more if extra == "in a commit" else pull.head]
        tree = repo.objects.commit(more).tree
        sha = repo.objects.write_commit(tree, parents, "Merge", repo.signature("admin"))
    gate.advance(2)
    with gate.github.webhooks.lost():
        pull.mark_merged(sha, "admin")
        repo.push("main", sha, by="admin")
    catch_up(gate)

    [event] = gate.events(repo, "task_merged")
    assert (event["standing"], event["method"], event["base_sha"]) == (standing, method, base)
    assert gate.events(repo, "gate_bypassed") == []


@pytest.mark.parametrize(("is_judged", "standing"), [(True, "verified"), (False, "bypassed")])
def test_the_pass_of_another_pull_request_verifies_no_merge(gate, is_judged, standing):
    repo = gate.repository()
    first = proven(gate, repo)
    first.close()
    gate.advance(5)
    with gate.github.webhooks.lost():
        second = repo.open_pull_request(branch=first.branch)
        if is_judged:
            second.run("ci.yml", {"test": "success"})
            gate.sweep()
        gate.advance(2)
        second.merge("squash")
    gate.sweep()

    assert [event["standing"] for event in gate.events(repo, "task_merged")] == [standing]


def test_a_queue_merges_on_the_verdict_of_the_last_group_of_its_batch(gate):
    repo = gate.repository()
    group = repo.enqueue([proven(gate, repo, {name: "x"}) for name in "ab"])
    group.run("ci.yml", {"test": "success"})
    assert gate.check(group).state == "success"
    group.merge()
    catch_up(gate)

    found = [
        (event["standing"], event["via_queue"], event["verdict"]["head_sha"])
        for event in gate.events(repo, "task_merged")
    ]
    assert found == [("verified", True, group.head)] * 2
    assert gate.events(repo, "gate_bypassed") == []


def test_a_refusal_is_recorded_once_for_a_head_and_for_an_ejected_group(gate):
    repo = gate.repository()
    pull = repo.open_pull_request({"a.py": "x"})
    run = pull.run("ci.yml", {"test": "failure"})
    for ending in ("failure", "success"):
        gate.settle()
        run.rerun()
        gate.settle()
        run.finish({"test": ending})
    group = repo.enqueue([pull])
    gate.settle()
    group.run("ci.yml", {"test": "failure"})

    events = gate.events(repo, "unverified_merge_blocked")
    found = [(each["head_sha"], each["pull_requests"], each["merge_groups"]) for each in events]
    assert found == [(pull.head, [pull.number], []), (group.head, [pull.number], [group.branch])]


@pytest.mark.parametrize(("seed", "lose"), [(1, 0), (2, 0.5), (3, 0.5), (4, 1)])
def test_all_is_recorded_once_whatever_happens_to_the_webhooks(gate, seed, lose):
    repo = gate.repository()
    merged, closed = proven(gate, repo, {"a": "1"}, {"b": "1"}), proven(gate, repo, {"c": "1"})
    gate.advance(2)
    gate.github.webhooks.hold()
    repo.commit("main", {"first": "1"}, "First")
    merged.merge("rebase")
    repo.commit("main", {"second": "1"}, "Second")
    closed.close(by="maintainer")
    gate.github.webhooks.release(seed=seed, lose=lose, repeat=0.5)
    catch_up(gate)
    catch_up(gate)

    assert [each["standing"] for each in gate.events(repo, "task_merged")] == ["verified"]
    [unmerged] = gate.events(repo, "task_unmerged")
    assert unmerged["reason"].startswith("Closed by `maintainer` without merging. The gate said")
    pushes = gate.events(repo, "gate_bypassed")
    assert sorted([c["subject"] for c in p["commits"]] for p in pushes) == [["First"], ["Second"]]
    gate.github.calls.clear()
    gate.sweep()
    paid = [call for call in gate.github.calls if call.status != 304 and "/repos/" in call.path]
    assert paid == []


def test_the_push_of_a_merge_is_no_bypass_while_the_api_lags(gate, monkeypatch):
    repo = gate.repository()
    pull = proven(gate, repo)
    gate.advance(2)  # a lag shows only against a later second
    with gate.github.lagging():
        with monkeypatch.context() as patch:
            # So that the notice about the lag is published in the very second of the merge.
            second = gate.github.clock.stamp()
            patch.setattr(gate.github.clock, "stamp", lambda: second)
            pull.merge("squash")
            with gate.service.queue.transaction() as transaction:  # as any late event would
                transaction.enqueue(evaluation(repo.id, pull.head))
            assert gate.check(pull).state == "in_progress"
        gate.advance(GRACE.total_seconds())
    gate.advance(LONGEST_API_LAG.total_seconds())

    assert gate.events(repo, "gate_bypassed") == []
    assert [each["standing"] for each in gate.events(repo, "task_merged")] == ["verified"]


def test_pushes_count_on_guarded_branches_only_and_a_rewind_counts(gate):
    repo = gate.repository()
    start = repo.tip()
    repo.rules.require("truegreen", branch="release")
    for branch in ("release", "scratch", "main"):
        if branch != "main":
            repo.create_branch(branch)
        repo.commit(branch, {"x": branch}, "Direct")
    gate.advance(GRACE.total_seconds())
    repo.push("main", start, by="admin")
    catch_up(gate)

    events = gate.events(repo, "gate_bypassed")
    found = sorted((each["base_ref"], each["forced"], each["commit_count"]) for each in events)
    assert found == [("main", False, 1), ("main", True, 0), ("release", False, 1)]
    assert events[-1]["pushed_by"] == "admin"
    today = gate.github.clock.now().date()
    with gate.service.database.reading() as session:
        assert len(recent_bypasses(session, repo.id)) == 3
        days = figures_by_day(session, repo.id, today - timedelta(days=1), today)
    assert sum(day["bypassed"] for day in days.values()) == 3


def test_history_from_before_the_installation_is_left_alone(gate):
    repo = gate.repository(installed=False)
    repo.open_pull_request({"a": "1"}).merge()
    repo.commit("main", {"b": "1"}, "Direct")
    repo.install()
    catch_up(gate)
    catch_up(gate)

    assert gate.ledger(repo) == []


def test_a_figure_that_cannot_be_measured_is_left_out(gate):
    repo = gate.repository()
    pull = proven(gate, repo)
    gate.github.faults.inject(500, times=100, path="/compare/")
    pull.merge()

    [event] = gate.events(repo, "task_merged")
    assert (event["standing"], event["insertions"]) == ("verified", 2)
    assert not {"commit_count", "commits"} & event.keys()


def test_a_long_merge_lists_fifty_commits_and_counts_all(gate):
    repo = gate.repository()
    with gate.github.webhooks.lost():
        pull = repo.open_pull_request({"n": "start"})
        for number in range(51):
            pull.push({"n": str(number)})
    pull.merge()

    [event] = gate.events(repo, "task_merged")
    assert (event["commit_count"], len(event["commits"])) == (53, 50)
    assert event["commits_truncated"]


def test_each_closing_is_recorded_even_if_it_was_undone(gate):
    repo = gate.repository()
    pull = repo.open_pull_request({"a": "1"})
    with gate.github.webhooks.lost():
        pull.close()
        pull.reopen()
    gate.advance(2)
    pull.close()
    gate.sweep()

    assert [each.get("head_sha") for each in gate.events(repo, "task_unmerged")] == [
        None,
        pull.head,
    ]


def test_a_merge_carries_its_task_and_the_union_verdict_for_its_pair(gate, tmp_path):
    policy = "version: 1\nchecks:\n  lint: {run: 'true', kind: lint}\n"
    repo = gate.repository({CI_PATH: CI, ".github/truegreen.yml": policy})
    pull = proven(gate, repo)
    developer = Developer(gate, repo, tmp_path)
    developer.git("checkout", "--quiet", pull.branch)
    fields = ("--task-ref=T-1", "--plan-name=cart", "--plan-wave=2", f"--branch={pull.branch}")
    for words in (("record", "dispatch", *fields), ("union",), ("sync",)):
        answer = developer.truegreen(*words)
        assert answer.code == 0, answer
    pull.merge("squash")

    [event] = gate.events(repo, "task_merged")
    assert (event["task_ref"], event["plan_name"], event["plan_wave"]) == ("T-1", "cart", 2)
    assert (event["union"]["verdict"], event["union"]["user"]) == ("green", "author")
    assert verify_ledger(gate.service.database, repo.id).problems == []


@pytest.mark.parametrize(("edit", "standing"), [({}, "verified"), ({"a.py": "other"}, "bypassed")])
def test_a_merge_pushed_by_hand_is_compared_beyond_the_files_that_github_lists(
    gate, edit, standing
):
    repo = gate.repository()
    pull = proven(gate, repo)
    many = {f"Data/{number}.txt": "x" for number in range(301)}
    repo.commit("main", many)
    tree = repo.objects.commit(repo.write_commit(pull.head, many | edit, "More", "admin")).tree
    sha = repo.objects.write_commit(tree, [repo.tip(), pull.head], "Merge", repo.signature("admin"))
    gate.advance(2)
    with gate.github.webhooks.lost():
        pull.mark_merged(sha, "admin")
        repo.push("main", sha, by="admin")
    catch_up(gate)

    assert [event["standing"] for event in gate.events(repo, "task_merged")] == [standing]
