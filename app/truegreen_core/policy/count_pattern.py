"""A check's `count`: the regular expression that reads a project's own summary line."""

import re

_GROUPS = ("passed", "failed", "skipped")
_MAX_LENGTH = 1_000
_EXAMPLE = r"Write it in single quotes, as `'PASSED: (?P<passed>\d+)'`."
# Most other languages name a group without Python's `P`.
_GROUP_WITHOUT_P = re.compile(r"(?<!\\)\(\?<(?=\w)")


def parse_count(text: str) -> str:
    """The pattern in Python's spelling. A ValueError gives the cause and then the fix."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"the pattern has over {_MAX_LENGTH:,} characters. Shorten it.")
    text = _GROUP_WITHOUT_P.sub("(?P<", text)
    try:
        groups = compile_count(text).groupindex
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise ValueError(f"it is not a regular expression ({error}). {_EXAMPLE}") from None
    for name in groups:
        if name not in _GROUPS:
            raise ValueError(
                f"the group `{name[:40]}` is unknown. Name it `passed`, `failed` or `skipped`."
            )
    if "passed" not in groups:
        raise ValueError(f"the pattern has no group named `passed`. {_EXAMPLE}")
    return text


def compile_count(text: str) -> re.Pattern[str]:
    return re.compile(text, re.MULTILINE)
