"""Patterns over repository paths: anchored at the root, and matching dotfiles."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from truegreen_core.errors import TruegreenError

MAX_LENGTH = 512
MAX_WILDCARDS = 8
MAX_ALTERNATIVES = 64

# wcmatch's `**` steps by character and looks for `.` and `..` at each, which git's paths never
# hold. These forms match the same files several times faster.
_GLOBSTAR = r"(?:(?!(?:[/]|^)(?:\.{1,2})(?:\Z|[/])).)*?"
_FASTER = {
    _GLOBSTAR + r"(?:^|[/]+)": r"(?:[^/]*+/)*?",
    _GLOBSTAR + r"(?:^|\Z|[/]+))\Z": r".*)\Z",
}
# Neither escaped nor within braces.
_COMMA = re.compile(r"(?<!\\),(?=\s|$)(?![^{]{0,512}})")
_SPACE_OR_COMMA = re.compile(r"(?<!\\)[\s,](?![^{]*})")


class InvalidGlobError(TruegreenError, ValueError):
    """A pattern that is refused before it is matched against anything."""


class GlobSet:
    """Matches a `/`-separated path against any of several patterns. Raises InvalidGlobError."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = tuple(patterns)
        self._match = _compile(self.patterns).match

    def matches(self, path: str) -> bool:
        return self._match(path) is not None


def split_globs(text: str) -> list[str]:
    """The patterns of a text that has one on each line, or `, ` between them."""
    if "\n" not in text and not _COMMA.search(text):
        return [text]
    lines = (re.sub(r"^- +|(?:^| )#.*", "", line.strip()) for line in text.split("\n"))
    found = (each.strip().strip("\"'") for line in lines for each in _COMMA.split(line))
    return [each for each in found if each]


def readings(pattern: str) -> list[str]:
    """`a b` and `a,b` may be one name or two patterns. These are both readings."""
    found = [pattern]
    for word in _SPACE_OR_COMMA.split(pattern):
        with suppress(InvalidGlobError):
            if word != pattern and expand_glob(word):
                found.append(word)
    return found


@lru_cache(maxsize=4096)
def expand_glob(pattern: str) -> tuple[str, ...]:
    """The brace-free patterns that this one stands for. Raises InvalidGlobError."""
    if len(pattern) > MAX_LENGTH:
        raise InvalidGlobError(f"A pattern is longer than {MAX_LENGTH} characters. Shorten it.")
    if pattern.startswith("!"):
        raise InvalidGlobError(f"`{pattern}` is negated. List the paths that should match instead.")
    if re.search(r"\\(?![][*?{},!\\])", pattern):
        raise InvalidGlobError(f"`{pattern}` holds a backslash. Separate folders with `/`.")
    expanded: list[str] = []
    for alternative in _alternatives(pattern):
        expanded.extend(_from_root(alternative, pattern))
    # Web frameworks name folders `[id]`, so brackets also stand for themselves.
    expanded += [re.sub(r"(?<!\\)([][])", r"\\\1", each) for each in expanded if "[" in each]
    return tuple(expanded)


def could_match_inside(pattern: str, folder: str) -> bool:
    """Whether the pattern matches some path below this folder, whatever the folder holds."""
    names = folder.split("/")
    for glob in expand_glob(pattern):
        segments = glob.split("/")
        for segment, name in zip(segments, names, strict=False):
            if segment == "**":
                return True
            if not _matches_name(segment, name):
                break
        else:
            if len(segments) > len(names):
                return True
    return False


def _matches_name(segment: str, name: str) -> bool:
    is_plain = not re.search(r"[][*?\\]", segment)
    return segment == name if is_plain else GlobSet([f"./{segment}"]).matches(name)


def _alternatives(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    refusal = InvalidGlobError(
        f"`{pattern}` has more than {MAX_ALTERNATIVES} alternatives in braces. Use a wildcard."
    )
    # Ranges are refused here because even counting `{1..9999999999}` takes too long.
    if pattern.count("{") > MAX_WILDCARDS or re.search(r"\.\.[-+]?[0-9]{5}|[0-9]{5}\.\.", pattern):
        raise refusal
    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise refusal from None


def _from_root(alternative: str, pattern: str) -> tuple[str, ...]:
    segments = [segment for segment in alternative.split("/") if segment not in ("", ".")]
    if ".." in segments:
        raise InvalidGlobError(f"`{pattern}` holds `..`. Write it from the repository's root.")
    if len(re.findall(r"\*+", alternative)) > MAX_WILDCARDS:
        raise InvalidGlobError(f"`{pattern}` has more than {MAX_WILDCARDS} wildcards. Split it.")
    if not alternative.strip():
        raise InvalidGlobError("A pattern is empty. Remove it.")
    below = "/".join([*segments, "**"])
    if alternative.endswith("/") or not segments:
        return (below,)
    path = "/".join(segments)
    # A plain name may be a folder, and then it means the files in it.
    return (path,) if re.search(r"[*?]", path) else (path, below)


@lru_cache(maxsize=1024)
def _compile(patterns: tuple[str, ...]) -> re.Pattern[str]:
    expanded = [each for pattern in patterns for each in expand_glob(pattern)]
    if not expanded:
        return re.compile(r"(?!)")
    # Importing wcmatch takes longer than most commands' own work.
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.CASE
    expressions, _ = glob.translate(expanded, flags=flags, limit=0)
    joined = "|".join(expressions)
    for slow, fast in _FASTER.items():
        joined = joined.replace(slow, fast)
    return re.compile(joined)
