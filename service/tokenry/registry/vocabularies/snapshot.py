"""A process's copy of the versions, aliases, models and keys, indexed for quick lookups.

Each change raises the registry's generation, and writes the new number on the vocabulary name,
model or key that changed. So bringing the copy up to date reads only what changed, however much is
stored. Its versions, aliases and models are read through the actor's scope.
"""

from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from tokenry.access import SERVER, Scope, acting_as, actor
from tokenry.contract.json_form import from_json
from tokenry.contract.models import ModelEntry, RegistryModel
from tokenry.contract.names import RESERVED_ALIASES, quoted
from tokenry.errors import NotFound
from tokenry.registry.database.models import (
    Alias,
    Installation,
    Key,
    StoredModel,
    Version,
    VocabularyName,
)
from tokenry.registry.names import NameIndex, suggestion

_SELECTORS_SUGGESTED = 10

Value = TypeVar("Value")


class Entry(NamedTuple):
    """The fields of a version that tokenizing needs."""

    id: int
    name: str
    version: int
    digest: str
    reference: str


class KnownKey(NamedTuple):
    """A key that has not been revoked. It may have expired."""

    id: str
    name: str
    role: str
    expires_at: datetime | None
    rate_limit: str | None
    scope: Scope | None


def _is_visible(reference: str) -> bool:
    scope = actor.get().scope
    return scope is None or reference.partition("@")[0] in scope.vocabularies


class _ByReference(Generic[Value]):
    """A dictionary by vocabulary, which lacks those that the actor may not see."""

    def __init__(self, whole: dict[str, Value]) -> None:
        self._whole = whole

    def get(self, reference: str) -> Value | None:
        return self._whole.get(reference) if _is_visible(reference) else None

    def __contains__(self, reference: str) -> bool:
        return self.get(reference) is not None


class Snapshot:
    """One thread updates it while others read, so copy a dictionary before looping over it."""

    def __init__(self) -> None:
        self.generation = -1
        self._references: dict[str, Entry] = {}  # by every spelling
        self._versions: dict[str, list[Entry]] = {}  # by name, lowest first
        self._aliases: dict[str, dict[str, Entry]] = {}  # by name, then by alias in sorted order
        self.keys: dict[str, KnownKey] = {}  # by the hash of the secret
        self._models: dict[str, RegistryModel] = {}  # replaced on a change, and never edited
        self.has_had_key = False
        self._names = NameIndex()
        self.references = _ByReference(self._references)
        self.versions = _ByReference(self._versions)
        self.aliases = _ByReference(self._aliases)

    @property
    def models(self) -> dict[str, RegistryModel]:
        """The registry's models, but for those that count with a vocabulary out of sight."""
        if actor.get().scope is None:
            return self._models
        return {
            name: model
            for name, model in self._models.items()
            if model.vocabulary is None or _is_visible(model.vocabulary)
        }

    @acting_as(SERVER)
    def update(self, session: Session, generation: int) -> None:
        """Read what has changed between this copy's generation and the given one."""
        if generation != self.generation:
            self._update_keys(session)
            self._update_models(session)
            self._update_names(session)
            self.generation = generation

    def unknown(self, reference: str) -> NotFound:
        """The error for a reference that is not here, with the likeliest corrections."""
        name, _, selector = reference.partition("@")
        if versions := self.versions.get(name):
            known = [str(entry.version) for entry in versions[-_SELECTORS_SUGGESTED:]]
            known += list(self.aliases.get(name) or ())[:_SELECTORS_SUGGESTED]
            choices = [f"{name}@{each}" for each in known]
            detail = (
                f"'{name}' has no version, alias or digest {quoted(selector)}. "
                f"Try {', '.join(choices)}."
            )
        else:
            choices = None
            near = filter(_is_visible, self._names.near(name))
            advice = suggestion(name, near) or " Train or import it first."
            detail = f"No vocabulary is named {quoted(name)}.{advice}"
        return NotFound("unknown_vocabulary", detail, value=reference[:140], choices=choices)

    def _update_keys(self, session: Session) -> None:
        for key in session.scalars(select(Key).where(Key.generation > self.generation)):
            self.has_had_key = True
            if key.revoked_at:
                self.keys.pop(key.secret_hash, None)
            else:
                self.keys[key.secret_hash] = KnownKey(
                    key.id, key.name, key.role, key.expires_at, key.rate_limit, key.scope
                )

    def _update_models(self, session: Session) -> None:
        models = dict(self._models)
        changed = select(StoredModel).where(StoredModel.generation > self.generation)
        for row in session.scalars(changed):
            if row.entry is None:
                models.pop(row.name, None)
            else:
                models[row.name] = RegistryModel.of(row, **vars(from_json(ModelEntry, row.entry)))
        self._models = models

    def _update_names(self, session: Session) -> None:
        changed = select(VocabularyName.name).where(VocabularyName.generation > self.generation)
        versions: dict[str, list[Entry]] = {name: [] for name in session.scalars(changed)}
        aliases: dict[str, dict[str, Entry]] = {name: {} for name in versions}
        by_id: dict[int, Entry] = {}

        rows = select(Version.id, Version.name, Version.version, Version.digest)
        rows = rows.where(Version.name.in_(changed)).order_by(Version.version)
        for version_id, name, number, digest in session.execute(rows):
            entry = by_id[version_id] = Entry(version_id, name, number, digest, f"{name}@{number}")
            versions[name].append(entry)
        for row in session.scalars(
            select(Alias).where(Alias.name.in_(changed)).order_by(Alias.alias)
        ):
            aliases[row.name][row.alias] = by_id[row.version_id]

        for name, entries in versions.items():
            self._replace(name, entries, aliases[name])

    def _replace(self, name: str, versions: list[Entry], aliases: dict[str, Entry]) -> None:
        old = _spellings(name, self._versions.get(name, []), self._aliases.get(name, {}))
        new = _spellings(name, versions, aliases)
        # Add before removing, so that no reader misses a reference that is in both.
        self._references.update(new)
        for spelling in old.keys() - new.keys():
            del self._references[spelling]
        if versions:
            self._versions[name], self._aliases[name] = versions, aliases
            if not old:
                self._names.add(name)
        elif old:
            del self._versions[name], self._aliases[name]
            self._names.remove(name)


def _spellings(name: str, versions: list[Entry], aliases: dict[str, Entry]) -> dict[str, Entry]:
    """Every reference to a version of `name`. A digest means the lowest version that has it."""
    if not versions:
        return {}
    selectors = dict.fromkeys(RESERVED_ALIASES, versions[-1]) | aliases
    for entry in reversed(versions):
        selectors[str(entry.version)] = selectors[entry.digest] = entry
    return {name: versions[-1]} | {f"{name}@{each}": entry for each, entry in selectors.items()}


def current_generation(session: Session) -> int:
    return session.execute(select(Installation.generation)).scalar_one()


def announce_change(session: Session, changed: Key | StoredModel | VocabularyName) -> None:
    """Make every process read this key, model or name again, once the transaction commits."""
    with session.no_autoflush:  # or the change would be written, and audited, in two steps
        installation = session.get_one(Installation, 1)
    installation.generation += 1
    changed.generation = installation.generation
