"""What `/metrics` reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from truegreen_app.github.wire import Call


class Metrics:
    """Each service has a registry of its own, so that one process can start several in turn."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.webhooks = self._counter("webhooks", "Deliveries, by HTTP status.", "status")
        self.jobs = self._counter("jobs", "Finished jobs.", "kind", "outcome")
        self.verdicts = self._counter("verdicts", "Verdicts that differ from the last.", "state")
        self._calls = self._counter("github_calls", "Requests to GitHub.", "method", "status")
        self.job_seconds = Histogram(
            "truegreen_job_seconds", "How long a job ran.", ["kind"], registry=self.registry
        )
        self._remaining = Gauge(
            "truegreen_github_rate_limit_remaining",
            "What is left of an installation's hourly rate limit.",
            ["installation"],
            registry=self.registry,
        )

    def observe_call(self, call: Call) -> None:
        self._calls.labels(call.method, call.status or "none").inc()
        if call.installation_id and call.remaining is not None:
            self._remaining.labels(call.installation_id).set(call.remaining)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"truegreen_{name}", meaning, labels, registry=self.registry)
