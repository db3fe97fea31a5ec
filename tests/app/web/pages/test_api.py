"""The read-only routes, and the OpenAPI description."""

import inspect
import re

import jsonschema
import pytest

from tests.support.submissions import FILES, run_check
from truegreen_app.web.routes import create_app
from truegreen_core.history.chain import Entry, verify_chain

REPOSITORY = "/api/v1/repos/{owner}/{repo}"


@pytest.fixture
def description(visitor):
    return visitor().get("/api/v1/openapi.json").json()


def test_the_description_has_every_route_with_its_body(gate, description):
    routes = [each for each in create_app(gate.service).routes if each.path.startswith("/api/v1")]
    operations = {(path, method) for path, item in description["paths"].items() for method in item}

    assert operations == {(r.path_format, m.lower()) for r in routes for m in r.methods - {"HEAD"}}
    assert len({route.name for route in routes}) == len(routes)
    for route in routes:
        if read := re.search(r"body_of\(call, (\w+)\)", inspect.getsource(route.handler)):
            assert route.body, f"Give the route {route.path} `body={read[1]}`."


def test_every_reference_of_the_description_resolves(description):
    named = set(re.findall(r"'\$ref': '([^']+)'", str(description)))
    schemas = description["components"]["schemas"]
    assert named
    assert named <= {f"#/components/schemas/{name}" for name in schemas}


def test_replies_say_what_happened_in_the_described_shapes(gate, visitor, description):
    repo = gate.repository(FILES, private=True)
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"}, title="Count to two")
    receipt = run_check(pull)
    gate.settle()
    client, (owner, name) = visitor(), repo.full_name.split("/")
    client.headers["Authorization"] = f"Bearer {gate.github.user_token('author')}"

    def get(route, **values):
        reply = client.get(route.format(owner=owner, repo=name, **values)).json()
        described = description["paths"][route]["get"]["responses"]["200"]["content"]
        jsonschema.Draft202012Validator(
            described["application/json"]["schema"] | description
        ).validate(reply)
        return reply

    assert [each["id"] for each in get("/api/v1/repos")["repositories"]] == [repo.id]
    [listed] = get(f"{REPOSITORY}/pulls")["pulls"]
    assert (listed["title"], listed["state"]) == ("Count to two", "proven")
    latest = get(REPOSITORY + "/commits/{sha}/verdict", sha=pull.head)
    assert latest["verdict"] == gate.verdict(pull).model_dump(mode="json")
    assert get(REPOSITORY + "/verdicts/{sequence}", sequence=latest["sequence"]) == latest
    assert get(REPOSITORY + "/evidence/{receipt}", receipt=receipt.id)["evidence"]["trust"] == "ci"
    entries = [Entry(**each) for each in reversed(get(f"{REPOSITORY}/history")["entries"])]
    assert verify_chain(entries).model_dump() == get(f"{REPOSITORY}/chain")["head"]
    pull.merge()
    gate.settle()
    assert sum(day["verified"] for day in get(f"{REPOSITORY}/figures")["days"].values()) == 1


def test_a_session_reads_but_never_writes(gate, visitor):
    root, browser = f"/api/v1/repos/{gate.repository().full_name}", visitor("maintainer")
    assert browser.get(root).json()["permission"] == "write"
    assert browser.put(f"{root}/running/{'a' * 32}", json={"process": "run"}).status_code == 401


def test_a_bad_parameter_is_named(gate, visitor):
    root, browser = f"/api/v1/repos/{gate.repository().full_name}", visitor("author")
    for rest, name in {
        "history?limit=0": "limit",
        f"history?before={2**63}": "before",
        "history?tyep=halt": "tyep",
        "figures?days=9999": "days",
        "verdicts/x": "sequence",
        "evidence/%00": "receipt",
    }.items():
        reply = browser.get(f"{root}/{rest}")
        assert (reply.status_code, f"`{name}`" in reply.json()["error"]["cause"]) == (400, True)
    assert browser.get(f"{root}/verdicts/99").json()["error"]["code"] == "verdict-not-found"
