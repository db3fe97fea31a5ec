"""Where one rule of a policy comes from."""

from truegreen_core.model import Frozen


class Origin(Frozen):
    key: str  # such as `mode`, `workflows.ignore` or `checks.unit`
    files: tuple[str, ...]  # the organisation's first. A list or a check can come from several
    is_locked: bool = False
