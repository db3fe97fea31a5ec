"""Seeded damage to sound inputs, for where no coverage guides it."""

import re

from tests.fuzz.samples import SPLINTERS


def mutated(dice, samples):
    data = bytearray(dice.choice(samples))
    for _ in range(dice.randint(1, 3)):
        words = [found.span() for found in re.finditer(rb"\w+", data)]
        at, other = dice.randint(0, len(data)), dice.choice(samples)
        start, end = at, at + dice.choice([0, 1, 20])
        if words and dice.random() < 0.5:  # in place of a word, more of the syntax survives
            start, end = dice.choice(words)
        borrowed = other[at // 2 : at // 2 + dice.choice([5, 40, 4_000])]
        splinter = dice.choice(SPLINTERS)
        data[start:end] = dice.choice([b"", dice.randbytes(2), splinter, splinter, borrowed])
    return bytes(data)
