"""The usual targets of a Makefile."""

import re
from collections.abc import Iterator

from truegreen_action.counting.scripts import possible_commands
from truegreen_action.detect.candidate import Candidate
from truegreen_action.detect.countable import counted, invocations_behind
from truegreen_action.detect.own_ci import OwnCi
from truegreen_action.manifests.project import Project
from truegreen_core.policy.policy import CheckKind

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_TARGETS = (
    ("build", CheckKind.BUILD, ("build", "all")),
    ("lint", CheckKind.LINT, ("lint",)),
    ("test", CheckKind.TEST, ("test", "tests", "check")),
)
_PLAIN_PATH = re.compile(r"\w[\w./-]*")


def detect(project: Project, ci: OwnCi) -> list[Candidate]:
    if not project.has(*_NAMES):
        return []
    folder, checks = project.root / project.prefix, []
    for name, kind, choices in _TARGETS:
        found = {each: list(possible_commands(f"make {each}", folder))[1:] for each in choices}
        present = [target for target, commands in found.items() if commands]
        followed = [target for target in present if ci.makes(target)]
        # In other projects `all` does everything, from formatting to installing.
        present = [each for each in present if each != "all" or project.files(r"\.c(?:c|pp)?$")]
        if not present:
            continue
        target = next((each for each in present if each in followed), present[0])
        run, scratch = f"make {target}", tuple(dict.fromkeys(_outputs(found[target])))
        runners = [each.runner.name for each in invocations_behind(run, folder)]
        check = Candidate(name, run, kind, tool=next(iter(runners), run), scratch=scratch)
        checks.append(counted(check, project))
    return checks


def _outputs(commands: list[tuple[str, list[str]]]) -> Iterator[str]:
    """The files that its compilers write."""
    for place, words in commands:
        target = place.partition("`")[2].rstrip("`")
        if "-o" in words[:-1]:
            path = words[words.index("-o") + 1].replace("$@", target).removeprefix("./")
            if _PLAIN_PATH.fullmatch(path) and ".." not in path:
                yield path
        if "-c" in words or any(word.endswith(".o") for word in words):
            yield "**/*.o"
