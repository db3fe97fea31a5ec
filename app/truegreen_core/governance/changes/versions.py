"""Reads the version in a `uses`, and says whether another one is a bump of it."""

import re
from typing import Any, NamedTuple

_REMOTE = re.compile(r"(?P<target>[\w-][\w.-]*/[\w.-]+(?:/[^@\s]*)?)@(?P<ref>[^@\s]+)")
_IMAGE = re.compile(
    r"(?P<target>docker://(?:[^@\s/]+/)*[^@\s/:]+)(?::(?P<tag>[\w.-]+))?(?:@(?P<pin>\w+:[0-9a-f]+))?"
)
_GIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)([0-9]{1,9}(?:\.[0-9]{1,9})*)([-+].*)?")
_WILDCARD = re.compile(r"\.[x*]$")
_DATE = re.compile(r"(?<=^nightly-)([0-9]{4})-([0-9]{2})-([0-9]{2})$")
_RUNNER = re.compile(r"(ubuntu|windows|macos)-(latest|[0-9.]+)(-.+)?", re.IGNORECASE)
_INTEL_MACS = ("macos-12", "macos-13")  # later labels without a suffix are ARM
_PRE_RELEASE = re.compile(r"-(?:alpha|beta|rc|pre)[.0-9]*")


class Versioned(NamedTuple):
    target: str  # an action, a reusable workflow or an image
    name: str | None  # a tag or a branch
    pin: str | None  # a commit or a digest


def versioned(uses: Any) -> Versioned | None:
    """None for a local path, and for whatever is no `uses`."""
    if not isinstance(uses, str):
        return None
    if image := _IMAGE.fullmatch(uses):
        return Versioned(image["target"], image["tag"], image["pin"])
    if remote := _REMOTE.fullmatch(uses):
        target, ref = remote["target"], remote["ref"]
        return (
            Versioned(target, None, ref) if _GIT_ID.fullmatch(ref) else Versioned(target, ref, None)
        )
    return None


def is_bump(before: Any, after: Any) -> bool:
    """A later version or another pin of the same thing. Never a branch or an earlier version."""
    old, new = versioned(before), versioned(after)
    if old is None or new is None or old.target != new.target:
        return False
    if new.pin and new.name in (None, old.name):
        return True
    # `v4.x` names a branch.
    return not _WILDCARD.search(new.name or "") and is_later(old.name or "", new.name or "")


def is_later_runner(before: Any, after: Any) -> bool:
    """Of GitHub's own images. Another system, size or processor is another runner."""
    old, new = _RUNNER.fullmatch(str(before)), _RUNNER.fullmatch(str(after))
    if not old or not new or old[1] != new[1] or old[2] == new[2]:
        return False
    if old[3] != new[3] and not (new[3] == "-intel" and old[0] in _INTEL_MACS):
        return False
    return new[2] == "latest" or is_later(old[2], new[2])


def release(version: Any) -> tuple[int, ...]:
    """Its first two numbers. Empty for a channel such as `stable`."""
    found = _numbered(str(version))
    return tuple(map(int, found[2].split(".")[:2])) if found else ()


def _numbered(version: str) -> re.Match[str] | None:
    return _NUMBERED.fullmatch(_DATE.sub(r"\1.\2.\3", _WILDCARD.sub("", version)))


def is_later(before: str, after: str) -> bool:
    old, new = (_numbered(each) for each in (before, after))
    if not old or not new or old[1].removesuffix("v") != new[1].removesuffix("v"):
        return False
    # Another suffix is another variant, or a branch such as `v2-quick`.
    is_released = new[3] is None and _PRE_RELEASE.fullmatch(old[3] or "")
    if old[3] != new[3] and not is_released:
        return False
    was, now = ([int(part) for part in each[2].split(".")] for each in (old, new))
    # `v4` follows the latest `v4.x`, so only the parts that both name are compared.
    return now[: len(was)] >= was[: len(now)]
