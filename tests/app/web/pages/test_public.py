"""What GitHub never published stays with the team, even in a public repository."""

import pytest

from tests.support.api import connection_as
from tests.support.developer import Developer
from tests.support.submissions import FILES, run_check

QUESTION = "Can the zebra endpoint be abused"


@pytest.mark.parametrize("private", [False, True])
def test_only_the_team_reads_output_and_what_came_from_machines(gate, visitor, tmp_path, private):
    repo = gate.repository(FILES, private=private)
    if private:
        repo.collaborators["reader"] = "read"
    receipt = run_check(repo.open_pull_request({"src/app.py": "a = 2\n"}))
    developer = Developer(gate, repo, tmp_path)
    developer.truegreen("record", "plan_proposed", "--plan-name=zebra", f"--intent={QUESTION}")
    assert developer.sync().code == 0
    [synced] = [each for each in gate.ledger(repo) if each.event["type"] == "entry_synced"]
    report = {"process": "mcp", "activities": [{"kind": "investigation", "title": QUESTION}]}
    author = connection_as(gate, repo)
    author.client.request("PUT", author.route(f"/running/{'a' * 32}"), body=report)

    pages, api = f"/repos/{repo.id}", f"/api/v1/repos/{repo.full_name}"
    secrets = {
        **dict.fromkeys((pages, f"{api}/running", f"{api}/ledger"), QUESTION),
        **dict.fromkeys((f"{pages}/history", f"{pages}/history?q=abused"), QUESTION),
        **dict.fromkeys((f"{api}/history", f"{api}/history?plan=zebra"), QUESTION),
        **dict.fromkeys((f"{pages}/history/{synced.sequence}", f"{pages}/plans"), QUESTION),
        f"{pages}/evidence/{receipt.id}": receipt.output_tail,
        f"{api}/evidence/{receipt.id}": receipt.output_tail,
    }
    writer, reader = visitor("maintainer"), visitor("reader")

    def shown_to(person):
        return [path for path, secret in secrets.items() if secret in person.get(path).text]

    assert shown_to(writer) == list(secrets)
    assert shown_to(reader) == (list(secrets) if private else [])
    assert "Proven" in reader.read(f"{pages}/history")
    assert "passed" in reader.read(f"{pages}/evidence/{receipt.id}")
