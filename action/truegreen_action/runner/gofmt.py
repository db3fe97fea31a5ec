"""Go's formatters, which exit with 0 whatever they found, and even if they read nothing."""

import re

NO_PATH = "With no path, it reads its empty standard input and checks no file. Add `.` to it."

_PROGRAM = r"(?:gofmt|gofumpt|goimports)"
_LISTING = re.compile(rf"\b{_PROGRAM}(?: +-\w+)* +-l\b")
_WITHOUT_PATH = re.compile(rf"(?:^|&&|;)[ \t]*{_PROGRAM}(?: +-\w+)*[ \t]*(?:$|&&|;|\|)", re.M)
_CONTINUED_LINE = re.compile(r"(?<=\|)\s*\n|\\\n")


def lists_findings(command: str) -> bool:
    return bool(_LISTING.search(command))


def checks_nothing(command: str) -> bool:
    return bool(_WITHOUT_PATH.search(_CONTINUED_LINE.sub(" ", command)))
