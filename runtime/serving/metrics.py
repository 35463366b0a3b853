"""The Prometheus metrics of the service."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("ave_requests", "Finished requests.", ["path", "status"], registry=registry)
        self.seconds = Histogram(
            "ave_request_seconds", "The time of successful requests.", ["path"], buckets=_SECONDS, registry=registry
        )
        self.texts = Counter("ave_texts", "Texts and questions that were answered.", registry=registry)
        self.admitted = Gauge(
            "ave_admitted_requests", "Requests being received, queued or worked on.", registry=registry
        )
        self.queued_work = Gauge("ave_queued_work", "Unfinished work, in characters to read.", registry=registry)
