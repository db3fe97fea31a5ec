"""Finds the program behind the wrappers that start it, such as `uv run` or `python -m`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

Words = tuple[str, ...]

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
MAX_SHELL_DEPTH = 4
_SHELLS = ("sh", "bash", "zsh", "dash")
_COMMAND_OPTION = re.compile(r"-[A-Za-z]*c")
PYTHON = re.compile(r"python[\d.]*|py|pypy3?")
_TOOL_FOLDER = re.compile(r"(?:.*/)?(?:\.?bin|Scripts)/")
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{", "}")
_UV_OPTIONS = (
    "--with --with-editable --with-requirements --python -p --extra --group --only-group"
    " --no-group --package --project --env-file --from --index"
)


class _Wrapper(NamedTuple):
    with_value: str = ""  # its options that take a value
    changes_folder: str = ""
    operands: int = 0  # words of its own before the command


_WRAPPERS = {
    "env": _Wrapper("-u --unset", "-C --chdir"),
    "exec": _Wrapper(),
    "time": _Wrapper("-f -o"),
    "nohup": _Wrapper(),
    "nice": _Wrapper("-n"),
    "timeout": _Wrapper("-k -s --kill-after --signal", operands=1),
    "xvfb-run": _Wrapper("-n -s"),
    "cross-env": _Wrapper(),
    "uv run": _Wrapper(_UV_OPTIONS, "--directory"),
    "uv tool run": _Wrapper(_UV_OPTIONS, "--directory"),
    "uvx": _Wrapper(_UV_OPTIONS, "--directory"),
    "poetry run": _Wrapper(),
    "pipenv run": _Wrapper(),
    "pdm run": _Wrapper(),
    "pipx run": _Wrapper("--spec"),
    "bundle exec": _Wrapper(),
    "npx": _Wrapper("-p --package"),
    "bunx": _Wrapper("-p --package"),
    "npm exec": _Wrapper("--package"),
    "pnpm exec": _Wrapper(),
    "pnpm dlx": _Wrapper("--package"),
    "yarn exec": _Wrapper(),
    "yarn dlx": _Wrapper("-p --package"),
}
WRAPPER_WORDS = frozenset(word for name in _WRAPPERS for word in name.split())
_PYTHON_OPTIONS = _Wrapper("-W -X")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")


class Unwrapped(NamedTuple):
    words: Words
    folders: Words = ()  # those that its wrappers change to, in order
    assignments: Words = ()


def unwrap(words: Words) -> Unwrapped:
    folders: list[str] = []
    assignments: list[str] = []
    while words:
        if ASSIGNMENT.fullmatch(words[0]):
            assignments.append(words[0])
            words = words[1:]
            continue
        words = (_program(words[0]), *words[1:])
        inner = _inside(words, folders)
        if inner is None:
            break
        words = inner
    # `npm test` is short for `npm run test`.
    if words[:1] and words[0] in _PACKAGE_MANAGERS and words[1:3] == ("run", "test"):
        words = (words[0], *words[2:])
    return Unwrapped(words, tuple(folders), tuple(assignments))


def shell_script(words: Sequence[str]) -> str | None:
    """The text that `bash -c` and its like are given."""
    if not words or words[0] not in _SHELLS:
        return None
    given = (words[n + 1] for n, word in enumerate(words[:-1]) if _COMMAND_OPTION.fullmatch(word))
    return next(given, None)


def _inside(words: Words, folders: list[str]) -> Words | None:
    """What the first words start, or None if they are no wrapper."""
    if words[0] in _KEYWORDS or (words[0] == "command" and words[1:2] not in [("-v",), ("-V",)]):
        return words[1:]
    if words[0] == "python":
        start = _after_options(words, 1, _PYTHON_OPTIONS, folders)
        return words[start:] if words[start - 1] == "-m" else None
    for length in (3, 2, 1):
        if wrapper := _WRAPPERS.get(" ".join(words[:length])):
            return words[_after_options(words, length, wrapper, folders) + wrapper.operands :]
    return None


def _after_options(words: Sequence[str], start: int, wrapper: _Wrapper, folders: list[str]) -> int:
    while start < len(words) and words[start].startswith("-"):
        option, has_value, value = words[start].partition("=")
        start += 1
        takes_value = option in f"{wrapper.with_value} {wrapper.changes_folder}".split()
        if takes_value and not has_value and start < len(words):
            value = words[start]
            start += 1
        if option in wrapper.changes_folder.split():
            folders.append(value)
    return start


def _program(word: str) -> str:
    """An installed tool is the same wherever it lies. A project's own script is not."""
    folder = _TOOL_FOLDER.match(word)
    name = word[folder.end() :] if folder else word.removeprefix("./")
    return "python" if PYTHON.fullmatch(name.removesuffix(".exe")) else name.removesuffix(".exe")
