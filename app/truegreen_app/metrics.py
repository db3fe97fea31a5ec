"""What `/metrics` reports. Every label has few values, and none names a repository or a person."""

import heapq
import threading
from collections.abc import Iterator

from cachetools import TTLCache
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from truegreen_app.github.wire import Call

SHOWN_INSTALLATIONS = 20
_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)


class Metrics:
    """Each service has a registry of its own, so that one process can start several in turn."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.webhooks = self._counter("webhooks", "Deliveries, by HTTP status.", "status")
        self.redeliveries = self._counter("redeliveries", "Deliveries asked for again.")
        self.throttled = self._counter("throttled", "Requests refused with 429.", "limit")
        self.jobs = self._counter("jobs", "Finished jobs.", "kind", "outcome")
        self.verdicts = self._counter("verdicts", "Verdicts that differ from the last.", "state")
        self._calls = self._counter("github_calls", "Requests to GitHub.", "method", "status")
        self.job_seconds = self._histogram("job_seconds", "How long a job ran.", "kind")
        self.time_to_verdict = self._histogram(
            "time_to_verdict_seconds", "From what prompted a new verdict to its check run.", "state"
        )
        self._remaining = _RemainingLimits()
        self.registry.register(self._remaining)

    def observe_call(self, call: Call) -> None:
        self._calls.labels(call.method, call.status or "none").inc()
        if call.installation_id and call.remaining is not None:
            self._remaining.note(call.installation_id, call.remaining)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"truegreen_{name}", meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(
            f"truegreen_{name}", meaning, labels, buckets=_SECONDS, registry=self.registry
        )


class _RemainingLimits(Collector):
    """A public App has any number of installations, so only those with the least left are shown."""

    def __init__(self) -> None:
        self._latest: TTLCache[int, int] = TTLCache(10_000, 3600)  # the limit resets hourly
        self._lock = threading.Lock()

    def note(self, installation_id: int, remaining: int) -> None:
        with self._lock:
            self._latest[installation_id] = remaining

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily(
            "truegreen_github_rate_limit_remaining",
            "What is left of an installation's hourly rate limit.",
            labels=["installation"],
        )
        with self._lock, self._latest.timer:  # so that none expires between its key and its value
            latest = [(left, installation) for installation, left in self._latest.items()]
        for left, installation in heapq.nsmallest(SHOWN_INSTALLATIONS, latest):
            family.add_metric([str(installation)], left)
        yield family
