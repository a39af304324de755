"""Keywords, checked as a route checks its body."""

from collections.abc import Mapping
from typing import Any

from tokenry.contract.json_form import to_json
from tokenry.validation.schemas import Loaded, load


def checked(kind: type[Loaded], keywords: Mapping[str, Any]) -> Loaded:
    """As in the client, None leaves a keyword unset."""
    return load(
        kind, {name: to_json(value) for name, value in keywords.items() if value is not None}
    )
