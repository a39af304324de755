"""Requests per key, counted in Redis where there is one, and otherwise by this server."""

import logging
import math
import sqlite3
import time
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

import limits
from limits.storage import RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from tokenry.api.http.problems import RateLimited
from tokenry.errors import InvalidInput
from tokenry.registry.redis_url import RedisUrl
from tokenry.settings import Settings

_REDIS_TIMEOUT_SECONDS = 0.5
_REDIS_RETRY_SECONDS = 5
_LOCK_TIMEOUT_SECONDS = 0.25

_CREATE_WINDOWS = "CREATE TABLE IF NOT EXISTS windows (name PRIMARY KEY, ends, requests)"
_COUNT_REQUEST = """
    INSERT INTO windows VALUES (:name, :now + :seconds, 1)
    ON CONFLICT (name) DO UPDATE SET
        ends = CASE WHEN ends > :now THEN ends ELSE excluded.ends END,
        requests = CASE WHEN ends > :now THEN requests + 1 ELSE 1 END
    RETURNING ends, requests
"""

logger = logging.getLogger(__name__)


class RateLimit:
    """While Redis is unreachable each server counts by itself, so no request fails for that."""

    def __init__(self, settings: Settings, scratch: Path | None = None) -> None:
        """`scratch` is a folder that the server's processes share."""
        self._default = settings.rate_limit
        self._local = _LocalWindows(scratch)
        self._shared: FixedWindowRateLimiter | None = None
        self._retry_redis_at = 0.0
        if settings.broker_url:
            self._shared = FixedWindowRateLimiter(_redis_storage(settings.broker_url))

    def uses_redis(self, own_limit: str | None) -> bool:
        return self._shared is not None and bool(own_limit or self._default)

    def spend(self, account: str, own_limit: str | None) -> None:
        """Count one request, or raise. A key's own limit takes the place of the server's."""
        if not (own_limit or self._default):
            return
        for limit in parse_rate_limit(own_limit or self._default):
            if full_until := self._count(limit, account):
                source = "its own `rate_limit`" if own_limit else "TOKENRY_RATE_LIMIT"
                wait = max(1, math.ceil(full_until - time.time()))
                raise RateLimited(f"{limit} ({source})", wait)

    def _count(self, limit: limits.RateLimitItem, account: str) -> float | None:
        """Count a request. If its window is full, return the time at which that ends."""
        if self._shared and time.monotonic() >= self._retry_redis_at:
            try:
                if self._shared.hit(limit, account):
                    return None
                return self._shared.get_window_stats(limit, account).reset_time
            except RedisError:
                self._retry_redis_at = time.monotonic() + _REDIS_RETRY_SECONDS
                logger.warning("Redis is unreachable, so this server counts requests by itself")
        return self._local.count(limit, account)


class _LocalWindows:
    """Fixed windows in a file that a server's processes share, so that together they keep to a
    limit. The `limits` library can share counts only through another server."""

    def __init__(self, scratch: Path | None) -> None:
        self._path = scratch / "rate-limits.sqlite3" if scratch else ":memory:"
        self._lock = Lock()

    def count(self, limit: limits.RateLimitItem, account: str) -> float | None:
        window = {"name": limit.key_for(account), "now": time.time(), "seconds": limit.get_expiry()}
        try:
            with self._lock:
                [(ends, requests)] = self._connection.execute(_COUNT_REQUEST, window)
        except sqlite3.OperationalError:  # the folder is full, or a frozen process holds the lock
            logger.warning("A request could not be counted against its rate limit")
            return None
        return float(ends) if requests > limit.amount else None

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, _LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("PRAGMA journal_mode = TRUNCATE")
        connection.execute(_CREATE_WINDOWS)
        return connection


@lru_cache(maxsize=1024)
def parse_rate_limit(text: str) -> list[limits.RateLimitItem]:
    try:
        return limits.parse_many(text)
    except ValueError:
        raise InvalidInput(
            "bad_setting", f"TOKENRY_RATE_LIMIT must read like 100/second, not {text!r}."
        ) from None


def _redis_storage(url: str) -> RedisStorage:
    pool = RedisUrl.read(url).connection_pool(
        socket_timeout=_REDIS_TIMEOUT_SECONDS,
        socket_connect_timeout=_REDIS_TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
    )
    return RedisStorage("redis://", connection_pool=pool, key_prefix="tokenry-rate")
