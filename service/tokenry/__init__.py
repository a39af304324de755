"""A tokenizer service with a persistent vocabulary registry.

These names are imported on first use, so that neither a server nor `--help` pays for the client.
Their types are in __init__.pyi.
"""

from importlib import import_module

_MODULES = {
    "AsyncClient": "client.client",
    "AsyncJob": "client.jobs",
    "Client": "client.blocking",
    "Job": "client.jobs",
    "Tokenizer": "client.tokenizer",
    "TokenryError": "errors",
}

__all__ = [*_MODULES]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'tokenry' has no attribute {name!r}")
    return getattr(import_module(f"tokenry.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
