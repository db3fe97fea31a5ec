"""Compares the scripts that jobs and checks start at both ends of a change."""

import posixpath
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from truegreen_core.governance.changes.change import DefinitionChange, Lost, whole_file
from truegreen_core.governance.revision import Revision, Revisions, policy_of
from truegreen_core.governance.scripts.files import PACKAGE
from truegreen_core.governance.scripts.losses import script_losses
from truegreen_core.governance.scripts.reach import Read, Scripts
from truegreen_core.governance.scripts.starts import Starts, starts_of
from truegreen_core.verdict.findings import quote


def starts_at_both_ends(revisions: Revisions, workflows: Iterable[str]) -> tuple[Starts, Starts]:
    """With the jobs and checks that the base has gained since. Its policy says what is ignored."""
    paths, ignoring = list(workflows), {"workflows": policy_of(revisions.base_tip).workflows}

    def at(revision: Revision) -> Starts:
        return starts_of(revision, paths, policy_of(revision).model_copy(update=ignoring))

    before, after = at(revisions.merge_base), at(revisions.head)
    for owner, calls in at(revisions.base_tip).items():
        if gained := [call for call in calls if call not in before.get(owner, ())]:
            for starts in (before, after):
                starts[owner] = [*starts.get(owner, ()), *gained]
    return before, after


@dataclass(frozen=True)
class ScriptChange:
    """It reads the `changed` script files, and only those others that a script leads to."""

    starts_before: Starts
    starts_after: Starts
    read_before: Read
    read_after: Read
    changed: Collection[str]

    def losses(self) -> tuple[DefinitionChange, ...]:
        after = Scripts(self.read_after, self._packages)
        if not (lost := list(self._lost(after))):
            return ()
        present = [path for path in sorted(after.files) if self.read_after(path) is not None]
        changed = [path for path in present if path in self.changed]
        to_blame = [path for path in changed if len(changed) == 1 or self._loses_alone(path)]
        return tuple(
            whole_file(path, f"changes what {script} runs", each)
            # An approval is bound to the content of these files.
            for path in to_blame or changed or present or sorted(self.changed)
            for script, each in lost
        )

    def _packages(self) -> list[str]:
        manifests = (path for path in self.changed if posixpath.basename(path) == PACKAGE)
        return sorted(path for path in manifests if self.read_after(path) is not None)

    def _loses_alone(self, path: str) -> bool:
        def read(name: str) -> bytes | None:
            return (self.read_after if name == path else self.read_before)(name)

        return any(self._lost(Scripts(read, self._packages)))

    def _lost(self, after: Scripts) -> Iterator[tuple[str, Lost]]:
        before, told = Scripts(self.read_before, self._packages), set()
        for owner, calls in self.starts_before.items():
            started = self.starts_after.get(owner, [])
            # A job that no longer starts a script has changed, which is judged in its own file.
            kept = [call for call in calls if call.script in {each.script for each in started}]
            now = [
                each for call in dict.fromkeys([*kept, *started]) for each in after.commands(call)
            ]
            for call in kept:
                script = quote(str(call)) + (
                    "" if call.folder == "." else f" in {quote(call.folder)}"
                )
                for lost in script_losses(script, before.commands(call), now):
                    if lost not in told:
                        told.add(lost)
                        yield script, lost
