"""A tokenizer service with a persistent vocabulary registry.

These names are imported on first use, so that neither a server nor `--help` pays for the client.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Client", "Tokenizer", "TokenryError"]

if TYPE_CHECKING:
    from tokenry.client.client import Client
    from tokenry.client.tokenizer import Tokenizer
    from tokenry.errors import TokenryError
else:
    _MODULES = {
        "Client": "client.client",
        "Tokenizer": "client.tokenizer",
        "TokenryError": "errors",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'tokenry' has no attribute {name!r}")
        return getattr(import_module(f"tokenry.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]
