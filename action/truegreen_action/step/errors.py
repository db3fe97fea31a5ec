"""Shows an error as annotations, on the line at fault where there is one."""

from truegreen_action.step.log import Log
from truegreen_core.errors import InvalidFileError


def annotate_error(log: Log, error: Exception) -> None:
    if not isinstance(error, InvalidFileError):
        log.annotate("error", str(error))
        return
    for problem in error.problems:
        log.annotate("error", str(problem), file=problem.path, line=problem.line)
