"""A task, check, test, pull request, commit and receipt each lead to the others."""

import re

from tests.support.history import work
from tests.support.pages import gate_path, links_of, text_of
from tests.support.stages import files, merge_proven
from tests.support.submissions import FILES, reuse_of, run_check
from tests.support.trails import fail, hand_in, merged, send, sync, titles
from truegreen_core.policy.policy import DEFAULT_PATH

TWO_CHECKS = "checks: {unit: {run: pytest}, e2e: {run: pytest e2e}}"


def test_search_finds_what_a_reader_sees_or_pastes(gate, visitor):
    repo, browser = gate.repository(FILES), visitor("author")
    gate.sweep()
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"}, title="Größe der 购物车")
    failed = fail(pull, "tests/test_cart.py::test_total")
    gate.settle()
    pull.comment("/truegreen override ПОЧИНИМ завтра", by="admin")
    gate.advance(5)
    pull.merge("squash", by="admin")
    gate.advance(5)
    repo.commit("main", {"notes.md": "x"}, "A note", by="admin")
    gate.advance(600)
    history = f"/repos/{repo.id}/history"

    def found(typed, **more):
        return titles(browser.get(history, params={"q": typed} | more))

    receipt, merge = "A receipt for check unit was accepted: fail", found("", kind="overrides")
    assert found("Direct PUSH") == ["A direct push to main bypassed the gate"]
    assert found("forced") == found("%") == found("ush") == []
    assert "admin asked to override the gate" in found("override")
    assert found("починим", kind="decisions") == ["admin asked to override the gate"]
    assert found("GRÖSSE") == found("物车") == merge == ["#1 merged on an override, not proven"]
    for typed in ("tests/test_cart.py::test_total", "test_tot", failed.commit[:7], failed.id):
        assert receipt in found(typed), typed
    of_pull = found("#1")
    assert {receipt, *merge} <= set(of_pull)
    for typed in ("1", "PR 1", "#1,", f"{gate.github.url}/{repo.full_name}/pull/1/files#diff-2"):
        assert found(typed) == of_pull, typed
    assert found(gate.url + gate_path(pull)) == found(pull.head[:7]) != []
    assert found("", test="tests/test_cart.py::test_total") == found("", check="unit") == [receipt]
    assert found("", test="tests/test_cart.py::test_tot") == found("", check="uni") == []


def test_a_visitor_finds_a_merge_by_its_title_and_not_by_its_task(gate, visitor):
    repo, writer, reader = gate.repository(), visitor("maintainer"), visitor("reader")
    sync(gate, writer, repo, work("dispatch", task_ref="zebra", branch="change-1"))
    merged(gate, repo, "Stripes", "success")
    history, merge = f"/repos/{repo.id}/history?kind=merges&", ["#1 merged, verified"]

    for query, public in (
        ("q=stripes", merge),
        ("q=zebr", []),
        ("q=%231+z", []),
        ("task=zebra", []),
    ):
        assert (titles(writer.get(history + query)), titles(reader.get(history + query))) == (
            merge,
            public,
        )
    for path in ("", "/history"):
        assert "zebra" not in reader.get(f"/repos/{repo.id}{path}").text


def test_a_tasks_link_leads_to_its_own_entries(gate, visitor):
    repo, browser, refs = gate.repository(), visitor("author"), ["T1", "T10", "test", "#3"]
    sync(
        gate,
        browser,
        repo,
        work("dispatch", plan_name="other", task_ref="T1"),
        work("plan_proposed", plan_name="p", waves=[refs]),
        *(work("halt", plan_name="p", task_ref=ref, reason="A test of T1") for ref in refs),
        work("validate", task_ref="T10"),
    )
    links = links_of(browser.get(f"/repos/{repo.id}/plans?name=p"), "<code>")

    assert [titles(browser.get(link)) for link in links] == [
        ["Task T1 was halted"],
        ["Task T10 went through validation", "Task T10 was halted"],
        ["Task test was halted"],
        ["Task #3 was halted"],
    ]


def test_a_task_that_merged_twice_shows_both_and_the_worse_standing(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    branches = (work("dispatch", plan_name="p", task_ref="a", branch=f"change-{n}") for n in (1, 2))
    sync(gate, browser, repo, *branches)
    merged(gate, repo, "Sound", "success")
    assert "a Merged, verified" in browser.read(f"/repos/{repo.id}/plans")
    merged(gate, repo, "Hasty", "failure")

    plans = browser.read(f"/repos/{repo.id}/plans")
    assert re.search("a Merged, bypassed .*#1 merged, verified .*#2 merged, bypassed", plans)


def test_a_task_leads_to_its_open_pull_request_and_says_that_it_is_running(gate, visitor):
    repo, browser = gate.repository(FILES), visitor("author")
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"}, branch="refunds")
    receipt = run_check(pull)
    run_check(repo.open_pull_request({"src/app.py": "a = 3\n"}, branch="emails", fork=True))
    tasks = (work("dispatch", plan_name="p", task_ref=e, branch=e) for e in ("refunds", "emails"))
    sync(gate, browser, repo, *tasks)
    plans = f"/repos/{repo.id}/plans"
    assert "Running now" not in browser.read(plans)
    activity = {"kind": "check", "title": "unit", "task_ref": "refunds"}
    send(
        gate,
        browser,
        repo,
        "PUT",
        f"/running/{'c' * 32}",
        {"process": "run", "activities": [activity]},
    )

    for page in (browser.get(plans), browser.follow(plans, "<code>refunds")):
        assert "Dispatched Running now #1 open Proven" in text_of(page)
        assert links_of(page, "Gate") == [gate_path(pull)]
        assert links_of(page, "<code>unit") == [f"/repos/{repo.id}/evidence/{receipt.id}"]


def test_a_bypass_that_is_found_late_is_shown_on_the_day_that_it_merged(gate, visitor):
    repo = gate.repository()
    pull = repo.open_pull_request({"a.py": "x"})
    gate.sweep()
    gate.advance(5)
    with gate.github.webhooks.lost():
        pull.merge("squash", by="admin")
    day = gate.github.clock.now().date().isoformat()
    gate.github.clock.advance(2 * 86_400)
    gate.sweep()
    browser, here = visitor("author"), f"/repos/{repo.id}"

    for path in (here, f"{here}/history?kind=bypasses"):
        row = browser.get(path).text.partition("merged past the gate")[2]
        assert re.search(r'datetime="([\d-]+)', row)[1] == day
        assert "Recorded on" in row
    assert f"{day}: Bypassed 1" in browser.read(f"{here}/trends")


def test_flaky_checks_are_counted_by_name_with_both_receipts(gate, visitor):
    repo, browser = gate.repository(FILES | {DEFAULT_PATH: TWO_CHECKS}), visitor("author")
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"})
    for outcome in ("fail", "fail", "pass", "fail"):
        last = fail(pull, "test_total") if outcome == "fail" else (passed := run_check(pull))
        gate.settle()
    for outcome in ("pass", "fail"):
        run_check(pull, outcome, "e2e")
        gate.settle()
    of_fork = run_check(repo.open_pull_request({"src/app.py": "a = 2\n"}, fork=True), "fail")
    here = f"/repos/{repo.id}"

    assert "Flaky checks 2 with 4 incidents" in browser.read(here)
    trends = browser.get(f"{here}/trends")
    assert re.search(
        "2 checks, 4 incidents.*Check unit 3 incidents.*Check e2e 1 inc", text_of(trends)
    )
    assert links_of(trends, "Failed receipt")[0] == f"{here}/evidence/{last.id}"
    assert links_of(trends, "Passed receipt")[0] == f"{here}/evidence/{passed.id}"
    assert "Test test_total 3 incidents in unit" in text_of(trends)
    for receipt, ending in ((last, "passed"), (passed, "failed")):
        page = browser.get(f"{here}/evidence/{receipt.id}")
        assert f"Check unit is flaky: it {ending} on the same inputs" in text_of(page)
        assert f"Test test_total is flaky: it {ending} on the same inputs" in text_of(page)
    assert "flaky" not in browser.read(f"{here}/evidence/{of_fork.id}")


def test_each_reuse_shows_its_time_and_trends_has_their_sum(gate, visitor):
    repo, browser = gate.repository(files()), visitor("author")
    receipt = merge_proven(gate, repo)
    hand_in(repo.open_pull_request({"docs/a.md": "x"}), lambda job: reuse_of(job, receipt))
    for tag in ("v1.0", "v1.0.1"):  # of one commit, which saves the time once
        repo.release(tag)
        gate.advance(3600)
    history = f"/repos/{repo.id}/history"

    assert "was reused Reuse saved 1 min 30 s" in browser.read(history, q="was reused")
    assert browser.read(history, kind="releases").count("Reuse saved 1 min 30 s") == 1
    assert browser.read(history, receipt=receipt.id).count("Reuse saved 1 min 30 s") == 2
    assert "Time saved by reuse 3 min in 30 days" in browser.read(f"/repos/{repo.id}/trends")
    evidence = browser.read(f"/repos/{repo.id}/evidence/{receipt.id}")
    assert "Where it was reused 2 Saved 3 min" in evidence
    assert f"Commit {repo.tip()[:7]} , by the release gate , for v1.0 " in evidence


def test_a_receipt_that_only_a_release_reused_says_so(gate, visitor):
    repo, browser = gate.repository(files()), visitor("author")
    receipt = merge_proven(gate, repo).id
    path = f"/repos/{repo.id}/evidence/{receipt}"
    assert "Not reused" in browser.read(path)
    repo.release("v1.0")
    gate.advance(3600)

    assert "Not reused" not in browser.read(path)
    assert "Check unit is reused" in text_of(browser.follow(path, "the release gate"))
    told = browser.get(f"/api/v1/repos/{repo.full_name}/evidence/{receipt}").json()
    assert (told["reuse_count"], told["reuses"]) == (1, [])
    entries = [f"/repos/{repo.id}/history/{each}" for each in told["reusing_verdicts"]]
    assert entries == links_of(browser.get(path), "the release gate")


def test_the_gates_words_are_formatted_in_the_history(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    pull = repo.open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "failure"})
    gate.advance(5)
    pull.close()

    history = browser.read(f"/repos/{repo.id}/history")
    assert "The gate said: Blocked: test in ci.yml failed" in history
    assert "`" not in history
