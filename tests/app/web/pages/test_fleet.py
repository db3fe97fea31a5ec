"""The fleet view, on the home page and in the API."""

from sqlalchemy import event

from tests.support.service import CI, CI_PATH
from tests.support.trails import titles
from truegreen_app.service.sweep import survey
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.views import fleet
from truegreen_core.policy.policy import DEFAULT_PATH


def fleet_of(gate, browser):
    """Once the survey that the first request asks for is over."""
    browser.read("/")
    gate.settle()
    listed = browser.get("/api/v1/fleet").json()["repositories"]
    return {each["full_name"].partition("/")[2]: each for each in listed}


def repository_with(gate, name, policy, **options):
    files = {CI_PATH: CI, DEFAULT_PATH: policy}
    return gate.github.create_repository(f"fleet/{name}", files, **options)


def judged(gate, repository, conclusion):
    pull = repository.open_pull_request({f"{len(repository.pulls)}.py": "x"})
    pull.run("ci.yml", {"test": conclusion})
    gate.advance(5)
    return pull


def test_it_shows_which_repositories_are_ready_to_enforce(gate, visitor, monkeypatch):
    monkeypatch.setattr(fleet, "MERGES_TO_BE_READY", 1)
    ready, rough, _ = (repository_with(gate, n, "mode: report") for n in ("ready", "rough", "new"))
    enforced, unpinned = (repository_with(gate, name, "") for name in ("enforced", "unpinned"))
    repository_with(gate, "broken", "mode: no")
    del repository_with(gate, "secret", "", private=True).collaborators["author"]
    enforced.rules.require("truegreen", app_id=gate.github.app.id)
    unpinned.rules.require("truegreen")
    gate.settle()
    judged(gate, ready, "failure")
    judged(gate, ready, "success").merge("squash")
    judged(gate, rough, "failure").merge("squash")
    judged(gate, enforced, "failure").merge("squash", by="admin")
    judged(gate, enforced, "failure").comment("/truegreen override outage", by="admin")
    browser = visitor("author")

    found = fleet_of(gate, browser)

    keys = ("readiness", "mode", "required", "blocks", "would_be_blocks", "overrides", "bypasses")
    assert {name: tuple(each[key] for key in keys) for name, each in found.items()} == {
        "ready": ("ready", "report", False, 0, 1, 0, 0),
        "rough": ("would_hold_merges", "report", False, 0, 1, 0, 0),
        "new": ("too_few_merges", "report", False, 0, 0, 0, 0),
        "enforced": ("enforced", "enforce", True, 2, 0, 1, 1),
        "unpinned": ("not_required", "enforce", False, 0, 0, 0, 0),
        "broken": ("broken", None, False, 0, 0, 0, 0),
    }
    page = browser.read("/")
    assert page.index("fleet/ready") < page.index("fleet/rough") < page.index("fleet/enforced")
    assert "secret" not in page
    unproven = titles(browser.follow("/", "1 merged unproven"))
    assert unproven == ["#1 merged while the gate only reported, not proven"]

    unpinned.rules.require("truegreen", app_id=gate.github.app.id)
    gate.advance(31 * 86_400)
    found = fleet_of(gate, visitor("author"))
    assert (found["unpinned"]["required"], found["enforced"]["blocks"]) == (True, 0)


def test_a_large_fleet_is_read_at_a_pace(gate, visitor, monkeypatch):
    monkeypatch.setattr(survey, "READINGS_AT_ONCE", survey.FIRST_READING)
    for name in "ab":
        repository_with(gate, name, "")
    browser = visitor("author")
    assert [each["mode"] for each in fleet_of(gate, browser).values()] == ["enforce", None]
    gate.advance(survey.PAUSE.total_seconds())
    assert [each["mode"] for each in fleet_of(gate, browser).values()] == ["enforce", "enforce"]


def test_rules_are_read_once_ahead_of_a_repositorys_turn(gate, visitor, monkeypatch):
    monkeypatch.setattr(survey, "FIRST_READING", 2)
    monkeypatch.setattr(survey, "READINGS_AT_ONCE", 2)
    repositories = [repository_with(gate, name, "") for name in "abcd"]
    repositories[2].rules.require("truegreen", app_id=gate.github.app.id)
    browser = visitor("author")

    def required():
        return [each["required"] for each in fleet_of(gate, browser).values()]

    assert required() == [False, False, True, None]
    gate.github.calls.clear()
    gate.advance(survey.PAUSE.total_seconds())
    assert required() == [False, False, True, False]
    assert not gate.github.calls.matching("/c/rules/")


def test_a_thousand_repositories_take_no_more_queries_or_calls_than_one(gate, visitor, monkeypatch):
    repository, browser = gate.repository(), visitor("author")
    database, listed = gate.service.database, [repository.id]
    monkeypatch.setattr("truegreen_app.github.users.UserClient.repository_ids", lambda _: listed)
    monkeypatch.setattr(survey, "READINGS_AT_ONCE", 0)

    def cost():
        browser.read("/")
        gate.settle()
        gate.github.calls.clear()
        queries = []

        def note(_connection, _cursor, statement, *_):
            queries.extend([statement] if "repositor" in statement else [])

        event.listen(database.engine, "before_cursor_execute", note)
        shown = browser.get("/").text.count('scope="row"')
        event.remove(database.engine, "before_cursor_execute", note)
        return shown, len(queries), len(gate.github.calls)

    _, queries, _ = cost()
    listed += range(10**6, 10**6 + 999)
    with database.writing() as session:
        session.add_all(
            RepositoryRow(
                id=number,
                installation_id=repository.installation.id,
                full_name=f"many/{number}",
                default_branch="main",
            )
            for number in listed[1:]
        )
    assert cost() == (1000, queries, 0)


def test_the_first_look_shows_what_is_ready_before_its_turn_to_be_read(gate, visitor, monkeypatch):
    monkeypatch.setattr(fleet, "MERGES_TO_BE_READY", 1)
    monkeypatch.setattr(survey, "READINGS_AT_ONCE", 0)
    repository_with(gate, "idle", "mode: report")
    judged(gate, repository_with(gate, "ready", "mode: report"), "success").merge("squash")
    judged(gate, repository_with(gate, "strict", ""), "success")
    browser = visitor("author")

    def shown():
        found = fleet_of(gate, browser).items()
        return {name: (each["readiness"], each["mode"], each["required"]) for name, each in found}

    assert shown() == {
        "idle": ("unknown", None, None),
        "ready": ("ready", "report", None),
        "strict": ("unknown", "enforce", None),
    }
    monkeypatch.setattr(survey, "READINGS_AT_ONCE", 2 * survey.FIRST_READING)
    gate.advance(survey.PAUSE.total_seconds())
    assert shown() == {
        "idle": ("unknown", None, False),
        "ready": ("ready", "report", False),
        "strict": ("not_required", "enforce", False),
    }
