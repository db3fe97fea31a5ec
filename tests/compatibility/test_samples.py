"""What a release stored opens whole. These samples are never edited to make a test pass."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import func, select

from tests.support.repository import POLICY, Checkout
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.events import receipts_in
from truegreen_action.ledger.ledger import Ledger
from truegreen_app.audit.replay import replay_ledger
from truegreen_app.audit.verify import verify_ledger
from truegreen_app.store.database import Database
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.ledger.ledger import LedgerHeadRow, ledger_entries
from truegreen_app.store.schema import METADATA
from truegreen_app.store.subjects.decisions import DecisionRow, decisions_on
from truegreen_core.facts.evidence import Evidence
from truegreen_core.history.catalogue import CATALOGUE
from truegreen_core.policy.load import load_policy
from truegreen_core.verdict.verdict import RULES_VERSION

SAMPLES = sorted(filter(Path.is_dir, Path(__file__).with_name("samples").iterdir()))
# Each stored verdict that today's rules decide otherwise, by sample and ledger entry. The value is
# the change as the replay reports it, with a comment that names the rule which caused it.
_AWAITED = "Gone: check-reused. New: check-awaited, check-stale."
CHANGED_BY_A_RULE = {
    "0.1.0": {
        # A receipt with no setup is not reused.
        18: _AWAITED,
        21: "It was proven, and is blocked now. " + _AWAITED.replace("awaited", "missing"),
        23: f"It was proven, and is waiting now. {_AWAITED}",
        24: f"It was proven, and is waiting now. {_AWAITED}",
    }
}
REWORDED = "its findings read differently."


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def sample(request):
    return request.param


@pytest.fixture
def database(sample, tmp_path):
    shutil.copy(sample / "truegreen.db", tmp_path)
    with closing(Database(f"sqlite:///{tmp_path / 'truegreen.db'}")) as opened:
        opened.migrate()
        yield opened


def written_rows(sample):
    return json.loads((sample / "rows.json").read_text())


def read_events(entries):
    return [CATALOGUE[each.event["type"]].shape.model_validate(each.event) for each in entries]


def test_migrating_keeps_every_row(sample, database):
    written = written_rows(sample)
    with database.reading() as session:
        kept = {
            name: session.scalar(select(func.count()).select_from(METADATA.tables[name]))
            for name in written
        }
    assert kept == written


def test_the_apps_ledger_verifies_and_its_verdicts_replay(sample, database):
    written = written_rows(sample)
    with database.reading() as session:
        repository_id = session.scalars(select(LedgerHeadRow.repository_id)).one()
        assert len(read_events(ledger_entries(session, repository_id))) == written["ledger_entries"]
    assert verify_ledger(database, repository_id, []).problems == []
    replay = replay_ledger(database, repository_id)
    assert replay.replayed + replay.notices == written["verdicts"] + written["stage_verdicts"]
    assert replay.difference_count == len(replay.differences)
    changed = {e.sequence: e.change for e in replay.differences if not e.change.endswith(REWORDED)}
    assert changed == CHANGED_BY_A_RULE[sample.name]
    # Rules that decide or word a verdict otherwise must say so by their version.
    assert [each for each in replay.differences if each.rules_version == RULES_VERSION] == []


def test_evidence_and_decisions_load(sample, database):
    with database.reading() as session:
        contents = session.scalars(select(EvidenceRow.content))
        evidence = [Evidence.model_validate_json(content) for content in contents]
        pulls = session.execute(select(DecisionRow.repository_id, DecisionRow.number).distinct())
        decided = [vars(decisions_on(session, *pull)).values() for pull in pulls.all()]
    assert {each.trust for each in evidence} == {"ci", "local"}
    assert (
        sum(len(each) for kinds in decided for each in kinds) == written_rows(sample)["decisions"]
    )


def test_the_local_ledger_opens_and_its_policy_still_defines_its_receipts(sample, tmp_path):
    policy = (sample / "truegreen.yml").read_text()
    checkout = Checkout.create(tmp_path / "project", {POLICY: policy})
    ledger = Ledger.of(Repository.open(checkout.root))
    shutil.copytree(sample / "ledger", ledger.folder)

    assert checkout.truegreen("log", "--verify").code == 0
    assert len(read_events(ledger.entries())) == len(ledger.path.read_text().splitlines())
    (named,) = (receipt for receipt in receipts_in(ledger.entries()) if receipt.check)
    assert named.definition == load_policy(POLICY, policy).checks[named.check].definition
    assert checkout.truegreen("run", "style").code == 0
    assert checkout.truegreen("log", "--verify").code == 0
