"""The refusal of a report."""

from truegreen_core.errors import TruegreenError


class UnreadableReportError(TruegreenError):
    """A file that is not a whole report in a known format. The text follows the file's name."""
