"""Authentication, roles and the rate limit."""

import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple
from wsgiref.types import WSGIEnvironment

from tokenry.access import Author, Scope, actor
from tokenry.api.http.problems import Unauthorized
from tokenry.api.http.rate_limit import RateLimit
from tokenry.errors import Forbidden, Unavailable
from tokenry.registry import Registry
from tokenry.registry.vocabularies.snapshot import KnownKey

Role = Literal["public", "reader", "writer", "admin"]

# In the WSGI environment once the caller is known, so that a refusal's log line names the key too.
CALLER = "tokenry.caller"

_COUNTED = "tokenry.counted"  # in the WSGI environment once the rate limit has let the request in
_KEY = "tokenry.key"  # likewise once `recognize` has found it

_RANKS = {"public": 0, "reader": 1, "writer": 2, "admin": 3}
# Under these paths, the key may come in the header that the provider's own clients use.
_KEY_HEADERS = {"/compat/anthropic/": "HTTP_X_API_KEY", "/compat/gemini/": "HTTP_X_GOOG_API_KEY"}
_LOOPBACK = r"(?:::ffff:)?127(?:\.\d{1,3}){3}|::1"
_LOOPBACK_PEER = re.compile(_LOOPBACK)
_LOOPBACK_HOST = re.compile(rf"(?:localhost|{_LOOPBACK}|\[::1\])(?::\d+)?", re.IGNORECASE)


class Caller(NamedTuple):
    name: str | None  # of the key; None on an open server
    role: str
    account: str = "open"  # what the rate limit counts by: the key's id
    expires_at: datetime | None = None
    rate_limit: str | None = None  # the key's own
    scope: Scope | None = None

    def require(self, role: Role) -> None:
        if _RANKS[self.role] < _RANKS[role]:
            raise Forbidden(
                "role_required", f"This needs a key with the role {role}; yours has {self.role}."
            )


_LOCAL_USER = Caller(None, "admin")
_ANYONE = Author(None, Scope())


class Gate:
    def __init__(self, registry: Registry, rate_limit: RateLimit) -> None:
        self._keys = registry.keys
        self._catalog = registry.catalog
        self._rate_limit = rate_limit

    def admit(self, environ: WSGIEnvironment, role: Role) -> None:
        """Raise unless the request is allowed. Each request counts once against the rate limit.

        The caller is this thread's actor until the next request, so also while an answer streams.
        """
        if role == "public":
            actor.set(_ANYONE)
            self._admit_anyone(environ)
            return
        if _COUNTED not in environ:
            caller = environ[CALLER] = self._identify(environ)
            if caller.expires_at and caller.expires_at <= datetime.now(UTC):
                raise Unauthorized(
                    "key_expired",
                    f"This key expired at {caller.expires_at:%Y-%m-%dT%H:%M:%SZ}. "
                    "An admin can make another with `tokenry keys create`.",
                )
            self._rate_limit.spend(caller.account, caller.rate_limit)
            environ[_COUNTED] = True
        actor.set(environ[CALLER])
        environ[CALLER].require(role)

    def recognize(self, environ: WSGIEnvironment) -> bool:
        """Say whether `admit` can decide without the database or Redis."""
        if secret := _sent_key(environ):
            key = environ[_KEY] = self._keys.authenticate_cached(secret)
            return key is not None and not self._rate_limit.uses_redis(key.rate_limit)
        return self._catalog.snapshot_cached() is not None and not self._rate_limit.uses_redis(None)

    def _admit_anyone(self, environ: WSGIEnvironment) -> None:
        """For public routes. Other sites may link to the console, and an outage
        of the database must not fail /healthz."""
        if refusal := _foreign_page(environ):
            try:
                if self._keys.is_open():
                    raise refusal
            except Unavailable:
                pass

    def _identify(self, environ: WSGIEnvironment) -> Caller:
        if key := environ.get(_KEY):
            return _holder_of(key)
        secret = _sent_key(environ)
        if secret and (key := self._keys.authenticate(secret)):
            return _holder_of(key)
        if self._keys.is_open() and _LOOPBACK_PEER.fullmatch(environ.get("REMOTE_ADDR", "")):
            if refusal := _foreign_page(environ) or _foreign_fetch(environ):
                raise refusal
            return _LOCAL_USER
        if secret:
            raise Unauthorized("invalid_key", "This key is not known, or has been revoked.")
        raise Unauthorized(
            "key_required",
            "Send a key as `Authorization: Bearer <key>`. `tokenry keys create` makes one.",
        )


def _holder_of(key: KnownKey) -> Caller:
    return Caller(key.name, key.role, key.id, key.expires_at, key.rate_limit, key.scope)


def admission_of(environ: WSGIEnvironment) -> WSGIEnvironment:
    """What lets a request that was admitted start again, and not be counted twice."""
    return {key: environ[key] for key in (CALLER, _COUNTED) if key in environ}


def _sent_key(environ: WSGIEnvironment) -> str:
    scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        return str(secret).strip()
    path = environ.get("PATH_INFO", "")
    if path.startswith("/compat/"):
        for prefix, header in _KEY_HEADERS.items():
            if path.startswith(prefix):
                return str(environ.get(header, "")).strip()
    return ""


def _foreign_page(environ: WSGIEnvironment) -> Forbidden | None:
    """Detect another site's page. After DNS rebinding it still sends its own name as Host."""
    host = environ.get("HTTP_HOST", "localhost")
    if not _LOOPBACK_HOST.fullmatch(host):
        return Forbidden(
            "foreign_host",
            "A server with no keys answers only to localhost, 127.0.0.1 and [::1]. "
            "To reach it by another name, make a key with `tokenry keys create`.",
        )
    origin = environ.get("HTTP_ORIGIN")
    return _cross_site() if origin and origin.partition("://")[2] != host else None


def _foreign_fetch(environ: WSGIEnvironment) -> Forbidden | None:
    """Detect another site's images, scripts and links, which send no Origin."""
    own = environ.get("HTTP_SEC_FETCH_SITE", "none") in ("none", "same-origin")
    return None if own else _cross_site()


def _cross_site() -> Forbidden:
    return Forbidden(
        "cross_site_request", "A server with no keys refuses requests that other web pages make."
    )
