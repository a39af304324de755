"""A tokenizer service with a persistent vocabulary registry.

These names are imported on first use, so that neither a server nor `--help` pays for the client.
Their types are in __init__.pyi.
"""

from importlib import import_module
from importlib.util import find_spec

_CLIENT = {
    "AsyncClient": "client.client",
    "AsyncJob": "client.jobs",
    "Client": "client.blocking",
    "Job": "client.jobs",
    "TokenryError": "errors",
}
# The light distribution lacks these.
_LIBRARY = {"Tokenizer": "library.tokenizer", "train": "library.training"}
_MODULES = _CLIENT | _LIBRARY if find_spec("tokenry.library") else _CLIENT

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return getattr(import_module(f"tokenry.{_MODULES[name]}"), name)
    if name in _LIBRARY:
        raise ImportError(
            "Tokenizing in process needs the full install, and this is tokenry-client. Uninstall "
            "it and install tokenry, or ask the server, as with `client.encode`."
        )
    raise AttributeError(f"module 'tokenry' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
