"""The usual targets of a Makefile."""

import re

from truegreen_action.detect.candidate import Candidate
from truegreen_action.detect.countable import obstacle_in, runner_in
from truegreen_action.detect.project import Project
from truegreen_core.policy.policy import CheckKind

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_TARGETS = (
    ("build", CheckKind.BUILD, ("build",)),
    ("lint", CheckKind.LINT, ("lint",)),
    ("test", CheckKind.TEST, ("test", "tests", "check")),
)
_RULE = re.compile(r"(?m)^([\w. -]+?) *::?(?![:=])(.*)\n((?:\t.*\n|#.*\n|\n)*)")
_VARIABLE = re.compile(r"(?m)^(\w+) *[:?]?= *(.*)")


def detect(project: Project) -> list[Candidate]:
    text = next(filter(None, map(project.text, _NAMES)), "").replace("\r\n", "\n") + "\n"
    variables = dict(_VARIABLE.findall(text))
    text = re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], found[0]), text)
    rules = {
        target: (prerequisites, recipe)
        for targets, prerequisites, recipe in _RULE.findall(text.replace("\\\n", " "))
        for target in targets.split()
    }
    checks = []
    for name, kind, choices in _TARGETS:
        target = next((each for each in choices if each in rules), None)
        if target is None:
            continue
        recipes = (rules[each][1] for each in (*rules[target][0].split(), target) if each in rules)
        script = re.sub(r"(?m)^\t[@+-]*", "", "".join(recipes))
        obstacle = obstacle_in(script) if kind is CheckKind.TEST else ""
        tool = runner_in(script) or f"make {name}"
        checks.append(Candidate(name, f"make {target}", kind, tool=tool, obstacle=obstacle))
    return checks
