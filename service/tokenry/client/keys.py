"""Making, listing and revoking API keys."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

from tokenry.client.transport import Resource, path_of
from tokenry.contract.keys import Caller, Key, KeyRequest, NewKey, Role
from tokenry.contract.keywords import takes


class Keys(Resource):
    """`client.keys`. All but `current` need an admin's key, unless the server is open."""

    @takes(KeyRequest)
    async def create(
        self, role: Role, name: str | None = None, *, dry_run: bool = False, **options: Any
    ) -> NewKey:
        """Make a key. Its secret is in the result's `key`, and is never shown again.

        From `expires_at` on, the key is refused. A `datetime` with no time zone is local time,
        as elsewhere in Python; a string is ISO 8601, and in UTC unless it has an offset.
        `rate_limit`, such as "100/second", takes the place of the server's limit for this key.
        `names`, `uses` and `storage` are lists that give it a scope, and `secret` is your own.

        The first key makes an open server require keys for good, so make that one an admin's.
        """
        expires_at = options.get("expires_at")
        if isinstance(expires_at, datetime) and expires_at.tzinfo is None:
            options["expires_at"] = expires_at.astimezone()
        body = {"role": role, "name": name, **options}
        response = await self._transport.send(
            "POST", "/keys", query={"dry_run": dry_run or None}, body=body, repeatable=False
        )
        return self._transport.read(NewKey, response)

    def list(self) -> AsyncIterator[Key]:
        """Iterate over the keys that have not been revoked, by name, without their secrets."""
        return self._transport.items(Key, "/keys")

    async def current(self) -> Caller:
        """Return the name, role, scope, expiry and rate limit of this client's own key.

        >>> client.keys.current().role
        'admin'
        """
        return await self._transport.get(Caller, "/keys/self")

    async def revoke(self, id_or_name: str) -> None:
        """Revoke a key. Every server process refuses it within a second."""
        await self._transport.delete(path_of("/keys/{}", id_or_name))
