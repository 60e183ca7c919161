"""The service's Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    """The metrics of one service, in a `registry` that is separate from the host process's."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = Counter("mmee_requests", "Finished requests.", ["route", "status_code"], registry=self.registry)
        self.request_duration = Histogram(
            "mmee_request_duration_seconds",
            "Time from a request's headers to the end of its response.",
            ["route"],
            buckets=(0.01, 0.05, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 180),
            registry=self.registry,
        )
        self.articles = Counter(
            "mmee_articles", "Extracted articles, by the result's status.", ["status"], registry=self.registry
        )
        self.pending_articles = Gauge(
            "mmee_pending_articles", "Articles that were admitted and have no response yet.", registry=self.registry
        )
        self.queued_articles = Gauge(
            "mmee_queued_articles", "Pending articles that wait for the next batch.", registry=self.registry
        )
        self.batch_size = Histogram(
            "mmee_batch_size",
            "Articles in each call of the extractor.",
            buckets=(1, 2, 4, 8, 16, 32, 64),
            registry=self.registry,
        )
