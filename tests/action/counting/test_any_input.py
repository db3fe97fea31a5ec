"""Whatever the bytes, counting gives a result or a clear refusal."""

import random

import pytest
from pydantic import ValidationError

from tests.support.counting import count, report_files
from tests.support.report_samples import REPORTS
from tests.support.runner_output import SAMPLES
from truegreen_core.receipts.test_set import TestSet

SPLINTERS = [
    b"\x00",
    b"\xff\xfe",
    b"\x1b[",
    b"\n",
    b"\r",
    b"9" * 5_000,
    b'"',
    b"'",
    b"<",
    b"\\ud800",
]


def mutated(rng, samples):
    data = bytearray(rng.choice(samples))
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randint(0, len(data)), rng.choice(samples)
        piece = rng.choice([b"", rng.randbytes(3), rng.choice(SPLINTERS), other[at // 2 :], other])
        data[at : at + rng.choice([0, 1, 20])] = piece
    return bytes(data)


def assert_sound(result):
    if result.tests:
        assert TestSet.model_validate_json(result.tests.model_dump_json()) == result.tests
    executed = result.tests.executed if result.tests else 0
    assert executed or result.shows_failure or result.note
    assert not (executed and (result.nothing_selected or result.nothing_to_collect))


def test_damaged_reports(tmp_path):
    rng, samples = random.Random(1), [text.encode() for text, _ in REPORTS.values()]
    for _ in range(1_000):
        assert_sound(count(reports=report_files(tmp_path, mutated(rng, samples))))


def test_damaged_output_and_commands():
    rng = random.Random(2)
    outputs = [(each.out + each.err).encode() for each in SAMPLES.values()]
    commands = [each.command.encode() for each in SAMPLES.values()]
    for _ in range(600):
        command = mutated(rng, commands).decode(errors="surrogateescape")
        out, err = mutated(rng, outputs), mutated(rng, outputs)
        assert_sound(count(command, out, err, chunk=rng.choice([7, 4_096])))


@pytest.mark.parametrize(
    "field",
    [
        {"passed": -1},
        {"failed": 10**10},
        {"passed": True},
        {"filter": "x" * 1_001},
        {"failing": ["x"] * 51},
        {"failing": ["x" * 301]},
        {"report_digests": {"a": "not a digest"}},
        {"report_digests": {str(n): "0" * 64 for n in range(101)}},
        {"source": "x" * 201},
    ],
)
def test_a_sender_cannot_exceed_the_limits_of_a_set(field):
    with pytest.raises(ValidationError):
        TestSet.model_validate(field)
