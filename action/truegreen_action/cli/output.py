"""Writes a command's answer, as JSON or as text that cannot steer the terminal."""

import json
import re
import sys
from typing import TextIO

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_answer(value: object, text: str, *, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        print_text(text)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def print_text(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    plain = _CONTROL_CHARACTERS.sub(" ", text).encode(encoding, "replace").decode(encoding)
    print(plain, file=stream, flush=True)
