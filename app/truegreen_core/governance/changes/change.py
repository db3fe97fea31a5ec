"""One change to a definition, described for the person who must approve it."""

from typing import NamedTuple

from truegreen_core.model import Frozen
from truegreen_core.verdict.loss import Loss, LossKind


class Lost(NamedTuple):
    """A `Loss` that has no place yet."""

    kind: LossKind
    text: str


class DefinitionChange(Frozen):
    path: str
    # The keys that lead to the change, such as `jobs.test.if`; empty for the whole file.
    where: str
    description: str
    line: int | None = None
    loss: Loss | None = None  # set where it can be seen to verify less

    def losing(self, lost: Lost | None, job: str | None = None) -> "DefinitionChange":
        if lost is None:
            return self
        loss = Loss(kind=lost.kind, path=self.path, job=job, line=self.line, text=lost.text)
        return self.model_copy(update={"loss": loss})


def whole_file(path: str, description: str, lost: Lost | None = None) -> DefinitionChange:
    return DefinitionChange(path=path, where="", description=description).losing(lost)
