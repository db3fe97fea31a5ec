"""What a step's receipts come to: its outputs, its annotations and its summary."""

import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote as quote_url

from truegreen_action.step.context import Step
from truegreen_action.step.files import add_summary, set_outputs
from truegreen_action.step.log import Level
from truegreen_action.step.outbox import STEP_COMMAND, Reused
from truegreen_core.planning.words import describe_duration
from truegreen_core.receipts import describe
from truegreen_core.receipts.bounds import fit
from truegreen_core.receipts.outcome import Cause, Outcome
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.verdict.findings import quote

_COUNTS = ("passed", "failed", "errored", "skipped")
_SHOWN_COMMAND = 80
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def lets_step_pass(step: Step, receipt: RunReceipt) -> bool:
    if receipt.outcome in (Outcome.PASS, Outcome.NO_TESTS):
        return True
    is_stopped = receipt.cause in (Cause.TIMEOUT, Cause.KILLED)
    return step.is_report_only and receipt.returncode == 0 and not is_stopped


def exit_code(receipts: Sequence[RunReceipt]) -> int:
    """That of the first command with one, and for a signal the code that a shell gives."""
    ran = (each for each in receipts if each.command != STEP_COMMAND and not each.is_green)
    code = next(filter(None, (each.returncode for each in ran)), 0)
    return 128 - code if code < 0 else code


def publish(step: Step, receipts: Sequence[RunReceipt]) -> None:
    worst_first = sorted(
        receipts, key=lambda each: (each.is_green, each.outcome is Outcome.NO_TESTS)
    )
    set_outputs(step.job, _outputs(worst_first, receipts, step.outbox.reused))
    add_summary(step.job, (block for each in worst_first for block in _summary(each)))
    for receipt in worst_first:
        if receipt.outcome is Outcome.NO_TESTS:
            step.log.annotate("notice", describe.UNGATED)
        elif not receipt.is_green and receipt.command != STEP_COMMAND:
            title = f"{_name(receipt)}: {receipt.outcome}"
            level: Level = "warning" if lets_step_pass(step, receipt) else "error"
            step.log.annotate(level, _explanation(receipt), title=title)
    tell_reuses(step, step.outbox.reused)


def tell_reuses(step: Step, reused: Sequence[Reused]) -> None:
    listed = [
        each.claim.model_dump(include={"check", "variant"})
        | each.original.model_dump(include={"id", "url"})
        for each in reused
    ]
    set_outputs(step.job, {"reused": json.dumps(listed)})
    for each in reused:
        original, variant = each.original, each.claim.variant
        name = quote(each.claim.check) + (f" ({quote(variant)})" if variant else "")
        title = f"{name} is reused, which saved {describe_duration(original.duration_ms)}"
        step.log.say(f"{title}. {original.description} The original: {original.url}")
        link = f"[The original]({quote_url(original.url, safe=':/%')})"
        add_summary(step.job, [f"### Truegreen: {title}", f"{original.description} {link}"])


def _outputs(
    worst_first: Sequence[RunReceipt], receipts: Sequence[RunReceipt], reused: Sequence[Reused]
) -> dict[str, object]:
    listed = [each.model_dump(include={"id", "check", "variant", "outcome"}) for each in receipts]
    counts = {name: sum(getattr(r.tests, name) for r in receipts if r.tests) for name in _COUNTS}
    counts["passed"] += sum(each.original.passed for each in reused)
    counts["skipped"] += sum(each.original.skipped for each in reused)
    return {
        "outcome": worst_first[0].outcome if worst_first else Outcome.PASS,
        "receipt-id": worst_first[0].id if worst_first else reused[0].original.id,
        "exit-code": exit_code(receipts),
        "receipts": json.dumps(listed),
        **counts,
    }


def _summary(receipt: RunReceipt) -> Iterator[str]:
    yield f"### Truegreen: {quote(_name(receipt))} ended in `{receipt.outcome}`"
    if receipt.command == STEP_COMMAND:
        yield _code_block(receipt.note)
        return
    facts = {
        "Set": describe.describe_set(receipt),
        "Reference": describe.describe_reference(receipt),
        "Confinement": describe.describe_confinement(receipt),
        "Variant": receipt.variant and quote(receipt.variant),
        "Time": f"{receipt.duration_ms / 1000:.1f} s",
        "Receipt": quote(receipt.id),
    }
    yield _explanation(receipt)
    yield "\n".join(f"- **{title}:** {text}" for title, text in facts.items() if text)
    if receipt.output_tail and not receipt.is_green:
        tail = _code_block(receipt.output_tail)
        yield f"<details><summary>The end of its output</summary>\n\n{tail}\n\n</details>"


def _name(receipt: RunReceipt) -> str:
    return receipt.check or fit(" ".join(receipt.command.split()), _SHOWN_COMMAND) or "tests"


def _explanation(receipt: RunReceipt) -> str:
    return f"{describe.describe_outcome(receipt)} {describe.remedy(receipt)}".strip()


def _code_block(text: str) -> str:
    text = _COLOUR.sub("", text).strip("\n")
    fence = "`" * (3 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
