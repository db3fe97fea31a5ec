"""The overview, history, plans and charts."""

from collections import Counter
from datetime import date

from sqlmodel import update

from tests.support.history import work
from tests.support.pages import gate_path, links_of, text_of
from tests.support.submissions import FILES
from tests.support.trails import CLONE, merged, send, sync
from truegreen_app.store.ledger import words
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.views import history as views
from truegreen_app.web.pages import charts


def test_a_new_repository_says_what_will_appear(gate, visitor):
    here, browser = f"/repos/{gate.repository().id}", visitor("author")
    assert "No open pull request" in browser.read(here)
    assert "No history yet" in browser.read(f"{here}/history")
    assert "No plan yet" in browser.read(f"{here}/plans")
    assert browser.read(f"{here}/trends", days=365).count("None in this period") == 6


def test_a_bypass_stands_out_and_never_reads_as_verified(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    merged(gate, repo, "Sound", "success")
    bypass = merged(gate, repo, "Hasty", "failure")
    repo.open_pull_request({"c.py": "c"}, title="Still open")

    overview = browser.read(f"/repos/{repo.id}")

    assert "Verified merges 1 of 2 in 30 days Bypasses 1" in overview
    assert (
        overview.index("Bypassed the gate") < overview.index("Hasty") < overview.index("Still open")
    )
    home = browser.read("/")
    assert ("1 waiting" in home, "1 bypass in 30 days" in home) == (True, True)
    assert "#2 merged past the gate" in browser.read(gate_path(bypass))
    only_bypasses = browser.read(f"/repos/{repo.id}/history", kind="bypasses")
    assert ("Hasty" in only_bypasses, "Sound" in only_bypasses) == (True, False)


def test_an_auditor_goes_from_a_merge_to_the_verdict_that_it_rested_on(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    merged(gate, repo, "Sound", "success")

    record = browser.follow(f"/repos/{repo.id}/history?q={repo.tip()[:12]}", "#1 merged, verified")
    verdict = browser.get(links_of(record, "Open the verdict at the merge")[0])

    assert "Commits 1 Files changed 1 Lines added 2 Lines removed 0" in text_of(record)
    assert "test in ci.yml passed" in text_of(verdict)


def test_paging_and_search_reach_every_entry(gate, visitor, monkeypatch):
    repo, browser = gate.repository(), visitor("author")
    monkeypatch.setattr(words, "BLOCK", 16)
    monkeypatch.setattr(views, "SEARCHED_BLOCKS", 3)
    sync(gate, browser, repo, *(work("halt", task_ref=f"task-{n:03}") for n in range(120)))

    def read_on(query):
        pages = [browser.get(f"/repos/{repo.id}/history?{query}")]
        while older := links_of(pages[-1], "Older") + links_of(pages[-1], "Search older"):
            pages.append(browser.get(older[0]))
        return list(map(text_of, pages))

    assert [page.count("was halted") for page in read_on("")] == [50, 50, 20]
    assert [page.count("was halted") for page in read_on("q=halt")] == [41, 48, 31]
    [rare] = read_on("q=TASK-003")
    assert "Task task-003 was halted Self-reported by author" in rare
    assert "No match so far" in read_on("q=was-task")[0]


def test_a_plan_is_a_tree_whose_merges_say_their_standing(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    waves = [{"task_refs": ["a", "b"]}, {"task_refs": ["c"]}]
    sync(
        gate,
        browser,
        repo,
        work("plan_proposed", plan_name="<p> & q", waves=waves),
        work("dispatch", plan_name="<p> & q", task_ref="a", branch="change-1"),
        work("halt", plan_name="<p> & q", task_ref="b"),
    )
    merged(gate, repo, "Hasty", "failure")

    tree = text_of(browser.follow(f"/repos/{repo.id}/plans", "&lt;p&gt; &amp; q"))

    assert "Wave 1 a Merged, bypassed Hasty #1 Merge record" in tree
    assert "b Halted Wave 2 c Planned" in tree
    assert "No such plan" in browser.read(f"/repos/{repo.id}/plans", name="\0")


def test_running_now_drops_a_process_that_went_silent(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    activity = {"kind": "investigation", "title": "Why so slow?", "elapsed_ms": 125_000}
    send(
        gate,
        browser,
        repo,
        "PUT",
        f"/running/{CLONE}",
        {"process": "mcp", "activities": [activity]},
    )
    assert "Why so slow? Investigation · author · 2 min" in browser.read(f"/repos/{repo.id}")

    gate.advance(61)
    assert "Nothing is running" in browser.read(f"/repos/{repo.id}")


def test_an_edited_ledger_raises_an_alarm(gate, visitor):
    repo, browser = gate.repository(), visitor("author")
    sync(gate, browser, repo, work("halt", task_ref="a"), work("halt", task_ref="b"))
    with gate.service.database.writing() as session:
        second = update(LedgerRow).filter_by(repository_id=repo.id, sequence=2)
        session.exec(second.values(recorded_at="2020-01-01T00:00:00.000Z"))
    gate.sweep()

    for path in ("", "/history", "/history/2"):
        assert "The ledger is broken at entry 2" in browser.read(f"/repos/{repo.id}{path}")
    assert "Ledger broken" in browser.read("/")


def test_one_bypass_among_many_merges_still_shows_and_the_stack_fits():
    days = {date(2026, 1, 1): Counter(verified=10_000, bypassed=1), date(2026, 1, 2): Counter()}
    [busy] = charts.MERGES.busy_days(days)

    assert list(charts.MERGES.outlines(days).values()) == [
        "M0.15 100.0V1.5h.7V100.0z",
        "M0.15 1.5V0.0h.7V1.5z",
    ]
    assert [shown for _, _, shown in busy.cells] == ["10,000", "0", "0", "0", "1"]
    assert busy.text == "2026-01-01: Verified 10,000, Bypassed 1"


def test_a_releases_verdict_opens_with_its_findings(gate, visitor):
    repo, browser = gate.repository(FILES), visitor("author")
    repo.release("v1.0")
    gate.advance(3600)

    entry = text_of(browser.follow(f"/repos/{repo.id}/history?kind=releases", "Blocked"))

    assert "The release gate, for v1.0" in entry
    assert "No receipt shows that it ran on these inputs" in entry


def test_a_merge_that_its_pass_did_not_cover_says_so_and_when_it_was(gate, visitor):
    repo = gate.repository()
    first = repo.open_pull_request({"a.py": "x"})
    first.run("ci.yml", {"test": "success"})
    gate.settle()
    first.close()
    gate.advance(5)
    with gate.github.webhooks.lost():
        second = repo.open_pull_request(branch=first.branch)
        second.merge("squash")
    gate.sweep()
    [entry] = [each for each in gate.ledger(repo) if each.event["type"] == "task_merged"]

    page = visitor("author").read(f"/repos/{repo.id}/history/{entry.sequence}")
    assert "verdict did not cover what was merged" in page
    assert f"{second.closed_at[11:16]} UTC" in page.partition("What was delivered")[2][:600]
