"""Time that a scenario can move forward."""

from datetime import UTC, datetime, timedelta


class Clock:
    """Real time plus an offset."""

    def __init__(self) -> None:
        self._offset = timedelta()

    def now(self) -> datetime:
        return datetime.now(UTC) + self._offset

    def advance(self, seconds: float) -> None:
        self._offset += timedelta(seconds=seconds)

    def stamp(self, after_seconds: float = 0) -> str:
        """A time as GitHub writes it: in whole seconds, so two events can tie."""
        return stamp(self.now() + timedelta(seconds=after_seconds))


def stamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
