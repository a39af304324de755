"""Shell patterns over locations: `*`, `?` and `[0-9]` in a name, and `**` for any folders."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Self

from tokenry.object_store.locations import Location

_WILDCARD = re.compile(r"[*?\[]")


class Pattern:
    """A location with no wildcard means that file, or every file under that folder.

    As in a shell, a wildcard does not match a name that starts with a dot.
    """

    def __init__(self, location: Location) -> None:
        parts = location.parts
        fixed = next((at for at, part in enumerate(parts) if _WILDCARD.search(part)), len(parts))
        self.base = location._replace(parts=parts[:fixed])
        self.has_wildcard = fixed < len(parts)
        self._steps = parts[fixed:] or ("**",)

    @classmethod
    def in_folder(cls, folder: Location, name_start: str) -> Self:
        """The files whose names start so, directly in a folder whose own name is no pattern."""
        pattern = cls(folder._replace(parts=(f"{name_start}*",)))
        pattern.base = folder
        return pattern

    @property
    def name_start(self) -> str:
        """What the first name below `base` starts with in every match."""
        return _WILDCARD.split(self._steps[0])[0]

    def matches(self, names: Sequence[str]) -> bool:
        """`names` lead from `base` to a file."""
        return len(self._steps) in self._reached(names)

    def may_match_under(self, names: Sequence[str]) -> bool:
        return any(at < len(self._steps) for at in self._reached(names))

    def _reached(self, names: Sequence[str]) -> set[int]:
        """Each number of steps that the names can use up."""
        reached = self._past_stars({0})
        for name in names:
            reached = self._past_stars(
                {
                    at if step == "**" else at + 1
                    for at in reached
                    for step in self._steps[at : at + 1]
                    if name not in (".", "..")
                    if fnmatchcase(name, step) and (step[:1] == "." or name[:1] != ".")
                }
            )
        return reached

    def _past_stars(self, reached: set[int]) -> set[int]:
        for at, step in enumerate(self._steps):
            if at in reached and step == "**":
                reached.add(at + 1)
        return reached
