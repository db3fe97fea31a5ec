"""What a command of a script works on, apart from how it is started and how it reports."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from truegreen_core.workflows.wrappers import Words

MAX_SPELLINGS = 256
_FAMILIES = {
    "tests": r"pytest|py\.test|unittest|nose2|tox|nox|jest|vitest|mocha|_mocha|ava|tap|tape"
    r"|uvu|borp|jasmine|karma|playwright|cypress|rspec|phpunit|bats|ctest|gotestsum"
    r"|ginkgo|node --test|(go|cargo|deno|bun|dotnet|swift|mix|dart|flutter) test|cargo nextest",
    "lint": r"eslint|oxlint|biome|standard|xo|tslint|stylelint|flake8|pylint|ruff|shellcheck"
    r"|rubocop|golangci-lint|golint|revive|staticcheck|go vet|cargo clippy|prettier|black|isort",
    "types": r"tsc|tsgo|vue-tsc|tsd|tstyche|mypy|pyright|basedpyright|phpstan|psalm",
}
_CHORE = re.compile(
    r"(echo|printf|ls|cat|pwd|mkdir|rm|rmdir|rimraf|del|cp|mv|ln|touch|chmod|sleep|which|command|set"
    r"|true|false|:|exit|fi|done|esac|for|test|\[+|tee|sed|awk|tr|tar|unzip|curl|wget|source|\.|read"
    r"|ar|sudo|apt|apt-get|brew|venv|husky|codecov|coveralls|\$\S*|git (?!diff)\S+|go (get|mod)"
    r"|uv \S+|\S+ (install|ci|i|add|sync|report|html|xml|--version|version))( |$)"
)
_HAS_SUBCOMMANDS = re.compile(
    r"go|cargo|deno|bun|dotnet|swift|mix|dart|flutter|docker|node|python|(ba)?sh"
)
_SELECTS = re.compile(r"-c|--config(-file)?|-p|--project|--package|--rootDir|--spec")
_IS_STRICT = re.compile(r"--(check|strict|exit-code|max-warnings|(cov-)?fail-under)|-race|-Werror")
_NAMES_TESTS = re.compile(r"(^|[/._-])(tests?|specs?|src)([/._-]|$)|::|\*|\.\.\.")
_WIDENS = (".", "./...", "run", "check")


class Program(NamedTuple):
    name: str
    family: str | None  # None if it is not known to verify anything
    operands: frozenset[str]
    options: Words
    settings: frozenset[str]  # options that choose other work

    @property
    def strictness(self) -> set[str]:
        return set(filter(_IS_STRICT.fullmatch, (each.partition("=")[0] for each in self.options)))

    def covers(self, other: "Program") -> bool:
        """Whether it is given at least the same to work on. No operand means everything."""
        own, theirs = self.operands.difference(_WIDENS[2:]), other.operands.difference(_WIDENS[2:])
        if not own or not own.isdisjoint(_WIDENS):
            return True
        return bool(theirs) and all(any(_holds(a, b) for a in own) for b in theirs)


def program_of(words: Words) -> Program | None:
    """None for a command that verifies nothing."""
    if _CHORE.match(" ".join(words)):
        return None
    # A known program counts behind any wrapper, as in `c8 mocha` or `go run …/golangci-lint@v2`.
    for start, word in enumerate(words):
        name = _name(word, words[start + 1 :])
        if family := next((k for k, v in _FAMILIES.items() if re.fullmatch(v, name)), None):
            return _program(name, family, words[start + 1 :])
    return _program(_name(words[0], words[1:]), None, words[1:])


def _name(word: str, rest: Words) -> str:
    name = "" if word.startswith("-") else posixpath.basename(word).partition("@")[0]
    if name == "node" and "--test" in rest:
        return "node --test"
    following = (each for each in rest if not each.startswith(("-", "+")))
    return f"{name} {next(following, '')}" if _HAS_SUBCOMMANDS.fullmatch(name) else name


def _program(name: str, family: str | None, words: Words) -> Program:
    operands, settings, before = set(), set(), ""
    for word in words:
        option, _, value = word.partition("=")
        is_value = before.startswith("-") and "=" not in before and before != "--"
        if _SELECTS.fullmatch(before) or (value and _SELECTS.fullmatch(option)):
            settings.add(value or word)
        elif not word.startswith(("-", "$")) and word not in name.split():
            is_about_reports = re.search("cov|report|out|require|import|loader|setup", before)
            if not is_value or word == "." or (_NAMES_TESTS.search(word) and not is_about_reports):
                operands.update(_spelled_out(word if word in _WIDENS else posixpath.normpath(word)))
        before = word
    if family is None:  # a version or an image is not what it works on
        operands = {each for each in operands if not re.search(r"[\d: ]", each)}
    # Despite its name, this one makes a formatter check.
    options = tuple("--check" if each == "--list-different" else each for each in words)
    return Program(name, family, frozenset(operands), options, frozenset(settings))


def _spelled_out(word: str) -> list[str]:
    """`*.{js,ts}` is `*.js` and `*.ts`."""
    words = [word]
    for group in re.findall(r"\{[^{}]*\}", word):
        if len(words) * group.count(",") < MAX_SPELLINGS:
            words = [w.replace(group, each, 1) for w in words for each in group[1:-1].split(",")]
    return words


def _holds(wide: str, narrow: str) -> bool:
    glob = wide.replace("**/", "*").replace("/...", "*")
    return wide == narrow or narrow.startswith(f"{wide}/") or fnmatchcase(narrow, glob)
