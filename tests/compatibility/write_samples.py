"""Writes what this version stores, for every later version to open.

    python -m tests.compatibility.write_samples

Run it once for each release that changes a stored format. Samples are never rewritten.
"""

import json
import logging
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.support import stages
from tests.support.developer import Developer
from tests.support.repository import POLICY
from tests.support.scenarios import workflow
from tests.support.service import Gate
from tests.support.submissions import post, reuse_of, run_check, started_job, submission
from truegreen_app.logs import configure_logs
from truegreen_app.store.schema import METADATA

SAMPLES = Path(__file__).with_name("samples")
DATABASE = "truegreen.db"
STYLE = "  style: {run: 'true', kind: lint, proves: Keeps to the style, accept: [ci, local]}\n"


def main():
    folder = SAMPLES / version("truegreen")
    folder.mkdir(parents=True)
    configure_logs(logging.ERROR)
    with tempfile.TemporaryDirectory() as name, closing(Gate(Path(name), "sqlite")) as gate:
        deploy = workflow("deploy.yml", on="workflow_dispatch", deploy={})
        repository = gate.repository(stages.files(stages.policy(more=STYLE), deploy))
        developer = merge_reviewed_work(gate, repository, Path(name) / "developer")
        release_and_deploy(gate, repository)
        use_every_way_around(gate, repository)
        shutil.copytree(
            developer.ledger.folder, folder / "ledger", ignore=shutil.ignore_patterns("*lock*")
        )
        shutil.copy(developer.root / POLICY, folder / "truegreen.yml")
        with closing(sqlite3.connect(gate.service.database.engine.url.database)) as live:
            live.execute("VACUUM INTO ?", [str(folder / DATABASE)])
    with closing(sqlite3.connect(folder / DATABASE)) as copy:
        rows = {
            table: copy.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in sorted(METADATA.tables)
        }
    (folder / "rows.json").write_text(json.dumps(rows, indent=2) + "\n")
    print(f"Wrote {folder}.")


def merge_reviewed_work(gate, repository, folder):
    """Local work and its history, a reviewer's requirement, CI, then reuse in the queue."""
    developer = Developer(gate, repository, folder)
    developer.git("switch", "--quiet", "--create", "cart")
    developer.commit({"src/cart.py": "total = 1\n"})
    developer.push()
    pull = repository.open_pull_request(branch="cart")
    original = run_check(pull)
    gate.advance(2)
    pull.comment("/truegreen require style it touches the cart", by="maintainer")
    work = {"TRUEGREEN_PLAN_NAME": "checkout", "TRUEGREEN_TASK_REF": "CART-1"}
    for words in (
        ("record", "plan_run", "--plan-name", "checkout", "--wave", "CART-1"),
        ("record", "dispatch", "--agent", "coder", "--branch", "cart"),
        ("run", "style"),
        ("run", "--kind", "build", "--", "true"),
        ("union", "style"),
        ("sync",),
    ):
        answer = developer.truegreen(*words, **work)
        assert answer.code == 0, answer
    assert gate.check(pull).state == "success"
    group = repository.enqueue([pull])
    job = started_job(group)
    gate.settle()
    post(gate, job, submission(job, reuse_of(job, original))).raise_for_status()
    job.run.finish()
    assert gate.check(group).state == "success"
    gate.advance(2)
    group.merge()
    return developer


def release_and_deploy(gate, repository):
    gate.settle()
    repository.tag("v1")
    stages.release_check(gate, repository, "v1", "success")
    repository.start_run("deploy.yml", ["deploy"]).request_deployment("production")


def use_every_way_around(gate, repository):
    """An approval, an override, a closed pull request, a direct push and one left open."""
    without_style = stages.policy()
    pull = repository.open_pull_request(without_style | {"src/cart.py": "total = 2\n"})
    run_check(pull, "fail")
    for command in ("approve", "override the runners are down"):
        gate.advance(2)
        pull.comment(f"/truegreen {command}", by="admin")
    assert gate.check(pull).state == "neutral"
    pull.close()
    repository.commit("main", {"docs/notes.md": "pushed directly\n"})
    gate.advance(120)
    repository.open_pull_request({"src/cart.py": "total = 3\n"})
    gate.settle()


if __name__ == "__main__":
    main()
