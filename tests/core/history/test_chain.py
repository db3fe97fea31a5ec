"""The hash chain shows every kind of tampering inside it."""

from datetime import UTC, datetime

import pytest

from truegreen_core.history.chain import (
    BrokenChainError,
    ChainHead,
    Event,
    next_entry,
    verify_chain,
)

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def chain(*types):
    entries, head = [], ChainHead()
    for name in types:
        entries.append(next_entry(head, Event(type=name), NOW))
        head = entries[-1].head
    return entries


def test_a_whole_chain_leads_to_its_last_entry():
    entries = chain("a", "b", "c")
    assert verify_chain(entries) == entries[-1].head
    assert verify_chain(entries[1:], after=entries[0].head) == entries[-1].head


@pytest.mark.parametrize(
    ("tamper", "broken_at"),
    [
        (lambda a, b, c: [a, c], 2),
        (lambda a, b, c: [a, c, b], 2),
        (lambda a, b, c: [a, b.model_copy(update={"event": {"type": "x"}}), c], 2),
        (lambda a, b, c: [a, chain("a", "x")[1], c], 3),
    ],
    ids=["removed", "reordered", "edited", "rehashed"],
)
def test_tampering_is_located(tamper, broken_at):
    with pytest.raises(BrokenChainError) as raised:
        verify_chain(tamper(*chain("a", "b", "c")))
    assert raised.value.sequence == broken_at
