"""What a script can be seen to give up. Any other edit of it is ordinary code."""

from collections.abc import Iterator, Sequence

from truegreen_core.governance.changes.change import Lost
from truegreen_core.governance.changes.commands import left_out, shortened
from truegreen_core.governance.scripts.commands import Command
from truegreen_core.governance.scripts.programs import Program, program_of

_Work = dict[Command, Program]
_NEVER_FAILS = {"--exit-zero", "--passWithNoTests", "--issues-exit-code=0"}


def script_losses(
    owner: str, before: Sequence[Command], after: Sequence[Command]
) -> Iterator[Lost]:
    """`after` is all that the job's scripts now run, since a command may move between them."""
    old, new = _work(before), _work(after)
    had = {program.name for program in old.values()}
    for command, program in old.items():
        # Of a build or a set-up, only the known checks count, unless nothing at all is left.
        if (
            command in new
            or command.is_masked
            or not (program.family or command.is_in_a_check or not new)
        ):
            continue
        successors = [
            (each, other)
            for each, other in new.items()
            if each.folder == command.folder
            and (
                other.name == program.name or (other.name not in had and _stands_in(other, program))
            )
        ]
        found = [_loss(owner, (command, program), each) for each in successors]
        if not found:
            yield Lost("command", f"{owner} no longer runs {_shown(command)}")
        elif None not in found and found[0]:
            yield found[0]


def _work(commands: Sequence[Command]) -> _Work:
    return {each: program for each in commands if (program := program_of(each.words))}


def _stands_in(new: Program, old: Program) -> bool:
    """One runner or linter for another, or any of them for a script of unknown content."""
    return new.family is not None and old.family in (new.family, None)


def _loss(
    owner: str, before: tuple[Command, Program], after: tuple[Command, Program]
) -> Lost | None:
    (old, was), (new, now) = before, after
    shown = _shown(old)
    if new.is_masked or _NEVER_FAILS.intersection(now.options).difference(was.options):
        return Lost("failure", f"{owner} now passes even if {shown} fails")
    if new.is_guarded and not old.is_guarded:
        return Lost("condition", f"{owner} now runs {shown} only under a condition")
    if option := left_out(_arguments(old, was), _arguments(new, now)):
        return Lost("tests", f"{owner} now leaves part of {shown} out, with {option}")
    is_same = now.name == was.name
    if is_same and (dropped := was.strictness - now.strictness):
        return Lost("failure", f"{owner} now runs {shown} without {shortened(min(dropped))}")
    if not now.covers(was) or (is_same and not now.settings <= was.settings):
        given, had = ({*each.operands, *each.settings} for each in (now, was))
        how = [
            f"{word} {shortened(' '.join(sorted(some)))}"
            for word, some in (("only with", given - had), ("without", had - given))
            if some
        ]
        return Lost("tests", f"{owner} now runs {shortened(now.name)} {', '.join(how)}")
    return None


def _arguments(command: Command, program: Program) -> str:
    """With the values of its variables, through which a runner takes options too."""
    return " ".join([*program.options, *(each.partition("=")[2] for each in command.assignments)])


def _shown(command: Command) -> str:
    return shortened(" ".join(command.words))
