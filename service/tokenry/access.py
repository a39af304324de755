"""Who is acting, and what their key can reach.

A request or a job states its actor once. The registry and the storage read it from here, so no
caller has a scope to pass on, or to forget.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from tokenry.contract.keys import ScopeFields
from tokenry.contract.names import quoted
from tokenry.errors import Forbidden


class Patterns:
    """Names, and starts of names that are written with a final `*`."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.names = frozenset(each for each in patterns if not each.endswith("*"))
        self.starts = tuple(each.removesuffix("*") for each in patterns if each.endswith("*"))

    def __contains__(self, name: str) -> bool:
        """Given a pattern, this says whether all that it matches is matched here."""
        return name.startswith(self.starts) or name in self.names


@dataclass(frozen=True)
class Scope:
    """The reach of a key that may not see everything."""

    names: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    storage: tuple[str, ...] = ()  # folders' URLs

    @classmethod
    def of(cls, key: ScopeFields) -> "Scope | None":
        """Return a key's scope, or None if it reaches everything."""
        if key.names is None and key.uses is None:
            return None
        lists = (key.names, key.uses, key.storage)
        return cls(*(tuple(sorted(set(each or ()))) for each in lists))

    @cached_property
    def own(self) -> Patterns:
        """The names of all that it may see and change."""
        return Patterns(self.names)

    @cached_property
    def vocabularies(self) -> Patterns:
        """The names of the vocabularies that it may see."""
        return Patterns(self.names + self.uses)

    def has_folder_for(self, url: str) -> bool:
        return any(f"{url}/".startswith(f"{folder.removesuffix('/')}/") for folder in self.storage)

    def covers(self, other: "Scope") -> bool:
        """Whether a key with the other scope is this team's. With no names, it could be any's."""
        return other == self or (
            bool(other.names)
            and all(pattern in self.own for pattern in other.names)
            and all(pattern in self.vocabularies for pattern in other.uses)
            and all(map(self.has_folder_for, other.storage))
        )

    def start_for_corpus(self, vocabulary: str | None) -> str:
        """Return what goes before `inline-…` or `files-…`, so that the corpus is one team's."""
        starts = [start for start in self.own.starts if (vocabulary or start).startswith(start)]
        if len(starts) == 1 or (starts and vocabulary):
            return max(starts, key=len)
        raise out_of_scope(
            "A corpus with no name takes the start of one of the key's `names`, and none ends in "
            "`*` and is the clear choice. Upload the corpus under a name, and use that.",
            self,
        )


class Actor(Protocol):
    @property
    def name(self) -> str | None:
        """That of the key."""

    @property
    def scope(self) -> Scope | None: ...


class Author(NamedTuple):
    """An actor that is not a request: the key that submitted a job, or the server itself."""

    name: str | None
    scope: Scope | None


SERVER = Author(None, None)

actor: ContextVar[Actor] = ContextVar("actor", default=SERVER)


def current_scope() -> Scope | None:
    return actor.get().scope


@contextmanager
def acting_as(other: Actor) -> Iterator[None]:
    """Act as another. Upkeep and checks that must see every team's rows act as `SERVER`."""
    token = actor.set(other)
    try:
        yield
    finally:
        actor.reset(token)


def require_own(name: str) -> None:
    """Refuse to change this name unless it is the actor's, whether or not anything has it."""
    scope = current_scope()
    if scope and name not in scope.own:
        own = ", ".join(scope.names) or "nothing"
        raise out_of_scope(f"This key may change {own}, and not {quoted(name)}.", scope)


def require_unscoped(what: str) -> None:
    if scope := current_scope():
        raise out_of_scope(f"{what} all teams, so this needs a key with no scope.", scope)


def out_of_scope(detail: str, scope: Scope, pointer: str | None = None) -> Forbidden:
    lists = {"names": scope.names, "uses": scope.uses, "storage": scope.storage}
    return Forbidden("out_of_scope", detail, pointer, **lists)
