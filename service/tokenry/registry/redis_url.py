"""Reads TOKENRY_BROKER_URL in one way, Celery's, for both the broker and the rate limiter."""

import ssl
from contextlib import suppress
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import kombu
from kombu.utils.url import url_to_parts

from tokenry.contract.names import quoted
from tokenry.errors import InvalidInput
from tokenry.registry.names import suggestion

if TYPE_CHECKING:
    import redis  # slow to import, and the embedded stack never needs it

_EXAMPLE = "look like redis://host:6379/0. Leave it unset for the embedded broker."
_TIMEOUT_SECONDS = 1
_PATH_OPTIONS = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")


@dataclass(frozen=True, repr=False)
class RedisUrl:
    address: dict[str, Any]  # the keywords of a redis-py connection
    tls: dict[str, Any]  # empty without TLS

    @classmethod
    def read(cls, url: str) -> Self:
        """Raises `InvalidInput`, which never quotes a value: any of them may be the password."""
        try:
            return cls._read(url)
        except KeyError:
            raise _refusal("have ssl_cert_reqs=required, or none.") from None
        except (ValueError, TypeError):
            raise _refusal(_EXAMPLE) from None

    @classmethod
    def _read(cls, url: str) -> Self:
        parts = url_to_parts(url.partition(";")[0])  # what follows a `;` is Celery's fallback
        if parts.scheme == "redis+socket":
            login = {"username": parts.username, "password": parts.password}
            database = int(parts.query.get("virtual_host", 0))
            return cls({"path": f"/{parts.path}", "db": database, **login}, {})
        if "sentinel" in parts.scheme or "cluster" in parts.scheme:
            raise _unsupported("Sentinel" if "sentinel" in parts.scheme else "Cluster")
        if parts.scheme not in ("redis", "rediss"):
            raise _refusal(_EXAMPLE)
        _check_options(parts.query)

        # With no TLS option Celery would accept any certificate. With one, redis-py verifies the
        # certificate and the host name unless it is told not to.
        is_bare = parts.scheme == "rediss" and not parts.query.keys() & _tls_options()
        read = kombu.Connection(url, ssl=is_bare and {"ssl_cert_reqs": ssl.CERT_REQUIRED})
        address = {
            "host": read.hostname or "127.0.0.1",
            "port": read.port or 6379,
            "db": int((read.virtual_host or "").strip("/") or 0),
            "username": read.userid,
            "password": read.password,
        }
        return cls(address, read.ssl or {})

    def connection_pool(self, **options: Any) -> "redis.ConnectionPool":
        import redis

        kind: Any = redis.SSLConnection if self.tls else redis.Connection
        if "path" in self.address:
            kind = redis.UnixDomainSocketConnection
        return redis.ConnectionPool(connection_class=kind, **self.address, **self.tls, **options)


def refuse_cluster_or_sentinel(url: str) -> None:
    """Ask the server what it is. One that is down, or does not say, may still come to work."""
    import redis

    pool = RedisUrl.read(url).connection_pool(
        socket_timeout=_TIMEOUT_SECONDS, socket_connect_timeout=_TIMEOUT_SECONDS
    )
    pool.connection_kwargs["db"] = 0  # neither kind lets a client select another
    with suppress(redis.RedisError), redis.Redis.from_pool(pool) as client:
        server = client.info("server")
        mode = server.get("redis_mode") or server.get("server_mode")  # the second is Valkey's
        if mode in ("cluster", "sentinel"):
            raise _unsupported(mode.title())


def _tls_options() -> list[str]:
    import redis

    return [name for name in signature(redis.SSLConnection).parameters if name[:4] == "ssl_"]


def _check_options(query: dict[str, str]) -> None:
    known = [*_tls_options(), "virtual_host"]
    for name, value in query.items():
        if name not in known:
            raise _refusal(
                f"have only TLS options, and {quoted(name)} is none.{suggestion(name, known)}"
            )
        if name in _PATH_OPTIONS and not Path(value).exists():
            raise _refusal(f"give a path that exists as its {name}.")


def _unsupported(kind: str) -> InvalidInput:
    return _refusal(
        f"name one Redis server, as redis://host:6379/0. Redis {kind} is not supported. Jobs are "
        "kept in the database, so a server with no replica loses nothing when it is replaced."
    )


def _refusal(requirement: str) -> InvalidInput:
    return InvalidInput(
        "bad_setting", f"TOKENRY_BROKER_URL must {requirement}", setting="TOKENRY_BROKER_URL"
    )
