"""Compares GitHub's lists with what webhooks have shown. `RunReader` does so for runs and jobs."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from truegreen_app.gather.stored_state import ListUpdate
from truegreen_app.github.pulls import Review
from truegreen_core.facts.runs import ExternalCheck


class LagDetector:
    """Serves one evaluation. `api_lags` says afterwards whether a list has more to show."""

    def __init__(self, updates: Iterable[ListUpdate], now: datetime, grace: timedelta) -> None:
        self.api_lags = False
        self._updates = tuple(updates)
        self._since = now - grace

    def compare_reviews(self, number: int, reviews: Iterable[Review]) -> None:
        listed = {review.id: review.state for review in reviews}
        for update in self._of("reviews", str(number), however_old=True):
            if update.entry in listed:  # A dismissal is final, so no time excuses this.
                self.api_lags |= update.state == "DISMISSED" != listed[update.entry]
            else:
                self.api_lags |= update.announced_at > self._since

    def compare_checks(self, listing: str, head_sha: str, checks: Iterable[ExternalCheck]) -> None:
        listed = {check.id: check.conclusion for check in checks}
        self.api_lags |= any(
            update.entry not in listed or update.state not in ("", listed[update.entry])
            for update in self._of(listing, head_sha)
        )

    def compare_base_change(self, number: int, changed_at: datetime | None) -> None:
        self.api_lags |= any(
            changed_at is None or changed_at < datetime.fromisoformat(update.state)
            for update in self._of("timeline", str(number))
        )

    def compare_tip(self, branch: str, tip: str) -> None:
        self.api_lags |= any(update.state == tip for update in self._of("refs", branch))

    def _of(self, listing: str, scope: str, *, however_old: bool = False) -> list[ListUpdate]:
        """After the grace period the list is believed: a later webhook may have been lost."""
        return [
            update
            for update in self._updates
            if (update.listing, update.scope) == (listing, scope)
            and (however_old or update.announced_at > self._since)
        ]
