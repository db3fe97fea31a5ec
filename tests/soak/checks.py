"""What must hold when the soak is over. Each function yields one line for each breach."""

import subprocess

from sqlmodel import select

from tests.soak.faults import KINDS
from tests.soak.record import CHECK
from tests.support.replicas import COMMAND
from tests.support.scenarios import passes_published
from truegreen_app.store.deliveries import DeliveryRow
from truegreen_app.store.evidence import EvidenceRow

ESSENTIAL_STEPS = ("push", "re-run", "base change", "receipt by OIDC", "receipt by artifact")


def lost_deliveries(world):
    stored = _stored(world, DeliveryRow.guid)
    for delivery in world.github.webhooks.deliveries:
        webhook = delivery.webhook
        if delivery.accepted and webhook.guid not in stored:
            yield f"{webhook.event} {webhook.guid} was acknowledged, and is not stored"
        elif not delivery.accepted and delivery.status not in (0, 502, 503):
            yield f"{webhook.event} {webhook.guid} was answered with {delivery.status}"


def lost_receipts(world):
    record, stored = world.record, _stored(world, EvidenceRow.id)
    for receipt_id in record.acknowledged_receipts - stored:
        yield f"{receipt_id} was acknowledged, and is not stored"
    for commit in record.open_heads():
        receipt_id = record.left_as_artifacts.get(commit)
        if receipt_id and receipt_id not in stored:
            yield f"an artifact was never imported for {commit.told()}"


def wrong_passes(world):
    yield from world.record.wrong_passes
    for commit in world.record.commits.values():
        if passes_published(commit) != commit.passes:
            yield f"a pass escaped the record for {commit.told()}"


def wrong_gates(world):
    for commit in world.record.open_heads():
        with world.github.lock:
            check = commit.pull.check(CHECK)
        if check is None or check.state != commit.deserves:
            shown = f"{check.state} ({check.title})" if check else "nothing"
            yield f"shows {shown}, deserves {commit.deserves}: {commit.told()}"


def broken_chains(world):
    verified = subprocess.run(
        [COMMAND, "ledger", "verify"],
        env=world.cluster.environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    names = [repository.full_name for repository in world.github.repositories.values()]
    if verified.returncode or not all(name in verified.stdout for name in names):
        yield verified.stdout + verified.stderr


def crashes(world):
    yield from world.problems
    for replica in world.cluster.replicas:
        name = f"replica {replica.log_file.stem}"
        if replica not in world.killed and replica.process.poll() is not None:
            yield f"{name} ended by itself, with code {replica.process.returncode}"
        for line in replica.log("job crashed") + replica.log("timers failed, and go on"):
            yield f"{name}: {line}"


def missing_faults(world):
    yield from (f"{kind} never fired" for kind in KINDS if not world.fired[kind])
    counts = world.record.counts
    yield from (f"the stories had no {step}" for step in ESSENTIAL_STEPS if not counts[step])
    if not any(commit.passes for commit in world.record.commits.values()):
        yield "no pass was ever published"


def _stored(world, column):
    with world.cluster.database.reading() as session:
        return set(session.exec(select(column)))


PROMISES = {
    "No acknowledged delivery is lost": lost_deliveries,
    "No receipt is lost": lost_receipts,
    "No pass without proof": wrong_passes,
    "Every gate has its right verdict": wrong_gates,
    "Every chain is valid": broken_chains,
    "Nothing crashed, and no true receipt was refused": crashes,
    "Every kind of fault fired": missing_faults,
}
