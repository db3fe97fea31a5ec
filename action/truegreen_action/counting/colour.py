"""Removes the codes with which runners colour and link their output."""

import re

_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\(B)")


def without_colour(text: str) -> str:
    return _TERMINAL_CODES.sub("", text) if "\x1b" in text else text
