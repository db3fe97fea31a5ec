"""Which jobs are known to run no tests. Leaving one out only keeps it required."""

import posixpath
import re
from collections.abc import Sequence

from truegreen_core.gates.completeness.plan import PlannedJob
from truegreen_core.workflows.housekeeping_steps import Purpose, purpose_of
from truegreen_core.workflows.shell import SimpleCommand, split_shell
from truegreen_core.workflows.workflow import Step

# Words in the name of an action, a program, a script or a target that say it does something else.
_OTHER_WORK = re.compile(
    r"deploy|preview|publish|upload|notify|label(s|er)?|comment|changelog|setup|install|cache|login"
    r"|vercel|netlify|wrangler|surge|pages|docs?|mkdocs|sphinx|links?|linkcheck|lychee|typos"
    r"|\w*spell(ing|check)?|\w*lint(er)?|format|fmt|ruff|black|flake8|mypy|prettier|clippy"
    r"|shellcheck|audit|scan|codeql|snyk|trivy|gitleaks|semgrep|dependency|licen[cs]es?|title"
)
_PLUMBING = re.compile(
    r"[()]|cd|ls|cat|cp|mv|rm|mkdir|tar|zip|echo|printf|export|set|exit|true|sleep|grep|jq|git|gh"
    r"|curl|wget|apt|apt-get|brew|pip3?"
)
_INSTALLS = (("npm", "ci"), ("uv", "sync"), ("yarn",))
# What they do is named by the next word.
_LAUNCHER = re.compile(
    r"sudo|(ba)?sh|python3?|node|np[mx]|pnpm|yarn|uvx?|poetry|pipx|bundle|cargo|run|exec"
)
_TAKE_TARGETS = ("make", "just", "task", "rake")
# Another option may take a value, which would be mistaken for what runs: `make -C docs`.
_FLAGS = ("-m", "-y", "--yes", "--frozen", "--locked", "--frozen-lockfile", "--immutable")
_NAMES_TESTS = re.compile(r"\b(tests?|testing|specs?|e2e)\b", re.IGNORECASE)
_HIDDEN_COMMAND = re.compile(r"`|\$\(")


def runs_no_tests(job: PlannedJob) -> bool:
    written = [version.job for version in job.versions]
    steps = [step for each in written for step in each.steps]
    names = [each.name or "" for each in written] + [step.name or "" for step in steps]
    return (
        not any(each.uses for each in written)  # a workflow that cannot be read
        and not any(map(_NAMES_TESTS.search, names))
        and all(map(_is_known, steps))
    )


def _is_known(step: Step) -> bool:
    if purpose_of(step) is not Purpose.UNKNOWN:
        return True
    if step.uses:
        action = step.uses.partition("@")[0].partition("/")[2]
        return not step.uses.startswith("./") and _names_other_work(action)
    script = step.run or ""
    return not _HIDDEN_COMMAND.search(script) and all(map(_is_known_command, split_shell(script)))


def _is_known_command(command: SimpleCommand) -> bool:
    if command.is_unclosed:
        return False
    words = tuple(each for each in command.words if each not in _FLAGS and "=" not in each)
    if not words or words[:2] in _INSTALLS:
        return True
    names = _what_runs(words)
    if not names or any(name.startswith("-") for name in names):
        return False
    return all(_PLUMBING.fullmatch(n) or _names_other_work(posixpath.basename(n)) for n in names)


def _what_runs(words: Sequence[str]) -> Sequence[str]:
    while words and _LAUNCHER.fullmatch(words[0]):
        words = words[1:]
    return words[1:] if words and words[0] in _TAKE_TARGETS else words[:1]


def _names_other_work(name: str) -> bool:
    return any(map(_OTHER_WORK.fullmatch, re.findall(r"[a-z0-9]+", name.lower())))
