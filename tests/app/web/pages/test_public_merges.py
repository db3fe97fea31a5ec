"""A public repository's merges and receipts show a visitor nothing that came by sync."""

from tests.support.developer import Developer
from tests.support.submissions import FILES, receipt_of, started_job, submission, upload
from truegreen_core.receipts.receipt import Environment

EDIT = {"src/app.py": "a = 2\n"}


def shown_to(person, paths, secret):
    replies = {path: person.get(path) for path in paths}
    assert {reply.status_code for reply in replies.values()} == {200}
    return [path for path, reply in replies.items() if secret in reply.text]


def test_a_merge_shows_its_task_and_plan_only_to_the_team(gate, visitor, tmp_path):
    repo = gate.repository()
    pull = repo.open_pull_request(EDIT)
    pull.run("ci.yml", {"test": "success"})
    developer = Developer(gate, repo, tmp_path)
    work = ("--task-ref=zebra-1", "--plan-name=zebra", f"--commit={pull.head}")
    developer.truegreen("record", "task_complete", *work)
    assert developer.sync().code == 0
    gate.settle()
    pull.merge("squash")
    gate.settle()
    [merged] = [each for each in gate.ledger(repo) if each.event["type"] == "task_merged"]

    history = f"/api/v1/repos/{repo.full_name}/history?type=task_merged"
    paths = [f"/repos/{repo.id}/history/{merged.sequence}", history]
    writer, reader = visitor("maintainer"), visitor("reader")
    assert shown_to(writer, paths, "zebra") == paths
    assert shown_to(reader, paths, "zebra") == []

    searches = [f"{history}&text=zebr", f"{history}&plan=zebra", f"{history}&text=Verified"]
    assert shown_to(writer, searches, merged.hash) == searches
    assert shown_to(reader, searches, merged.hash) == searches[2:]


def test_a_synced_receipt_shows_its_task_only_to_the_team(gate, visitor, tmp_path):
    policy = "checks: {unit: {run: 'true', kind: build, accept: [local]}}\ngates: {merge: [unit]}"
    repo = gate.repository({".github/truegreen.yml": policy})
    developer = Developer(gate, repo, tmp_path)
    pull = repo.open_pull_request(EDIT)
    developer.git("fetch", repo.clone_url, pull.head)
    developer.git("checkout", "FETCH_HEAD")
    developer.truegreen("run", TRUEGREEN_TASK_REF="zebra-1", TRUEGREEN_PLAN_NAME="zebra")
    assert developer.sync().code == 0
    gate.settle()
    receipt = gate.events(repo, "receipt_accepted")[-1]["id"]

    api = f"/api/v1/repos/{repo.full_name}"
    paths = [f"/repos/{repo.id}/evidence/{receipt}", f"{api}/evidence/{receipt}"]
    paths.append(f"{api}/bundle?pull={pull.number}")
    assert shown_to(visitor("maintainer"), paths, "zebra") == paths
    assert shown_to(visitor("reader"), paths, "zebra") == []


def test_the_hash_of_a_variable_is_shown_only_to_the_team(gate, visitor):
    repo, digest = gate.repository(FILES), "5e" * 32
    pull = repo.open_pull_request(EDIT)
    job = started_job(pull)
    receipt = receipt_of(job, check="unit", environment=Environment(env={"PIN": digest}))
    upload(job, submission(job, receipt))
    job.run.finish()
    gate.settle()

    api = f"/api/v1/repos/{repo.full_name}"
    paths = [f"{api}/evidence/{receipt.id}", f"{api}/bundle?pull={pull.number}"]
    assert shown_to(visitor("maintainer"), paths, digest) == paths
    assert shown_to(visitor("reader"), paths, digest) == []
