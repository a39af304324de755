"""API keys. A secret is shown once; only its hash is stored."""

import hashlib
import logging
import secrets
from datetime import UTC, datetime

from sqlalchemy import select

from tokenry.contract import keys
from tokenry.contract.common import Page
from tokenry.contract.keys import KeyRequest, NewKey
from tokenry.contract.names import quoted
from tokenry.errors import Conflict, InvalidInput, NotFound
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import Key
from tokenry.registry.database.paging import page_by
from tokenry.registry.vocabularies.catalog import Catalog
from tokenry.registry.vocabularies.snapshot import KnownKey, announce_change
from tokenry.settings import Settings

ENVIRONMENT_KEY_NAME = "environment-admin"

_LIVE = Key.revoked_at.is_(None)
# PostgreSQL answers in the session's time zone, where a later time could pass the year 9999.
_LATEST_EXPIRY = datetime(9999, 1, 1, tzinfo=UTC)
_MAX_RATE_LIMIT_LENGTH = 200
_MAX_WINDOW_SECONDS = 366 * 24 * 3600

log = logging.getLogger(__name__)


def hash_secret(secret: str) -> str:
    # A generated secret has 256 random bits, so a slow hash would protect nothing more.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


class Keys:
    def __init__(self, database: Database, catalog: Catalog, settings: Settings) -> None:
        self._database = database
        self._catalog = catalog
        self._admin_key = settings.admin_key.strip()

    def authenticate(self, secret: str) -> KnownKey | None:
        """The key with this secret, unless it was revoked. The caller checks its expiry."""
        hashed = hash_secret(secret)
        known = self._catalog.snapshot().keys.get(hashed)
        return known or self._catalog.refresh().keys.get(hashed)

    def authenticate_cached(self, secret: str) -> KnownKey | None:
        """Look in memory alone. After None, call `authenticate`: the key may be new."""
        snapshot = self._catalog.snapshot_cached()
        return snapshot.keys.get(hash_secret(secret)) if snapshot else None

    def is_open(self) -> bool:
        """Whether there has never been a key."""
        return not (self._admin_key or self._catalog.snapshot().has_had_key)

    def create(self, request: KeyRequest, by: str | None = None) -> NewKey:
        name, expires_at, rate_limit = request.name, request.expires_at, request.rate_limit
        if expires_at is not None:
            expires_at = _checked_expiry(expires_at)
        if rate_limit is not None:
            rate_limit = _checked_rate_limit(rate_limit)
        secret = f"tkr_{secrets.token_hex(32)}"
        with self._database.write() as session:
            taken = name and session.scalar(select(Key.id).where(_LIVE, Key.name == name))
            if taken or name == ENVIRONMENT_KEY_NAME:
                raise Conflict(
                    "key_exists",
                    f"The key name '{name}' is taken. Choose another.",
                    "/name",
                    value=name,
                )
            key = _add(session, request.role, name, secret, by)
            key.expires_at, key.rate_limit = expires_at, rate_limit
        self._catalog.catch_up()
        return NewKey.of(key, key=secret)

    def install_admin_key(self) -> None:
        """Stores TOKENRY_ADMIN_KEY in place of its earlier value. A revoked one stays revoked."""
        if not self._admin_key:
            return
        same = select(Key).where(Key.secret_hash == hash_secret(self._admin_key))
        with self._database.write() as session:
            if known := session.scalar(same):
                if known.revoked_at:
                    log.warning("TOKENRY_ADMIN_KEY holds a revoked key. Give it a new value.")
                return
            earlier = select(Key).where(_LIVE, Key.name == ENVIRONMENT_KEY_NAME)
            for key in session.scalars(earlier).all():
                _revoke(session, key)
            _add(session, "admin", ENVIRONMENT_KEY_NAME, self._admin_key, None)

    def page(self, limit: int, cursor: str | None = None) -> Page[keys.Key]:
        with self._database.read() as session:
            live = select(Key).where(_LIVE)
            return page_by(session, live, Key.name, limit, cursor).map(keys.Key.of)

    def revoke(self, id_or_name: str) -> Key:
        with self._database.write() as session:
            live = select(Key).where(_LIVE)
            key = session.scalar(live.where(Key.id == id_or_name)) or session.scalar(
                live.where(Key.name == id_or_name)
            )
            if key is None:
                # What was sent may be a secret, pasted in the wrong place.
                raise NotFound("unknown_key", "No key has that id or name. List the keys to see.")
            _revoke(session, key)
        self._catalog.catch_up()
        return key


def _add(session: Transaction, role: str, name: str | None, secret: str, by: str | None) -> Key:
    key_id = secrets.token_hex(6)
    key = Key(
        id=key_id,
        name=name or f"{role}-{key_id}",
        role=role,
        secret_hash=hash_secret(secret),
        created_at=session.now,
        created_by=by,
    )
    session.add(key)
    announce_change(session, key)
    return key


def _revoke(session: Transaction, key: Key) -> None:
    key.revoked_at = session.now
    announce_change(session, key)


def _checked_expiry(given: datetime) -> datetime:
    moment = given if given.tzinfo else given.replace(tzinfo=UTC)
    if not datetime.now(UTC) < moment < _LATEST_EXPIRY:
        raise InvalidInput(
            "invalid_expiry",
            f"A key must expire in the future and before the year 9999, not at "
            f"{moment.isoformat()}. Leave the expiry out for a key that never expires.",
            "/expires_at",
            value=moment.isoformat(),
        )
    return moment.astimezone(UTC)


def _checked_rate_limit(text: str) -> str:
    from limits import parse_many  # slow to import, and workers never need it

    try:
        limits = parse_many(text) if len(text) <= _MAX_RATE_LIMIT_LENGTH else []
    except ValueError:
        limits = []
    if not limits or any(
        limit.amount < 1 or limit.get_expiry() > _MAX_WINDOW_SECONDS for limit in limits
    ):
        raise InvalidInput(
            "invalid_rate_limit",
            "A rate limit reads like 100/second or 100/second;20000/hour, and allows at least "
            f"one request in a window of at most a year. {quoted(text)} does not.",
            "/rate_limit",
            value=text[:_MAX_RATE_LIMIT_LENGTH],
        )
    return text.strip()
