"""Prometheus metrics. Every label's values are fixed by the code, never by a request.

With PROMETHEUS_MULTIPROC_DIR set, as the `tokenry` commands set it, each process writes to files
in that folder, and whichever process is scraped adds them up.
"""

import os
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from tokenry.errors import Unavailable
from tokenry.registry import Registry

_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
_REPORT_SECONDS = 1

_Kind = tuple[str, str, int, str, int]  # a method, route, status, operation and bucket of time


@dataclass(slots=True)
class _Totals:
    requests: int = 0
    seconds: float = 0
    tokens: int = 0


class Metrics:
    """Requests are added up in memory, and reported each second and before a scrape.

    Writing each one to the shared files would take a fifth of a short request's time.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._own = own = CollectorRegistry()
        self._requests = Counter(
            "tokenry_requests", "Requests answered", ["method", "route", "status"], registry=own
        )
        self._latency = Histogram(
            "tokenry_request_seconds",
            "Time until the answer begins",
            ["method", "route"],
            buckets=_SECONDS,
            registry=own,
        )
        self._tokens = Counter("tokenry_tokens", "Tokens handled", ["operation"], registry=own)
        self._unreported = defaultdict[_Kind, _Totals](_Totals)
        self._adding = threading.Lock()
        self._cache_events = Counter(
            "tokenry_cache_events",
            "Vocabulary cache look-ups and evictions",
            ["event"],
            registry=own,
        )
        self._cache_entries = Gauge(
            "tokenry_cache_entries", "Entries held", multiprocess_mode="livesum", registry=own
        )
        self._cache_bytes = Gauge(
            "tokenry_cache_bytes", "Bytes held", multiprocess_mode="livesum", registry=own
        )
        self._cache_reported = {"hit": 0, "miss": 0, "eviction": 0}
        self._sampling = threading.Lock()

    def count_request(
        self, method: str, route: str, status: int, seconds: float, operation: str, tokens: int
    ) -> None:
        bucket = bisect_left(_SECONDS, seconds)
        with self._adding:
            totals = self._unreported[method, route, status, operation, bucket]
            totals.requests += 1
            totals.seconds += seconds
            totals.tokens += tokens

    def keep_reporting(self) -> None:
        """A scrape reaches one process, so each process also reports what it holds each second."""
        while True:
            time.sleep(_REPORT_SECONDS)
            self.report()

    def render(self) -> bytes:
        self.report()
        scraped = CollectorRegistry()
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            MultiProcessCollector(scraped)  # type: ignore[no-untyped-call]
        else:
            scraped.register(self._own)
        scraped.register(_Queue(self._registry))
        return generate_latest(scraped)

    def report(self) -> None:
        with self._sampling:
            self._report_requests()
            hits, misses, evictions, entries, size = self._registry.cache.statistics()
            for event, total in {"hit": hits, "miss": misses, "eviction": evictions}.items():
                self._cache_events.labels(event).inc(total - self._cache_reported[event])
                self._cache_reported[event] = total
            self._cache_entries.set(entries)
            self._cache_bytes.set(size)

    def _report_requests(self) -> None:
        with self._adding:
            unreported, self._unreported = self._unreported, defaultdict(_Totals)
        for (method, route, status, operation, bucket), totals in unreported.items():
            self._requests.labels(method, route, status).inc(totals.requests)
            if operation:
                self._tokens.labels(operation).inc(totals.tokens)
            # The library has no public way to add many observations at once.
            latency = self._latency.labels(method, route)
            latency._buckets[bucket].inc(totals.requests)
            latency._sum.inc(totals.seconds)


class _Queue(Collector):
    """The job queue's metrics, read from the database at each scrape."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def collect(self) -> Iterator[Metric]:
        try:
            with self._registry.database.quick_work():
                statistics = self._registry.jobs.statistics()
        except Unavailable:
            statistics = None
        yield GaugeMetricFamily(
            "tokenry_database_up", "Whether the database answered", int(statistics is not None)
        )
        if statistics is None:
            return
        jobs = GaugeMetricFamily("tokenry_jobs", "Jobs on record", labels=["state"])
        for state, count in statistics.jobs.items():
            jobs.add_metric([state], count)
        yield jobs
        yield GaugeMetricFamily(
            "tokenry_queue_depth", "Jobs that wait for a worker", statistics.jobs.get("queued", 0)
        )
        yield GaugeMetricFamily(
            "tokenry_queue_age_seconds",
            "How long the oldest queued job has waited",
            statistics.oldest_queued_seconds or 0,
        )
