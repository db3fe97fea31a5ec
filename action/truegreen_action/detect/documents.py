"""Finds the documents that no check reads, which can go under `no-impact`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import basename, dirname, normpath, splitext

from truegreen_action.counting.scripts import possible_commands
from truegreen_action.detect.candidate import Candidate
from truegreen_action.git.repository import run_git
from truegreen_action.manifests.project import Project, table
from truegreen_action.manifests.workspaces import PackageWorkspace
from truegreen_core.policy.inputs.listing import path_text

_PROSE = re.compile(
    r"(?i)[\w.-]+\.(?:md|rst|adoc)"
    r"|(?:README|CHANGE(?:S|LOG)|HISTORY|NEWS|AUTHORS|CONTRIBUT(?:ING|ORS)|LICEN[CS]E)(?:\.txt)?"
)
_IN_FOLDERS = ("md", "rst", "adoc", "png", "jpg", "gif")
_FOLDERS = ("docs/", "doc/", ".github/ISSUE_TEMPLATE/")
# These name documents without reading them: packaging, editors, bots and other documents.
_READS_NONE = re.compile(
    r"(?i)\.(?:md|mdx|rst|adoc|lock|svg|html)$|(?:^|/)(?:MANIFEST\.in|CODEOWNERS|LICEN[CS]E[^/]*)$"
    r"|(?:^|/)\.?(?:eslint|prettier|lint-?staged|release)(?:rc|\.config)\.\w+$"
)
_SETTINGS = re.compile(r"(?:^|/)\.[^/]+(?:/|$)|\.(?:json[c5]?|ya?ml|toml|cfg|ini|txt)$")
_TESTS = re.compile(r"(?i)test|spec|fixture|\.(?:mocharc|taprc)")
_RUNS_DOCUMENTS = re.compile(r"doctest|testpaths|addopts|commands|--markdown|--codeblocks|sybil")
_PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_COMMENT = re.compile(r"\s*(?://|/?\*|#(?![\[!]))")
_ADDRESS = re.compile(r"\w+://\S+")
# Linters and formatters that read prose too.
_CHECKS_PROSE = re.compile(
    r"\b(?:prettier|dprint|oxfmt|markdownlint\S*|remark|cspell|codespell|typos|deno fmt|mdformat"
    r"|ruff format)\b"
)
_TAKES_PATHS = re.compile(r"(?:npx |python3? -m )?(?:prettier|ruff format)((?: [\w./*{},-]+)+)")
_SWITCHES = ("--check", "-c", "--list-different", "-l", "--cache", "--diff", "--quiet")
_CHANGES_FOLDER = re.compile(
    r"(?:^|\s)(?:cd|pushd|-C|-w|-F|--(?:prefix|dir|cwd|filter|workspace))\b"
)
_ESLINT_PROSE = re.compile(r"markdown|\.mdx?\b|@antfu|unjs")


@dataclass(frozen=True)
class Documents:
    patterns: list[str]
    files: frozenset[str]  # those beside a manifest


def idle_documents(
    root: Project, workspaces: Sequence[PackageWorkspace], checks: Sequence[Candidate]
) -> Documents:
    """Prose at the top of the repository and of each package, and the usual folders of docs."""
    members = [prefix for each in workspaces for prefix in each.members if prefix]
    members = [prefix for prefix in members if root.at(prefix).is_own]
    files = [
        prefix + name
        for prefix in dict.fromkeys(["", ".github/", *members])
        for name in root.at(prefix).files(r"^[^/]+$")
        if _PROSE.fullmatch(name)
    ]
    folders = [each for each in _FOLDERS if root.starting_with(each)]
    # A folder with a manifest is a project, whose build reads its pages.
    projects = tuple(e.member or e.prefix for e in checks if e.member or e.prefix)
    folders = [e for e in folders if not any(p.startswith(e) for p in (*projects, *members))]
    mentions = list(_mentions(root, files, folders, checks))

    def is_read(path: str, pattern: str) -> bool:
        """A package reads its own documents and the root's. Other code may read any."""
        return any(
            re.search(pattern, line)
            for reader, line in mentions
            if (home := max(filter(reader.startswith, members), key=len, default=None)) is None
            or path.startswith(home)
            or (not path.startswith(tuple(members)) and _may_leave(root.at(home), path, line))
        )

    files = [path for path in files if not is_read(path, _naming(basename(path)))]
    # Nearly every change of such a project adds a note there.
    patterns = files + [".changeset/**"] * bool(root.starting_with(".changeset/"))
    for folder in folders:
        kinds = {splitext(path)[1][1:] for path in root.starting_with(folder)}
        kinds = {kind for kind in kinds & set(_IN_FOLDERS) if not is_read(folder, _any_of(kind))}
        name = re.escape(basename(dirname(folder)))
        if not is_read(folder, rf"""(?<![\w-]){name}(?:/|["'`])|^\W*testpaths.*\b{name}\b"""):
            patterns += [f"{folder}**/*.{kind}" for kind in sorted(kinds)]
    return Documents(patterns, frozenset(files))


def prose_checked(check: Candidate, root: Project, documents: Documents) -> list[str]:
    """The documents that a linter or formatter behind this check may read without naming them."""
    folder, commands = root.at(check.prefix), list(_commands(check, root))
    own = [each for each in documents.patterns if each.startswith(check.prefix)]
    settings = (each.text(name) for each in folder.upwards() for name in each.files(r"^\.?eslint"))
    if "eslint" in " ".join(commands) and any(map(_ESLINT_PROSE.search, settings)):
        return own
    stays = not any(map(_CHANGES_FOLDER.search, commands))
    lines = filter(_CHECKS_PROSE.search, commands)
    paths = [path for line in lines for path in (stays and _paths_given(line)) or ["."]]
    return [e for e in own if any(_may_hold(path, e.removeprefix(check.prefix)) for path in paths)]


def _paths_given(line: str) -> list[str]:
    """Empty where they are not sure, as beside an option that may take a value."""
    found = _TAKES_PATHS.fullmatch(line)
    words = [word for word in found[1].split() if word not in _SWITCHES] if found else []
    return [] if any(word.startswith(("-", "/")) or ".." in word for word in words) else words


def _may_hold(path: str, document: str) -> bool:
    """Both may be globs. Only a plain first folder, or the endings asked for, can part them."""
    top = normpath(path).partition("/")[0]
    if top != "." and re.fullmatch(r"[\w.-]+", top) and top != document.partition("/")[0]:
        return False
    endings = re.search(r"\*\.\{?([\w,]+)\}?$", path)
    return not endings or document.endswith(("**", *(f".{e}" for e in endings[1].split(","))))


def _naming(name: str) -> str:
    stem, extension = splitext(name)
    whole = rf"(?<![\w-])(?i:{re.escape(name)})(?![\w-])" if extension else rf"""["'/]{stem}["']"""
    return f"{whole}|{_any_of(extension[1:])}" if extension else whole


def _any_of(extension: str) -> str:
    """A glob, or a test of a name's ending."""
    return rf"""[*"'`\\]\.(?:\{{[\w,]*)?\b{extension}\b"""


def _may_leave(package: Project, path: str, line: str) -> bool:
    return bool(re.search(r"(?i)\.\.|parent|root", line)) or not package.starting_with(
        package.prefix + path
    )


def _commands(check: Candidate, root: Project) -> Iterator[str]:
    for place, words in possible_commands(check.run, root.root / check.directory):
        yield " ".join(words)
        if check.script and place == "the command":  # as `run-s lint:*` starts them
            scripts = table(root.at(check.prefix).data("package.json"), "scripts")
            if re.search(r"run-[sp]|run-all|/\^|\*", str(scripts.get(check.script))):
                yield from (str(v) for k, v in scripts.items() if k.startswith(f"{check.script}:"))


def _mentions(
    root: Project, files: list[str], folders: list[str], checks: Sequence[Candidate]
) -> Iterator[tuple[str, str]]:
    """The lines of code and commands that may name a document, each with its file."""
    commands = [(each.prefix, line) for each in checks for line in _commands(each, root)]
    yield from ((prefix, line) for prefix, line in commands if not _CHECKS_PROSE.search(line))
    named = " ".join(line for _, line in commands)
    words = {splitext(basename(path))[1] or basename(path) for path in files}
    words |= {*(basename(dirname(each)) for each in folders), *(f".{e}" for e in _IN_FOLDERS)}
    search = ["grep", "--untracked", "--no-color", "-FIiz", *(f"-e{each}" for each in words)]
    for found in path_text(run_git(root.root, *search).stdout).split("\n"):
        path, _, line = found.partition("\0")
        line = line.rpartition("\0")[2]
        if _READS_NONE.search(path) or _COMMENT.match(line) or path.startswith(".github/"):
            continue
        # The project's chores read documents too, and matter only if a check starts them.
        is_chore = path.startswith((*folders, "scripts/", "tools/")) or basename(path) == "Makefile"
        if is_chore and not _TESTS.search(path) and path not in named:
            continue
        # The option may stand on another line than its value.
        is_doctest = basename(path) in _PYTEST_SETTINGS and "doctest-glob" in root.text(path)
        is_code = not _SETTINGS.search(path) or _TESTS.search(path)
        if is_code or is_doctest or _RUNS_DOCUMENTS.search(line):
            yield path, _ADDRESS.sub("", line)
