"""API keys. A secret is shown once; only its hash is stored."""

import hashlib
import logging
import secrets
from dataclasses import asdict, replace
from datetime import UTC, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from tokenry.access import SERVER, Scope, acting_as
from tokenry.contract import keys
from tokenry.contract.common import Page
from tokenry.contract.keys import KeyRequest, NewKey
from tokenry.contract.names import quoted
from tokenry.errors import Conflict, InvalidInput, NotFound
from tokenry.object_store.locations import parse_location
from tokenry.object_store.patterns import Pattern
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
    # A secret is long and random, so a slow hash would protect nothing more.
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

    def create(
        self, request: KeyRequest, by: str | None = None, *, dry_run: bool = False
    ) -> NewKey:
        """Make a key. With the name and secret of a live one, replace all else of that one."""
        name, expires_at, rate_limit = request.name, request.expires_at, request.rate_limit
        if expires_at is not None:
            expires_at = _checked_expiry(expires_at)
        if rate_limit is not None:
            rate_limit = _checked_rate_limit(rate_limit)
        scope = Scope.of(replace(request, storage=[*map(_checked_folder, request.storage or ())]))
        secret = request.secret or f"tkr_{secrets.token_hex(32)}"
        same = select(Key).where(_LIVE, Key.name == name, Key.secret_hash == hash_secret(secret))
        with self._database.write(dry_run=dry_run) as session:
            key = session.scalar(same) if name != ENVIRONMENT_KEY_NAME else None
            if key is None:
                _refuse_if_taken(session, name, secret)
                key = _new(session, request.role, name, secret, by)
            key.role, key.scope = request.role, scope
            key.expires_at, key.rate_limit = expires_at, rate_limit
            if key not in session or session.is_modified(key):
                _save(session, key)
        self._catalog.catch_up()
        return NewKey.of(key, **scope_fields(scope), key=secret)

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
            _save(session, _new(session, "admin", ENVIRONMENT_KEY_NAME, self._admin_key, None))

    def page(self, limit: int, cursor: str | None = None) -> Page[keys.Key]:
        with self._database.read() as session:
            live = select(Key).where(_LIVE)
            page = page_by(session, live, Key.name, limit, cursor)
        return page.map(lambda key: keys.Key.of(key, **scope_fields(key.scope)))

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


def scope_fields(scope: Scope | None) -> dict[str, list[str]]:
    return {name: list(each) for name, each in asdict(scope).items()} if scope else {}


def _refuse_if_taken(session: Session, name: str | None, secret: str) -> None:
    with acting_as(SERVER):
        namesake = session.scalar(select(Key.id).where(_LIVE, Key.name == name))
        holder = session.scalar(select(Key.id).filter_by(secret_hash=hash_secret(secret)))
    if namesake or name == ENVIRONMENT_KEY_NAME:
        detail = f"The key name '{name}' is taken. Choose another, or revoke that key first."
        raise Conflict("key_exists", detail, "/name", value=name)
    if holder:
        detail = "Another key has this secret, or had it until it was revoked. Make a new one."
        raise Conflict("secret_used", detail, "/secret")


def _new(session: Transaction, role: str, name: str | None, secret: str, by: str | None) -> Key:
    key_id = secrets.token_hex(6)
    return Key(
        id=key_id,
        name=name or f"{role}-{key_id}",
        role=role,
        secret_hash=hash_secret(secret),
        created_at=session.now,
        created_by=by,
    )


def _save(session: Transaction, key: Key) -> None:
    session.add(key)
    announce_change(session, key)


def _revoke(session: Transaction, key: Key) -> None:
    key.revoked_at = session.now
    announce_change(session, key)


def _checked_folder(url: str) -> str:
    folder = parse_location(url, "/storage")
    if Pattern(folder).has_wildcard:
        detail = "`storage` lists folders, with no wildcard. Each covers all that is under it."
        raise InvalidInput("bad_location", detail, "/storage")
    return folder.url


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
