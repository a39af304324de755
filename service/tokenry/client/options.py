"""The keywords that methods pass on to the server, whose defaults apply to any left out."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

Json = Mapping[str, Any]
Documents = Sequence[str | Json]


class SpecialOptions(TypedDict, total=False):
    parse_special: bool
    add_special: bool
