"""Searching models, and keeping the registry's own."""

from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

from tokenry.client.transport import Resource
from tokenry.contract.keywords import takes
from tokenry.contract.models import ModelEntry, ModelQuery, PricedModel, RegistryModel, entry_name


class Models(Resource):
    """`client.models`. Call it to search. Changing a model needs an admin's key."""

    @takes(ModelQuery)
    def __call__(self, search: str = "", **filters: Any) -> AsyncIterator[PricedModel]:
        """List the registry's models and the published ones whose names hold the `search` words."""
        return self._transport.items(PricedModel, "/models", search=search, **filters)

    @takes(ModelEntry)
    async def put(self, name: str, *, dry_run: bool = False, **options: Any) -> RegistryModel:
        """Create or replace one of the registry's own models. A final `*` covers many names.

        >>> client.models.put("azure/support-bot", like="gpt-4o", discount="0.2").discount
        Decimal('0.2')
        >>> client.models.delete("azure/support-bot")
        """
        query = {"dry_run": dry_run or None}
        response = await self._transport.send("PUT", _path(name), query=query, body=options)
        return self._transport.read(RegistryModel, response)

    async def get(self, name: str) -> RegistryModel:
        """Return one of the registry's own models, as it was put."""
        return await self._transport.get(RegistryModel, _path(name))

    async def delete(self, name: str) -> None:
        """Delete one of the registry's own models."""
        await self._transport.delete(_path(name))


def _path(name: str) -> str:
    return f"/models/{quote(entry_name(name), safe='/@:*')}"
