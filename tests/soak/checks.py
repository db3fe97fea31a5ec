"""What must hold when the soak is over. Each function yields one line for each breach."""

import subprocess

from sqlmodel import select

from tests.soak.faults import KINDS
from tests.soak.record import LETS_MERGE
from tests.support.replicas import COMMAND
from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_app.store.evidence.evidence import EvidenceRow

ESSENTIAL_STEPS = (
    *("push", "re-run", "base change", "receipt by OIDC", "receipt by artifact"),
    *("fork", "approved", "approval dismissed", "twin", "merge group", "tag", "deployment"),
)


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
    yield from lost_artifacts(world)


def lost_artifacts(world):
    left = world.record.left_as_artifacts
    awaited = [gate for gate in world.record.open_gates() if gate in left]
    stored = _stored(world, EvidenceRow.id) if awaited else ()
    for gate in awaited:
        if left[gate] not in stored:
            yield f"an artifact was never imported for {gate.told()}"


def wrong_passes(world):
    yield from world.record.wrong_passes
    on_github = 0
    for repository in world.github.repositories.values():
        writes = (write for check in repository.checks.runs.values() for write in check.writes)
        on_github += sum(write.get("conclusion") in LETS_MERGE for write in writes)
        on_github += sum(each.state == "approved" for each in repository.deployments)
    if on_github != count_passes(world):
        yield f"GitHub took {on_github} passes, and the record has {count_passes(world)}"


def count_passes(world):
    return sum(len(gate.passes) for gate in world.record.gates.values())


def wrong_gates(world):
    for gate in world.record.open_gates():
        with world.github.lock:
            if gate.is_right:
                continue
            check, deserves = gate.shown(), " or ".join(sorted(gate.deserves))
        shown = check if gate.is_final or not check else f"{check.state} ({check.title})"
        yield f"shows {shown or 'nothing'}, deserves {deserves}: {gate.told()}"


def wrong_verdicts(world):
    yield from wrong_gates(world)
    yield from (f"rejected for nothing: {told}" for told in world.record.wrong_rejections)


def broken_chains(world):
    verified = subprocess.run(
        [COMMAND, "ledger", "verify"],
        env=world.cluster.environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    names = [each.full_name for each in world.github.repositories.values() if each.installation]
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
    if not count_passes(world):
        yield "no pass was ever published"


def _stored(world, column):
    with world.database.reading() as session:
        return set(session.exec(select(column)))


def print_promise(promise, breaches, most_lines):
    print(f"FAILED  {promise}: {len(breaches)}" if breaches else f"ok      {promise}")
    for line in breaches[:most_lines]:
        print(f"          {line}")


NO_CRASH = "Nothing crashed, and no true receipt was refused"
# The soak and the schedules both make these.
SHARED_PROMISES = {
    "No acknowledged delivery is lost": lost_deliveries,
    "No receipt is lost": lost_receipts,
    "No pass without proof": wrong_passes,
    "Every gate has its right verdict": wrong_verdicts,
    NO_CRASH: lambda world: world.problems,
}
PROMISES = SHARED_PROMISES | {
    "Every chain is valid": broken_chains,
    NO_CRASH: crashes,
    "Every kind of fault fired": missing_faults,
}
