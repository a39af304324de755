"""Finding a published vocabulary in the registry, whatever its name or source file."""

from collections.abc import Callable
from difflib import SequenceMatcher

from sqlalchemy import select

from tokenry.access import current_scope
from tokenry.errors import InvalidInput
from tokenry.models.families import Family, is_copy_of
from tokenry.models.names import Identity
from tokenry.registry import Registry
from tokenry.registry.database.models import Version
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.settings import KIB


def find_family(registry: Registry, family: Family) -> Resolved:
    """Return the earliest stored version that gives the family's ids."""

    def search() -> str:
        candidates = _candidates(registry, family)
        return next((each for each in candidates if _is_copy(registry, each, family)), "")

    if found := _find(registry, ("family", family.name), search):
        return found
    raise _missing(family.title, family.name, family.source)


def find_open_model(registry: Registry, model: Identity) -> Resolved:
    """Return the stored version with the model's ids whose chat template is most like its own.

    Among equals, that is the one whose name is nearest to the model's, and then the earliest.
    """
    published = model.template
    assert published is not None

    def likeness(reference: str) -> tuple[bool, float]:
        is_same = published.is_same(_templates(registry, reference))
        return is_same, SequenceMatcher(None, reference.partition("@")[0], model.name).ratio()

    def search() -> str:
        related = [
            reference
            for reference in _candidates(registry, model.family)
            if published.is_related(_templates(registry, reference))
            and (published.has_own_added_tokens or _is_copy(registry, reference, model.family))
        ]
        return max(related, key=likeness, default="")

    if found := _find(registry, ("open model", model.name), search):
        return found
    name = published.source.partition("/")[2].lower()
    raise _missing("its own vocabulary and chat template", name, published.source)


def belongs_to(registry: Registry, resolved: Resolved, family: Family) -> bool:
    """Whether a version gives the family's ids. Each is examined once."""
    key = ("belongs", family.name, resolved.digest)
    return registry.cache.get(key, lambda: (is_copy_of(family, resolved.tokenizer), KIB))


def _find(registry: Registry, key: tuple[str, str], search: Callable[[], str]) -> Resolved | None:
    catalog = registry.catalog
    # The second look sees an import that another process made a moment ago.
    for take_snapshot in (catalog.snapshot, catalog.refresh):
        seen = (current_scope(), take_snapshot().generation)
        if found := registry.cache.get((*key, *seen), lambda: (search(), KIB)):
            return catalog.resolve(found)
    return None


def _candidates(registry: Registry, family: Family) -> list[str]:
    """Return the versions that have the family's size, earliest first."""
    sizes = family.sizes
    candidates = select(Version.name, Version.version).where(
        Version.size >= sizes.start, Version.size < sizes.stop
    )
    with registry.database.read() as session:
        rows = session.execute(candidates.order_by(Version.id)).all()
    return [f"{name}@{number}" for name, number in rows]


def _is_copy(registry: Registry, reference: str, family: Family) -> bool:
    """As `belongs_to`, but a version that has been examined is not loaded again."""
    digest = registry.catalog.find(reference).digest
    known: bool | None = registry.cache.peek(("belongs", family.name, digest))
    if known is None:
        return belongs_to(registry, registry.catalog.resolve(reference), family)
    return known


def _templates(registry: Registry, reference: str) -> str:
    def load() -> tuple[str, int]:
        templates = registry.catalog.resolve(reference).tokenizer.vocabulary.chat_templates
        joined = "".join(templates.values())
        return joined, KIB + len(joined)

    return registry.cache.get(("templates", registry.catalog.find(reference).digest), load)


def _missing(counts_with: str, name: str, source: str) -> InvalidInput:
    return InvalidInput(
        "vocabulary_missing",
        f"This model counts with {counts_with}, and the registry has no copy. "
        f"Import it: `tokenry import {name} {source}`.",
        "/model",
        name=name,
        source=source,
    )
