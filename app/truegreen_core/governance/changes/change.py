"""One change to a definition, described for the person who must approve it."""

from truegreen_core.model import Frozen


class DefinitionChange(Frozen):
    path: str
    # The keys that lead to the change, such as `jobs.test.if`; empty for the whole file.
    where: str
    description: str
    line: int | None = None
    is_loss: bool = False  # it can be seen to verify less
