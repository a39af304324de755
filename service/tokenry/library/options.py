"""Keywords, checked as a route checks its body."""

from collections.abc import Mapping
from typing import Any

from tokenry.contract.declaring import invalid
from tokenry.contract.json_form import to_json
from tokenry.validation.schemas import Loaded, load


def checked(kind: type[Loaded], keywords: Mapping[str, Any]) -> Loaded:
    """As in the client, None leaves a keyword unset."""
    given = {}
    for name, value in keywords.items():
        try:
            if value is not None:
                given[name] = to_json(value)
        except (AttributeError, RecursionError):
            raise invalid(
                name, f"{name}: Must be made of lists, dicts, texts and numbers."
            ) from None
    return load(kind, given)
