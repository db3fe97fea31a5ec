"""Exports verify offline, and GitHub's checks show a ledger that was cut back consistently."""

import json

from sqlmodel import delete, update

from tests.support.developer import Developer
from tests.support.repository import Checkout
from truegreen_app.cli.main import main
from truegreen_app.store.gates.verdicts import VerdictRow
from truegreen_app.store.ledger.labels import LabelRow
from truegreen_app.store.ledger.ledger import LedgerHeadRow, LedgerRow
from truegreen_app.store.subjects.runs import RunRow


def test_a_remote_export_verifies_offline_until_it_is_changed(gate, tmp_path, monkeypatch):
    monkeypatch.setattr("truegreen_app.web.api.ledger.PAGE_ENTRIES", 2)
    repo = gate.repository()
    repo.open_pull_request({"a": "1"}).run("ci.yml", {"test": "failure"})
    entries, developer = gate.ledger(repo), Developer(gate, repo, tmp_path)
    lines = developer.truegreen("export", "--remote").stdout.splitlines()
    assert [json.loads(line) for line in lines] == [entry.model_dump() for entry in entries]

    file, head = tmp_path / "ledger.jsonl", f"{entries[-1].sequence}:{entries[-1].hash}"
    edited = [line.replace("blocked", "proven") for line in lines]
    for kept, code in ((lines, 0), (edited, 10), (lines[:-1], 10)):
        file.write_text("\r\n".join(kept))
        assert developer.truegreen("export", "--verify", str(file), "--head", head).code == code


def test_statements_name_the_commit_only_for_a_clean_run(tmp_path):
    checkout = Checkout.create(tmp_path / "clone", {"a": "1"})
    for command in ("true", "false"):
        checkout.truegreen("run", "--kind", "lint", "--", command)
    checkout.write({"a": "2"})
    checkout.truegreen("run", "--kind", "lint", "--", "true")
    lines = checkout.truegreen("export", "--format", "in-toto").stdout.splitlines()

    found = [
        (each["predicate"]["result"], each["subject"][0]["digest"].get("gitCommit"))
        for each in map(json.loads, lines)
    ]
    assert found == [("PASSED", checkout.head), ("FAILED", checkout.head), ("WARNED", None)]


def test_published_heads_show_a_ledger_that_was_cut_back(gate, monkeypatch, capsys):
    repo, app, settings = gate.repository(), gate.github.app, gate.service.settings
    pull = repo.open_pull_request({"a": "1"})
    [first] = gate.ledger(repo)
    pull.run("ci.yml", {"test": "failure"})
    gate.settle()
    variables = {
        "DATABASE_URL": settings.database_url,
        "DATA_DIR": settings.data_dir,
        "GITHUB_URL": gate.github.url,
        "GITHUB_API_URL": gate.github.api_url,
        "APP_ID": app.id,
        "PRIVATE_KEY": app.private_key,
        "WEBHOOK_SECRET": app.webhook_secret,
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"TRUEGREEN_{name}", str(value))
    verify = ["ledger", "verify", repo.full_name]
    assert main([*verify, "--github"]) == 0

    with gate.service.database.writing() as session:
        for table in (LedgerRow, LabelRow, VerdictRow):
            session.exec(delete(table).filter_by(repository_id=repo.id).where(table.sequence > 1))
        session.exec(delete(RunRow).filter_by(repository_id=repo.id))
        session.exec(
            update(LedgerHeadRow).filter_by(repository_id=repo.id).values(dict(first.head))
        )
    assert (main(verify), main([*verify, "--github"])) == (0, 10)
    assert "ledger-shortened" in capsys.readouterr().out
