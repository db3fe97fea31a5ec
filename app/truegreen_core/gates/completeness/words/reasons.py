"""Why a workflow is required for a change."""

from truegreen_core.verdict.findings import quote

EACH_JOB = "Each of its jobs must succeed, unless its own condition or the policy exempts it."


def triggered(file: str, event: str, base_ref: str) -> str:
    return f"{quote(file)} runs on {quote(event)} for this change to {quote(base_ref)}."


def passes_filter(path: str) -> str:
    return f"The change touches {quote(path)}, which passes its path filter."


def judged_as_it_ran(file: str) -> str:
    return f"{quote(file)} need not run for this change, but whatever it does run is judged."
