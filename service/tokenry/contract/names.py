"""The rules for names of corpora, vocabularies, aliases and keys."""

import re
from typing import Annotated

from tokenry.contract.declaring import Details
from tokenry.errors import InvalidInput

# The Hub's clients refuse "..", "--" and a final ".git".
_REFUSED = r"(?!.*(?:\.\.|--|\.git$))"
NAME_PATTERN = rf"^{_REFUSED}[a-z0-9](?:[a-z0-9._-]{{0,62}}[a-z0-9])?$"
ALIAS_PATTERN = rf"^{_REFUSED}[a-z](?:[a-z0-9._-]{{0,62}}[a-z0-9])?$"
RESERVED_ALIASES = ("latest", "main")
MAX_NAME_LENGTH = 64


def check_name(name: str, pointer: str | None = None) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(
            "invalid_name",
            f"{quoted(name)} cannot be a name. Use up to 64 of a-z, 0-9, '.', '_' and '-', "
            "starting and ending with a letter or digit, with no '..', '--' or final '.git'.",
            pointer,
        )


def check_alias(alias: str) -> None:
    if alias in RESERVED_ALIASES:
        raise InvalidInput(
            "reserved_alias", f"'{alias}' always means the highest version. Choose another alias."
        )
    check_name(alias)
    if not re.fullmatch(ALIAS_PATTERN, alias):
        raise InvalidInput(
            "invalid_name", f"An alias starts with a letter, and {quoted(alias)} does not."
        )


def quoted(text: str) -> str:
    """A caller's text, made safe and short enough for a message."""
    return repr(text if len(text) <= 140 else text[:140] + "…")


def _checked_name(name: str) -> str:
    check_name(name)
    return name


Name = Annotated[str, Details(read=_checked_name, schema={"pattern": NAME_PATTERN})]
Reference = Annotated[str, Details(help="`name`, `name@3`, `name@alias` or `name@sha256:<hex>`")]
