from collections.abc import Iterator
from typing import Literal

from tokenry.client.results.registry import Caller, Key, NewKey
from tokenry.client.transport import Transport, path_of


class Keys:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def create(self, role: Literal["reader", "writer", "admin"], name: str | None = None) -> NewKey:
        """The secret is in `key`, and is never shown again."""
        body = {"role": role, "name": name}
        response = self._transport.send("POST", "/keys", body=body, repeatable=False)
        return self._transport.read(NewKey, response)

    def list(self) -> Iterator[Key]:
        return self._transport.items(Key, "/keys")

    def current(self) -> Caller:
        """The name and role of this client's own key."""
        return self._transport.get(Caller, "/keys/self")

    def revoke(self, id_or_name: str) -> None:
        self._transport.delete(path_of("/keys/{}", id_or_name))
