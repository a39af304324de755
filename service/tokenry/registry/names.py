"""What corpora, vocabularies, aliases and keys may be called."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from tokenry.errors import InvalidInput

# The Hub's clients refuse "..", "--" and a final ".git".
_REFUSED = r"(?!.*(?:\.\.|--|\.git$))"
NAME_PATTERN = rf"^{_REFUSED}[a-z0-9](?:[a-z0-9._-]{{0,62}}[a-z0-9])?$"
ALIAS_PATTERN = rf"^{_REFUSED}[a-z](?:[a-z0-9._-]{{0,62}}[a-z0-9])?$"
RESERVED_ALIASES = ("latest", "main")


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


def suggestion(wanted: str, names: Iterable[str]) -> str:
    """A sentence with a leading space, or nothing if no name is near."""
    near = get_close_matches(wanted[:64].lower(), list(names))
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
