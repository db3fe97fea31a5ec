"""Why a gate requires a check, for the check run, the pages and the command line alike."""

from collections.abc import Mapping

from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.plan import PlannedCheck, needs_only_affected
from truegreen_core.policy.inputs import coverage
from truegreen_core.policy.inputs.coverage import Covered
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote, quote_some

_HOW_COVERED = {
    Covered.INPUT: "{is} among its inputs",
    Covered.DEPENDENCY: "{is} among the inputs of {through}, which it depends on",
    Covered.AUTOMATION: "{counts} for every check, as all workflows and actions do",
    Covered.WHOLE_TREE: "{counts} because {through} lists no `inputs`",
    Covered.LINKED: "{is} reached from its inputs through a link or a submodule",
    Covered.UNCLAIMED: "{is} claimed by no check: impact-confidence-low",
}
_ONE = {"file": "file", "is": "is", "counts": "counts"}
_SEVERAL = {"file": "files", "is": "are", "counts": "count"}


def why_required(
    check: PlannedCheck, stage: Stage, changed: Mapping[str, coverage.Reason], otherwise: str = ""
) -> tuple[str, ...]:
    """`changed` has the changed files that it covers. `otherwise` is the cause if there is none."""
    if check.requests:
        return tuple(
            f"{quote(each.user)} requires {quote(each.target)}: {quote(each.reason)}."
            for each in check.requests
        )
    if check.worst.reason is Reason.NOT_IN_GATE:
        return (f"The {stage} gate does not list it.",)
    if check.worst.reason is Reason.UNAFFECTED:
        return ("The change touches none of its inputs.",)
    if not needs_only_affected(stage):
        return (f"The {stage} gate needs all of its checks.",)
    files: dict[coverage.Reason, list[str]] = {}
    for path, reason in changed.items():
        files.setdefault(reason, []).append(path)
    nearest_first = sorted(files, key=lambda reason: list(Covered).index(reason.covered))
    causes = [_cause(check.name, reason, files[reason]) for reason in nearest_first]
    first, *others = causes or [otherwise]
    return (f"The {stage} gate lists it, and {first}.", *(f"Also, {each}." for each in others))


def _cause(name: str, reason: coverage.Reason, paths: list[str]) -> str:
    forms = _ONE if len(paths) == 1 else _SEVERAL
    how = _HOW_COVERED[reason.covered].format(through=quote(reason.through or name), **forms)
    return f"the changed {forms['file']} {quote_some(paths)} {how}"
