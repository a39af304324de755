"""Finding a published vocabulary in the registry, whatever its name or source file."""

from sqlalchemy import select

from tokenry.errors import InvalidInput
from tokenry.models.families import Family, is_copy_of
from tokenry.registry import Registry
from tokenry.registry.database.models import Version
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.settings import KIB


class VocabularyMissing(InvalidInput):
    def __init__(self, family: Family, source: str = "", needed: str = "") -> None:
        super().__init__(
            "vocabulary_missing",
            f"This model counts with {family.title}, and the registry has no copy{needed}. "
            f"Import it: `tokenry import {family.name} {source or family.source}`.",
            "/model",
        )


def find_family(registry: Registry, family: Family, *, with_template: bool = False) -> Resolved:
    """Return the earliest stored version that gives the family's ids."""
    catalog = registry.catalog
    # The second look sees an import that another process made a moment ago.
    for take_snapshot in (catalog.snapshot, catalog.refresh):
        key = ("family", family.name, with_template, take_snapshot().generation)
        found = registry.cache.get(key, lambda: (_search(registry, family, with_template), KIB))
        if found:
            return catalog.resolve(found)
    raise VocabularyMissing(family, needed=" with a chat template" if with_template else "")


def belongs_to(registry: Registry, resolved: Resolved, family: Family) -> bool:
    """Whether a version gives the family's ids. Each is examined once."""
    key = ("belongs", family.name, resolved.digest)
    return registry.cache.get(key, lambda: (is_copy_of(family, resolved.tokenizer), KIB))


def _search(registry: Registry, family: Family, with_template: bool) -> str:
    sizes = family.sizes
    candidates = select(Version.name, Version.version).where(
        Version.size >= sizes.start, Version.size < sizes.stop
    )
    with registry.database.read() as session:
        rows = session.execute(candidates.order_by(Version.id)).all()
    for name, number in rows:
        # Only a version of the right size is loaded, and only until it has been ruled out.
        digest = registry.catalog.find(f"{name}@{number}").digest
        if registry.cache.peek(("belongs", family.name, digest)) is False:
            continue
        resolved = registry.catalog.resolve(f"{name}@{number}")
        has_template = bool(resolved.tokenizer.vocabulary.chat_templates)
        if (has_template or not with_template) and belongs_to(registry, resolved, family):
            return resolved.reference
    return ""
